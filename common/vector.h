/*
 * Four numbers side by side, for the loops in which replays spend their time. The width is the same on every
 * processor, which may take the four at once or in halves, so sums are added in one order and round alike.
 */
#ifndef EARVIZ_VECTOR_H
#define EARVIZ_VECTOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/*
 * Marks a function that is compiled twice on x86-64, with AVX2 and without; the loader picks one. Arm always
 * has NEON. What the function calls must be INLINED to share its instructions.
 */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && \
    !defined(EARVIZ_NO_AVX2)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

#define INLINED __attribute__((always_inline)) static inline

enum { VECTOR_WIDTH = 4 };

typedef double vector_real __attribute__((vector_size(VECTOR_WIDTH * 8)));
/* Also the result of a comparison: all bits are set where it holds. */
typedef int64_t vector_mask __attribute__((vector_size(VECTOR_WIDTH * 8)));
typedef uint64_t vector_natural __attribute__((vector_size(VECTOR_WIDTH * 8)));
typedef uint32_t vector_halves __attribute__((vector_size(VECTOR_WIDTH * 8)));

INLINED vector_real vector_of(double value)
{
    return (vector_real){value, value, value, value};
}

/* By way of a double, for which gcc finds the single instruction. */
INLINED vector_natural vector_natural_of(uint64_t value)
{
    double bits;
    memcpy(&bits, &value, sizeof bits);
    return (vector_natural)vector_of(bits);
}

/* Of four bytes. */
INLINED vector_natural vector_of_bytes(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return (vector_natural)((vector_halves){0} + word) >> (vector_natural){0, 8, 16, 24} & 0xff;
}

INLINED vector_real vector_load(const double *values)
{
    vector_real vector;
    memcpy(&vector, values, sizeof vector);
    return vector;
}

INLINED void vector_store(double *values, vector_real vector)
{
    memcpy(values, &vector, sizeof vector);
}

INLINED vector_natural vector_load_naturals(const uint64_t *values)
{
    vector_natural vector;
    memcpy(&vector, values, sizeof vector);
    return vector;
}

INLINED void vector_store_naturals(uint64_t *values, vector_natural vector)
{
    memcpy(values, &vector, sizeof vector);
}

INLINED vector_mask vector_load_integers(const int64_t *values)
{
    return (vector_mask)vector_load_naturals((const uint64_t *)values);
}

/* The bits of 1.5 * 2^52. A number from -2^51 to 2^51 that is added to them is added to that double. */
#define VECTOR_REAL_BIAS UINT64_C(0x4338000000000000)

INLINED vector_real vector_from_biased(vector_natural integers)
{
    return (vector_real)integers - 0x1.8p52;
}

/* Of numbers from -2^51 to 2^51. AVX2 has no instruction for it. */
INLINED vector_real vector_to_reals(vector_natural integers)
{
    return vector_from_biased(integers + VECTOR_REAL_BIAS);
}

/* These two give `b` where either is NaN. */
INLINED vector_real vector_min(vector_real a, vector_real b)
{
    vector_real least;
    for (int i = 0; i < VECTOR_WIDTH; i++)
        least[i] = a[i] < b[i] ? a[i] : b[i];
    return least;
}

INLINED vector_real vector_max(vector_real a, vector_real b)
{
    vector_real most;
    for (int i = 0; i < VECTOR_WIDTH; i++)
        most[i] = a[i] > b[i] ? a[i] : b[i];
    return most;
}

INLINED vector_halves vector_max_halves(vector_halves a, vector_halves b)
{
    vector_halves most;
    for (int i = 0; i < 2 * VECTOR_WIDTH; i++)
        most[i] = a[i] > b[i] ? a[i] : b[i];
    return most;
}

/* Loads values, with 0 for those that are absent or negative. */
INLINED vector_real vector_known(const double *values)
{
    return vector_max(vector_load(values), vector_of(0));
}

/* Sums some columns in that way, row by row and up to a whole vector beyond the rows. */
INLINED void vector_sum_known(const double *const *columns, size_t count, size_t rows, double *sums)
{
    if (count == 0) {
        for (size_t row = 0; row < rows; row += VECTOR_WIDTH)
            vector_store(sums + row, vector_of(0));
        return;
    }
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row += VECTOR_WIDTH)
        vector_store(sums + row, vector_known(columns[0] + row));
    for (size_t i = 1; i < count; i++) {
        const double *values = columns[i];
#pragma GCC unroll 4
        for (size_t row = 0; row < rows; row += VECTOR_WIDTH)
            vector_store(sums + row, vector_load(sums + row) + vector_known(values + row));
    }
}

/* The absolute values. */
INLINED vector_real vector_sizes(vector_real vector)
{
    return (vector_real)((vector_mask)vector & INT64_MAX);
}

/* Four of the numbers of two vectors, which count from 0 to 7. */
#ifdef __clang__
#define VECTOR_PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define VECTOR_PICK(a, b, ...) __builtin_shuffle(a, b, (vector_mask){__VA_ARGS__})
#endif

/* Writes four vectors: the first numbers of a, b, c and d, then their second ones, and so on. */
INLINED void vector_transpose(vector_real a, vector_real b, vector_real c, vector_real d, vector_real *out)
{
    vector_real even_ab = VECTOR_PICK(a, b, 0, 4, 2, 6);
    vector_real odd_ab = VECTOR_PICK(a, b, 1, 5, 3, 7);
    vector_real even_cd = VECTOR_PICK(c, d, 0, 4, 2, 6);
    vector_real odd_cd = VECTOR_PICK(c, d, 1, 5, 3, 7);
    out[0] = VECTOR_PICK(even_ab, even_cd, 0, 1, 4, 5);
    out[1] = VECTOR_PICK(odd_ab, odd_cd, 0, 1, 4, 5);
    out[2] = VECTOR_PICK(even_ab, even_cd, 2, 3, 6, 7);
    out[3] = VECTOR_PICK(odd_ab, odd_cd, 2, 3, 6, 7);
}

/* The numbers where the mask is set, and 0 elsewhere. */
INLINED vector_real vector_where(vector_mask mask, vector_real vector)
{
    return (vector_real)(mask & (vector_mask)vector);
}

INLINED vector_real vector_choose(vector_mask mask, vector_real where_set, vector_real elsewhere)
{
    return (vector_real)((mask & (vector_mask)where_set) | (~mask & (vector_mask)elsewhere));
}

/* As rint, for numbers that are not negative. */
INLINED vector_real vector_rint(vector_real vector)
{
    return vector_choose(vector < 0x1p52, vector + 0x1p52 - 0x1p52, vector);
}

INLINED double vector_sum(vector_real vector)
{
    return (vector[0] + vector[1]) + (vector[2] + vector[3]);
}

/* The sum of the products. */
INLINED double vector_dot(const double *a, const double *b, size_t count)
{
    vector_real sums = {0};
    size_t i = 0;
#pragma GCC unroll 4
    for (; i < count - count % VECTOR_WIDTH; i += VECTOR_WIDTH)
        sums += vector_load(a + i) * vector_load(b + i);
    double rest = 0;
    for (; i < count; i++)
        rest += a[i] * b[i];
    return vector_sum(sums) + rest;
}

INLINED double vector_least(vector_real vector)
{
    double a = vector[0] < vector[1] ? vector[0] : vector[1];
    double b = vector[2] < vector[3] ? vector[2] : vector[3];
    return a < b ? a : b;
}

INLINED double vector_most(vector_real vector)
{
    return -vector_least(-vector);
}

/* The bits of a set of rows, for the vector at `row`, where a condition holds. vector_rows puts them
 * together. */
INLINED vector_natural vector_row_bits(vector_mask holds, size_t row)
{
    static const uint64_t bits[64] = {
#define FOUR(first) \
    UINT64_C(1) << (first), UINT64_C(2) << (first), UINT64_C(4) << (first), UINT64_C(8) << (first)
#define SIXTEEN(first) FOUR(first), FOUR((first) + 4), FOUR((first) + 8), FOUR((first) + 12)
        SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)};
#undef SIXTEEN
#undef FOUR
    return (vector_natural)holds & vector_load_naturals(bits + row);
}

INLINED uint64_t vector_rows(vector_natural bits)
{
    return bits[0] | bits[1] | bits[2] | bits[3];
}

/* The highest of some values and `most`. Those that are NaN are passed over. */
INLINED double vector_highest(const double *values, size_t count, double most)
{
    vector_real highest = vector_of(most);
    size_t i = 0;
    for (; i < count - count % VECTOR_WIDTH; i += VECTOR_WIDTH)
        highest = vector_max(vector_load(values + i), highest);
    for (most = vector_most(highest); i < count; i++)
        most = values[i] > most ? values[i] : most;
    return most;
}

INLINED double vector_lowest(const double *values, size_t count, double least)
{
    vector_real lowest = vector_of(least);
    size_t i = 0;
    for (; i < count - count % VECTOR_WIDTH; i += VECTOR_WIDTH)
        lowest = vector_min(vector_load(values + i), lowest);
    for (least = vector_least(lowest); i < count; i++)
        least = values[i] < least ? values[i] : least;
    return least;
}

INLINED bool vector_any(vector_mask mask)
{
    return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
}

#endif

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

INLINED vector_real vector_of(double value)
{
    return (vector_real){value, value, value, value};
}

INLINED vector_natural vector_natural_of(uint64_t value)
{
    return (vector_natural){value, value, value, value};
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

/* Of numbers from -2^51 to 2^51. AVX2 has no instruction for it. */
INLINED vector_real vector_to_reals(vector_natural integers)
{
    const vector_real shift = vector_of(0x1.8p52);
    return (vector_real)(integers + (vector_natural)shift) - shift;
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

/* The absolute values. */
INLINED vector_real vector_sizes(vector_real vector)
{
    return (vector_real)((vector_mask)vector & INT64_MAX);
}

/* Writes four vectors: the first numbers of a, b, c and d, then their second ones, and so on. */
INLINED void vector_transpose(vector_real a, vector_real b, vector_real c, vector_real d, vector_real *out)
{
    vector_real even_ab = {a[0], b[0], a[2], b[2]};
    vector_real odd_ab = {a[1], b[1], a[3], b[3]};
    vector_real even_cd = {c[0], d[0], c[2], d[2]};
    vector_real odd_cd = {c[1], d[1], c[3], d[3]};
    out[0] = (vector_real){even_ab[0], even_ab[1], even_cd[0], even_cd[1]};
    out[1] = (vector_real){odd_ab[0], odd_ab[1], odd_cd[0], odd_cd[1]};
    out[2] = (vector_real){even_ab[2], even_ab[3], even_cd[2], even_cd[3]};
    out[3] = (vector_real){odd_ab[2], odd_ab[3], odd_cd[2], odd_cd[3]};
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

INLINED double vector_sum(vector_real vector)
{
    return (vector[0] + vector[1]) + (vector[2] + vector[3]);
}

/* The sum of the products. */
INLINED double vector_dot(const double *a, const double *b, size_t count)
{
    vector_real sums = {0};
    size_t i = 0;
    for (; i + VECTOR_WIDTH <= count; i += VECTOR_WIDTH)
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

INLINED bool vector_any(vector_mask mask)
{
    return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
}

#endif

/*
 * Conditions and sums over a block of spans, a vector at a time. A set of spans has a bit for each row.
 * Columns are read up to a whole vector, so a set may have bits beyond the rows until it is cut to
 * `spans->timed`.
 */
#ifndef EARVIZ_SPAN_ROWS_H
#define EARVIZ_SPAN_ROWS_H

#include "common/vector.h"
#include "replay/analysis/pass/span_block.h"

/* Loops over the first row of each vector, declaring `row`. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the first use declares it */
#define EACH_VECTOR(row, spans) for (size_t row = 0, end = (spans)->rows; (row) < end; (row) += VECTOR_WIDTH)

#define ROWS_WHERE(name, relation)                                                            \
    INLINED uint64_t name(const struct span_block *spans, const double *values, double limit) \
    {                                                                                         \
        vector_natural rows = {0};                                                            \
        _Pragma("GCC unroll 4") EACH_VECTOR (row, spans) rows |=                              \
            vector_row_bits(vector_load(values + row) relation limit, row);                   \
        return vector_rows(rows);                                                             \
    }

/* The rows whose value stands in that relation to a limit, which an absent one never does. */
ROWS_WHERE(rows_over, >)
ROWS_WHERE(rows_at_least, >=)
ROWS_WHERE(rows_under, <)
ROWS_WHERE(rows_at_most, <=)
#undef ROWS_WHERE

/* Which rows of the vector at `row` are in a set. */
INLINED vector_mask rows_mask(uint64_t rows, size_t row)
{
    const vector_natural bits = {1, 2, 4, 8};
    return (vector_natural_of(rows >> row) & bits) == bits;
}

/* The first row of the first vector that holds any of a set, which must not be empty, and its last row. */
INLINED size_t rows_first_vector(uint64_t rows)
{
    return (size_t)__builtin_ctzll(rows) / VECTOR_WIDTH * VECTOR_WIDTH;
}

INLINED size_t rows_last(uint64_t rows)
{
    return 63 - (size_t)__builtin_clzll(rows);
}

#endif

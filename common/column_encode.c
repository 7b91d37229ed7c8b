#include "common/column.h"

#include <float.h>

const double column_powers_of_ten[COLUMN_MAX_DECIMALS + 1] = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

static bool same_bits(double a, union value b)
{
    return (union value){.real = a}.natural == b.natural;
}

static bool to_decimals(const union value *values, size_t count, unsigned decimals, uint64_t *out)
{
    double factor = column_powers_of_ten[decimals];
    for (size_t i = 0; i < count; i++) {
        double scaled = values[i].real * factor;
        if (!(scaled > -0x1p51 && scaled < 0x1p51))
            return false;
        int64_t whole = (int64_t)(scaled + (scaled < 0 ? -0.5 : 0.5));
        if (!same_bits((double)whole / factor, values[i]))
            return false;
        out[i] = (uint64_t)whole;
    }
    return true;
}

static bool to_floats(const union value *values, size_t count, uint64_t *out)
{
    for (size_t i = 0; i < count; i++) {
        if (!(values[i].real >= -FLT_MAX && values[i].real <= FLT_MAX))
            return false;
        float narrow = (float)values[i].real;
        if (!same_bits(narrow, values[i]))
            return false;
        out[i] = wire_load((const uint8_t *)&narrow, 4);
    }
    return true;
}

/*
 * Turns reals into integers in place. Six decimals come first because EAR's CSV has six; a column with
 * fewer loses nothing by it, since the residuals are divided by their common factor.
 */
static enum column_form reals_to_integers(union value *values, size_t count, uint64_t *scratch,
                                          unsigned *decimals)
{
    static const unsigned candidates[] = {6, 2, 0, 9};
    enum column_form form = FORM_FLOAT64;
    for (size_t i = 0; i < COUNT_OF(candidates) && form == FORM_FLOAT64; i++) {
        *decimals = candidates[i];
        if (to_decimals(values, count, *decimals, scratch))
            form = FORM_DECIMAL;
        else if (i == 0 && to_floats(values, count, scratch))
            form = FORM_FLOAT32;
    }
    if (form != FORM_FLOAT64)
        memcpy(values, scratch, count * sizeof *values);
    return form;
}

static uint64_t common_factor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* One way to write the column. */
struct plan {
    enum column_mode mode;
    uint64_t base;
    const uint64_t *residuals;
    unsigned low_bits;
    bool has_high;
    size_t cost; /* in quarter bits */
};

/* Chooses how many low bits of each residual bypass zstd, from an estimate of what zstd makes of the rest. */
static void plan_split(struct plan *plan, size_t rows)
{
    uint64_t all = 0;
    for (size_t i = 0; i < rows; i++)
        all |= plan->residuals[i];
    /* A sample estimates as well. Its stride is a prime, so that it does not keep step with a short cycle. */
    size_t stride = rows >= 200 ? 5 : 1;
    size_t count = 0;
    /* Two histograms, so that neighbours of equal length do not wait on each other's increment. */
    uint32_t lengths[2][65] = {{0}};
    for (size_t i = stride / 2; i < rows; i += stride)
        lengths[count++ & 1][bit_length(plan->residuals[i])]++;
    unsigned longest = bit_length(all);
    plan->low_bits = longest;
    plan->has_high = false;
    plan->cost = longest <= COLUMN_MAX_LOW_BITS ? count * 4 * longest : SIZE_MAX;

    /* Quarter bits that a high part of each bit length takes after entropy coding. */
    static const size_t high_cost[] = {6, 8, 12, 21, 32};
    unsigned median = 0;
    for (size_t seen = 0; (seen += lengths[0][median] + lengths[1][median]) * 2 < count;)
        median++;
    unsigned last = MIN_OF(median, (unsigned)COLUMN_MAX_LOW_BITS);
    for (unsigned low_bits = last < 2 ? 0 : last - 2; low_bits <= last; low_bits++) {
        size_t cost = count * 4 * low_bits;
        for (unsigned length = 0; length <= longest; length++) {
            size_t high = length > low_bits ? length - low_bits : 0;
            cost += (lengths[0][length] + lengths[1][length]) *
                    (high < COUNT_OF(high_cost) ? high_cost[high] : 14 + 6 * high);
        }
        if (cost < plan->cost) {
            plan->cost = cost;
            plan->low_bits = low_bits;
            plan->has_high = true;
        }
    }
}

/* Picks the cheaper of offsets from the minimum and differences of neighbours. The values are not all equal.
 */
static struct plan plan_column(const struct column_input *input, uint64_t *scale)
{
    const union value *values = input->values;
    size_t count = input->count;
    uint64_t *offsets = input->scratch;
    uint64_t *deltas = offsets + count;
    int64_t lowest = values[0].integer;
    for (size_t i = 1; i < count; i++)
        lowest = MIN_OF(lowest, values[i].integer);
    uint64_t all = 0;
    for (size_t i = 0; i < count; i++)
        all |= offsets[i] = values[i].natural - (uint64_t)lowest;
    struct plan offset = {
        .mode = MODE_OFFSET, .base = (uint64_t)lowest, .residuals = offsets, .low_bits = bit_length(all)};
    *scale = 1;
    if (input->quick && offset.low_bits <= COLUMN_MAX_LOW_BITS)
        return offset;

    *scale = 0;
    for (size_t i = 0; i < count && *scale != 1; i++)
        *scale = common_factor(offsets[i], *scale);
    if (*scale > 1)
        for (size_t i = 0; i < count; i++)
            offsets[i] /= *scale;
    deltas[0] = 0;
    for (size_t i = 1; i < count; i++)
        deltas[i] = wire_zigzag(offsets[i] - offsets[i - 1]);

    struct plan delta = {.mode = MODE_DELTA, .base = values[0].natural, .residuals = deltas};
    plan_split(&offset, count);
    plan_split(&delta, count);
    return delta.cost < offset.cost ? delta : offset;
}

static void write_residuals(struct column_sink *sink, const struct plan *plan, size_t count)
{
    unsigned low_bits = plan->low_bits;
    const uint64_t *residuals = plan->residuals;
    *sink->main++ = (uint8_t)low_bits;
    uint8_t *high = sink->main + 2;
    if (plan->has_high)
        for (size_t i = 0; i < count; i++)
            high = wire_store_varint(high, residuals[i] >> low_bits);
    wire_store(sink->main, (uint64_t)(high - sink->main - 2), 2);
    sink->main = high;

    uint8_t *low = sink->noise;
    uint64_t mask = (UINT64_C(1) << low_bits) - 1;
    uint64_t waiting = 0;
    unsigned waiting_bits = 0;
    for (size_t i = 0; low_bits > 0 && i < count; i++) {
        waiting |= (residuals[i] & mask) << waiting_bits;
        waiting_bits += low_bits;
        wire_store(low, waiting, 8);
        low += waiting_bits / 8;
        waiting >>= waiting_bits & ~7U;
        waiting_bits %= 8;
    }
    sink->noise = low + (waiting_bits > 0);
}

void column_encode(struct column_sink *sink, const struct column_input *input)
{
    union value *values = input->values;
    size_t count = input->count;
    bool constant = true;
    for (size_t i = 1; i < count && constant && input->type != TYPE_TEXT; i++)
        constant = values[i].natural == values[0].natural;

    unsigned decimals = 0;
    enum column_form form = input->type == TYPE_TEXT ? FORM_TEXT : FORM_INTEGER;
    if (input->type == TYPE_REAL)
        form = reals_to_integers(values, constant ? 1 : count, input->scratch, &decimals);
    uint64_t scale = 1;
    struct plan plan = {.mode = MODE_CONSTANT, .base = values[0].natural};
    if (!constant)
        plan = plan_column(input, &scale);

    bool holes = count < input->rows;
    *sink->main++ = (uint8_t)(form | plan.mode << 3 | (holes ? COLUMN_HAS_HOLES : 0));
    if (form == FORM_DECIMAL)
        *sink->main++ = (uint8_t)decimals;
    if (holes) {
        memcpy(sink->main, input->bitmap, (input->rows + 7) / 8);
        sink->main += (input->rows + 7) / 8;
    }
    if (form == FORM_TEXT) {
        size_t length = record_text_bytes(values[0].text);
        memcpy(sink->main, values[0].text, length);
        sink->main = wire_store(sink->main + length, 0, 1);
    } else if (form == FORM_FLOAT64) {
        sink->main = wire_store(sink->main, plan.base, 8);
    } else {
        sink->main = wire_store_varint(sink->main, wire_zigzag(plan.base));
    }
    if (!constant) {
        sink->main = wire_store_varint(sink->main, scale);
        write_residuals(sink, &plan, count);
    }
}

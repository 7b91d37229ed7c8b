#include "common/column.h"

#include "common/vector.h"

#include <math.h>

static bool has_value(const uint8_t *bitmap, size_t row)
{
    return bitmap[row / 8] >> (row % 8) & 1;
}

static size_t count_values(const uint8_t *bitmap, size_t first_row, size_t rows)
{
    size_t count = 0;
    for (size_t row = first_row; bitmap && row < first_row + rows; row++)
        count += has_value(bitmap, row);
    return bitmap ? count : rows;
}

static bool open_text(struct column_reader *reader, struct wire *main)
{
    size_t room = MIN_OF((size_t)(main->end - main->at), (size_t)TEXT_MAX_BYTES + 1);
    const uint8_t *end = memchr(main->at, '\0', room);
    if (!end || reader->mode != MODE_CONSTANT)
        return false;
    reader->value = (union value){.text = (const char *)main->at}.natural;
    main->at = end + 1;
    return !main->failed;
}

bool column_open(struct column_reader *reader, struct wire *main, struct wire *noise, size_t rows)
{
    unsigned first = (unsigned)wire_read(main, 1);
    *reader = (struct column_reader){.form = first & 7, .mode = first >> 3 & 3};
    if (first >= 2 * COLUMN_HAS_HOLES || reader->form > FORM_TEXT || reader->mode > MODE_DELTA)
        return false;
    if (reader->form == FORM_DECIMAL)
        reader->decimals = (uint8_t)wire_read(main, 1);
    if (first & COLUMN_HAS_HOLES)
        reader->bitmap = wire_take(main, (rows + 7) / 8);
    if (reader->form == FORM_TEXT)
        return open_text(reader, main);
    reader->value = reader->form == FORM_FLOAT64 ? wire_read(main, 8) : wire_unzigzag(wire_read_varint(main));
    if (reader->mode != MODE_CONSTANT) {
        reader->scale = wire_read_varint(main);
        reader->low_bits = (uint8_t)wire_read(main, 1);
        size_t high_bytes = wire_read(main, 2);
        if (high_bytes > 0 && wire_take(main, high_bytes))
            reader->high = (struct wire){.at = main->at - high_bytes, .end = main->at};
        reader->low = wire_take(noise, (count_values(reader->bitmap, 0, rows) * reader->low_bits + 7) / 8);
    }
    return !main->failed && !noise->failed && reader->decimals <= COLUMN_MAX_DECIMALS &&
           reader->low_bits <= COLUMN_MAX_LOW_BITS;
}

bool column_fits(const struct column_reader *reader, enum value_type type)
{
    if (type == TYPE_TEXT)
        return reader->form == FORM_TEXT;
    if (type == TYPE_REAL)
        return reader->form != FORM_TEXT && reader->form != FORM_INTEGER;
    return reader->form == FORM_INTEGER;
}

/* How a column's integers become values. */
enum conversion { AS_IT_IS, FROM_DECIMAL, FROM_FLOAT32, FROM_NATURAL, FROM_INTEGER };

/* Replays spend much of their time here, so constant arguments of what is INLINED make a loop for each case.
 */
INLINED union value convert(uint64_t integer, enum conversion conversion, double divisor)
{
    uint32_t bits = (uint32_t)integer;
    float narrow;
    memcpy(&narrow, &bits, sizeof narrow);
    switch (conversion) {
    case FROM_DECIMAL:
        return (union value){.real = (double)(int64_t)integer / divisor};
    case FROM_FLOAT32:
        return (union value){.real = narrow};
    case FROM_NATURAL:
        return (union value){.real = (double)integer};
    case FROM_INTEGER:
        return (union value){.real = (double)(int64_t)integer};
    default:
        return (union value){.natural = integer};
    }
}

/* A high part, of one byte in the usual case. `*at` stands in for high->at, to stay in a register. */
INLINED uint64_t read_high(struct wire *high, const uint8_t **at, const uint8_t *end)
{
    if (__builtin_expect(*at < end && **at < 0x80, 1))
        return *(*at)++;
    if (end - *at >= 2 && (*at)[1] < 0x80) {
        *at += 2;
        return ((*at)[-2] & 0x7fU) | (uint64_t)(*at)[-1] << 7;
    }
    high->at = *at;
    uint64_t part = wire_read_varint(high);
    *at = high->at;
    return part;
}

INLINED void read_residuals(struct column_reader *reader, size_t count, union value *out, size_t stride,
                            enum conversion conversion, bool has_high, bool delta)
{
    const uint8_t *low = reader->low;
    const uint8_t *high = reader->high.at;
    const uint8_t *high_end = reader->high.end;
    size_t low_bits = reader->low_bits;
    size_t low_at = reader->low_at;
    uint64_t high_unit = UINT64_C(1) << low_bits;
    uint64_t value = reader->value;
    uint64_t scale = reader->scale;
    double divisor = column_powers_of_ten[reader->decimals];
    for (size_t i = 0; count > 0; count--, i += stride, low_at += low_bits) {
        uint64_t residual = wire_load(low + low_at / 8, 8) >> (low_at % 8) & (high_unit - 1);
        if (has_high)
            residual |= read_high(&reader->high, &high, high_end) * high_unit;
        if (delta)
            value += wire_unzigzag(residual) * scale;
        out[i] = convert(delta ? value : value + residual * scale, conversion, divisor);
    }
    reader->value = value;
    reader->high.at = high;
    reader->low_at = (uint32_t)low_at;
}

INLINED void read_converted(struct column_reader *reader, size_t count, union value *out, size_t stride,
                            enum conversion conversion)
{
    bool delta = reader->mode == MODE_DELTA;
    if (reader->mode == MODE_CONSTANT) {
        union value value = convert(reader->value, conversion, column_powers_of_ten[reader->decimals]);
        size_t i = 0;
        for (; stride == 1 && i + VECTOR_WIDTH <= count; i += VECTOR_WIDTH)
            vector_store_naturals(&out[i].natural, vector_natural_of(value.natural));
        for (; i < count; i++)
            out[i * stride] = value;
    } else if (reader->high.end && delta) {
        read_residuals(reader, count, out, stride, conversion, true, true);
    } else if (reader->high.end) {
        read_residuals(reader, count, out, stride, conversion, true, false);
    } else if (delta) {
        read_residuals(reader, count, out, stride, conversion, false, true);
    } else {
        read_residuals(reader, count, out, stride, conversion, false, false);
    }
}

enum { GROUP_ROWS = 2 * VECTOR_WIDTH };

/* With this many low bits, four values or two are within one load of 8 bytes, wherever they start. */
enum { MOST_BITS_FOR_FOUR = 15, MOST_BITS_FOR_TWO = 28 };

/* Where the low parts of half a group lie. A group starts at a whole byte, so it is the same in every one. */
struct low_places {
    size_t bytes[VECTOR_WIDTH];
    vector_natural shifts;
};

INLINED struct low_places find_places(size_t first_row, size_t bits, size_t in_one_load)
{
#define BYTE(i) ((first_row + (i) - (i) % in_one_load) * bits / 8)
#define SHIFT(i) ((first_row + (i)) * bits - 8 * BYTE(i))
    return (struct low_places){{BYTE(0), BYTE(1), BYTE(2), BYTE(3)},
                               {SHIFT(0), SHIFT(1), SHIFT(2), SHIFT(3)}};
#undef SHIFT
#undef BYTE
}

/* The low parts, below other bits. */
INLINED vector_natural load_low(const uint8_t *group, const struct low_places *places, size_t in_one_load)
{
#define WORD(i) wire_load(group + places->bytes[i], 8)
    vector_natural words = in_one_load == VECTOR_WIDTH ? vector_natural_of(WORD(0))
                                                       : (vector_natural){WORD(0), WORD(1), WORD(2), WORD(3)};
#undef WORD
    return words >> places->shifts;
}

/* The next high parts, which mostly have one byte each. `*most` is raised by those that have more. */
INLINED vector_natural load_high(struct wire *high, const uint8_t **at, const uint8_t *end, uint64_t *most)
{
    if (__builtin_expect(*at + VECTOR_WIDTH <= end && !(wire_load(*at, VECTOR_WIDTH) & 0x80808080), 1)) {
        const uint8_t *bytes = *at;
        *at += VECTOR_WIDTH;
        return vector_of_bytes(bytes);
    }
    uint64_t parts[VECTOR_WIDTH];
#pragma GCC unroll 4
    for (size_t i = 0; i < VECTOR_WIDTH; i++)
        *most |= parts[i] = read_high(high, at, end);
    return (vector_natural){parts[0], parts[1], parts[2], parts[3]};
}

/* Gives the residuals, or the differences that they stand for. Returns a number that no high part is above.
 */
INLINED uint64_t unpack_groups(const struct column_reader *reader, struct wire *high, size_t count,
                               uint64_t *steps, size_t in_one_load, bool has_high, bool delta)
{
    const size_t bits = reader->low_bits;
    const struct low_places places[] = {find_places(0, bits, in_one_load),
                                        find_places(VECTOR_WIDTH, bits, in_one_load)};
    const vector_natural mask = vector_natural_of((UINT64_C(1) << bits) - 1);
    const vector_natural high_shifts = vector_natural_of(bits);
    const uint8_t *low = reader->low + reader->low_at / 8;
    const uint8_t *at = high->at;
    const uint8_t *end = high->end;
    uint64_t most = has_high ? 0x7f : 0;
    for (const uint64_t *last = steps + count; steps < last; steps += GROUP_ROWS, low += bits) {
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++) {
            vector_natural codes = load_low(low, &places[half], in_one_load) & mask;
            if (has_high)
                codes |= load_high(high, &at, end, &most) << high_shifts;
            if (delta)
                codes = codes >> 1 ^ -(codes & 1);
            vector_store_naturals(steps + half * VECTOR_WIDTH, codes);
        }
    }
    high->at = at;
    return most;
}

INLINED uint64_t unpack(const struct column_reader *reader, struct wire *high, size_t count, uint64_t *steps,
                        size_t in_one_load)
{
    if (reader->mode == MODE_DELTA)
        return high->end ? unpack_groups(reader, high, count, steps, in_one_load, true, true)
                         : unpack_groups(reader, high, count, steps, in_one_load, false, true);
    return high->end ? unpack_groups(reader, high, count, steps, in_one_load, true, false)
                     : unpack_groups(reader, high, count, steps, in_one_load, false, false);
}

/*
 * Adds the steps to `base`, or sums them up from it, and converts the results as bits or by way of doubles.
 * A vector of zeros must precede the steps. Returns the last result.
 */
INLINED uint64_t convert_steps(uint64_t base, const uint64_t *steps, size_t count, bool delta, double divisor,
                               union value *out, enum conversion conversion, vector_mask *signs)
{
    const uint64_t bias = conversion == AS_IT_IS ? 0 : VECTOR_REAL_BIAS;
    const vector_natural start = vector_natural_of(base + bias);
    vector_natural integers = start;
#pragma GCC unroll 2
    for (size_t row = 0; row < count; row += VECTOR_WIDTH) {
        const uint64_t *own = steps + row;
        /* Each sum is that of a vector earlier and four more steps. Loads are cheaper than shuffles. */
        integers = delta ? integers + ((vector_load_naturals(own) + vector_load_naturals(own - 1)) +
                                       (vector_load_naturals(own - 2) + vector_load_naturals(own - 3)))
                         : start + vector_load_naturals(own);
        vector_real values = conversion == AS_IT_IS ? (vector_real)integers : vector_from_biased(integers);
        if (conversion == FROM_NATURAL)
            *signs |= (vector_mask)values;
        vector_store(&out[row].real, conversion == FROM_DECIMAL ? values / divisor : values);
    }
    return integers[VECTOR_WIDTH - 1] - bias;
}

/* Turns the bits of floats into doubles. */
INLINED void widen_group(union value *values)
{
    uint32_t bits[GROUP_ROWS];
    float narrow[GROUP_ROWS];
    for (size_t i = 0; i < GROUP_ROWS; i++)
        bits[i] = (uint32_t)values[i].natural;
    memcpy(narrow, bits, sizeof narrow);
    for (size_t i = 0; i < GROUP_ROWS; i++)
        values[i].real = narrow[i];
}

/* Decodes whole groups of rows. False if it cannot do so exactly, and the reader is then as it was. */
VECTORISED static bool read_groups(struct column_reader *reader, size_t count, union value *out,
                                   enum conversion conversion)
{
    _Alignas(vector_natural) uint64_t room[VECTOR_WIDTH + COLUMN_READ_MAX];
    uint64_t *steps = room + VECTOR_WIDTH;
    vector_store_naturals(room, (vector_natural){0});
    struct wire high = reader->high;
    uint64_t most_high = reader->low_bits <= MOST_BITS_FOR_FOUR  ? unpack(reader, &high, count, steps, 4)
                         : reader->low_bits <= MOST_BITS_FOR_TWO ? unpack(reader, &high, count, steps, 2)
                                                                 : unpack(reader, &high, count, steps, 1);
    bool delta = reader->mode == MODE_DELTA;
    bool as_bits = conversion == AS_IT_IS || conversion == FROM_FLOAT32;
    double most_step =
        ((double)most_high + 1) * (double)(INT64_C(1) << reader->low_bits) * (double)MAX_OF(reader->scale, 1);
    if (!as_bits &&
        !(fabs((double)(int64_t)reader->value) + most_step * (delta ? COLUMN_READ_MAX : 1) < 0x1p51))
        return false;
    for (size_t row = 0; reader->scale != 1 && row < count; row += VECTOR_WIDTH)
        vector_store_naturals(steps + row, vector_load_naturals(steps + row) * reader->scale);
    double divisor = column_powers_of_ten[reader->decimals];
    vector_mask signs = {0};
#define CONVERT(as)                                                                     \
    (delta ? convert_steps(reader->value, steps, count, true, divisor, out, as, &signs) \
           : convert_steps(reader->value, steps, count, false, divisor, out, as, &signs))
    uint64_t last = as_bits                      ? CONVERT(AS_IT_IS)
                    : conversion == FROM_DECIMAL ? CONVERT(FROM_DECIMAL)
                                                 : CONVERT(FROM_NATURAL);
#undef CONVERT
    if (conversion == FROM_NATURAL && vector_any(signs < 0))
        return false;
    for (size_t row = 0; conversion == FROM_FLOAT32 && row < count; row += GROUP_ROWS)
        widen_group(out + row);
    if (delta)
        reader->value = last;
    reader->high = high;
    reader->low_at += (uint32_t)(count * reader->low_bits);
    return true;
}

static enum conversion conversion_of(const struct column_reader *reader, const struct column_output *output)
{
    return reader->form == FORM_DECIMAL                      ? FROM_DECIMAL
           : reader->form == FORM_FLOAT32                    ? FROM_FLOAT32
           : output->as_real && output->type == TYPE_NATURAL ? FROM_NATURAL
           : output->as_real && output->type == TYPE_INTEGER ? FROM_INTEGER
                                                             : AS_IT_IS;
}

/* Apart from read_values, whose usual way then has no registers to save. */
__attribute__((noinline)) static void read_singly(struct column_reader *reader, size_t count,
                                                  union value *out, size_t stride, enum conversion conversion)
{
    if (conversion == FROM_DECIMAL)
        read_converted(reader, count, out, stride, FROM_DECIMAL);
    else if (conversion == FROM_FLOAT32)
        read_converted(reader, count, out, stride, FROM_FLOAT32);
    else if (conversion == FROM_NATURAL)
        read_converted(reader, count, out, stride, FROM_NATURAL);
    else if (conversion == FROM_INTEGER)
        read_converted(reader, count, out, stride, FROM_INTEGER);
    else
        read_converted(reader, count, out, stride, AS_IT_IS);
}

INLINED void read_values(struct column_reader *reader, size_t count, union value *out, size_t stride,
                         const struct column_output *output)
{
    enum conversion conversion = conversion_of(reader, output);
    size_t grouped = count - count % GROUP_ROWS;
    if (stride == 1 && grouped > 0 && reader->mode != MODE_CONSTANT && reader->low_at % 8 == 0 &&
        read_groups(reader, grouped, out, conversion)) {
        out += grouped;
        count -= grouped;
    }
    if (count > 0)
        read_singly(reader, count, out, stride, conversion);
}

__attribute__((noinline)) static void read_with_holes(struct column_reader *reader, size_t count,
                                                      const struct column_output *output)
{
    union value dense[COLUMN_READ_MAX];
    union value absent = {.real = output->as_real ? NAN : 0};
    size_t filled = count_values(reader->bitmap, reader->row, count);
    read_values(reader, filled, dense, 1, output);
    for (size_t i = 0, next = 0; i < count; i++) {
        bool present = next < filled && has_value(reader->bitmap, reader->row + i);
        output->present[i * output->stride] = present;
        output->values[i * output->stride] = present ? dense[next++] : absent;
    }
}

bool column_read(struct column_reader *reader, size_t count, const struct column_output *output)
{
    if (reader->bitmap) {
        read_with_holes(reader, count, output);
    } else {
        bool *present = output->present;
        size_t stride = output->stride;
        read_values(reader, count, output->values, stride, output);
        if (reader->row == 0 && stride == 1)
            memset(present, true, count);
        for (size_t i = 0; reader->row == 0 && stride != 1 && i < count; i++)
            present[i * stride] = true;
    }
    reader->row += (uint32_t)count;
    return !reader->high.failed;
}

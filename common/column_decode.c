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
        for (size_t i = 0; i < count; i++)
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

enum { GROUP_ROWS = 2 * VECTOR_WIDTH, MOST_BITS_IN_ONE_LOAD = 15 };

/* The low parts of a group start at a whole byte, so each lies at the same place in every group. */
INLINED void unpack_low(const uint8_t *low, size_t bits, size_t count, vector_natural *residuals)
{
    const uint64_t mask = (UINT64_C(1) << bits) - 1;
    const vector_natural places = (vector_natural){0, bits, 2 * bits, 3 * bits};
    const size_t half = VECTOR_WIDTH * bits;
    const vector_natural later = places + half;
    for (size_t row = 0; bits <= MOST_BITS_IN_ONE_LOAD && row < count; row += GROUP_ROWS, low += bits) {
        *residuals++ = vector_natural_of(wire_load(low, 8)) >> places & mask;
        *residuals++ = vector_natural_of(wire_load(low + half / 8, 8)) >> (places + half % 8) & mask;
    }
    for (size_t row = 0; bits > MOST_BITS_IN_ONE_LOAD && row < count; row += GROUP_ROWS, low += bits) {
#define WORD(row) wire_load(low + (row)*bits / 8, 8)
        *residuals++ = (vector_natural){WORD(0), WORD(1), WORD(2), WORD(3)} >> (places & 7) & mask;
        *residuals++ = (vector_natural){WORD(4), WORD(5), WORD(6), WORD(7)} >> (later & 7) & mask;
#undef WORD
    }
}

/* Returns a number that no high part is above. Those of a group mostly have one byte each. */
INLINED uint64_t add_high(struct wire *high, size_t low_bits, size_t count, vector_natural *residuals)
{
    const vector_natural places = {0, 8, 16, 24};
    const uint8_t *at = high->at;
    const uint8_t *end = high->end;
    uint64_t most = 0x7f;
    for (size_t row = 0; row < count; row += GROUP_ROWS, residuals += 2) {
        if (end - at >= GROUP_ROWS && !(wire_load(at, 8) & UINT64_C(0x8080808080808080))) {
            vector_natural bytes = vector_natural_of(wire_load(at, 8));
            residuals[0] |= (bytes >> places & 0xff) << low_bits;
            residuals[1] |= (bytes >> (places + 32) & 0xff) << low_bits;
            at += GROUP_ROWS;
            continue;
        }
        for (size_t half = 0; half < 2; half++) {
            uint64_t parts[VECTOR_WIDTH];
#pragma GCC unroll 4
            for (size_t i = 0; i < VECTOR_WIDTH; i++)
                most |= parts[i] = read_high(high, &at, end);
            residuals[half] |= (vector_natural){parts[0], parts[1], parts[2], parts[3]} << low_bits;
        }
    }
    high->at = at;
    return most;
}

/* Turns zigzag codes of differences into their sums so far. */
INLINED void sum_up(vector_natural *codes, size_t count)
{
    const vector_natural zeros = {0};
    vector_natural carry = zeros;
    for (size_t i = 0; i < count / VECTOR_WIDTH; i++) {
        vector_natural sums = codes[i] >> 1 ^ -(codes[i] & 1);
        sums += (vector_natural){0, sums[0], 0, sums[2]};
        sums += (vector_natural){0, 0, sums[1], sums[1]};
        codes[i] = sums + carry;
        carry += vector_natural_of(sums[3]);
    }
}

/* `steps` count the scale from the reader's value. */
INLINED void convert_bits(const struct column_reader *reader, const vector_natural *steps, size_t count,
                          union value *out, enum conversion conversion)
{
    uint64_t base = reader->value;
    uint64_t scale = reader->scale;
    for (size_t i = 0; i < count / VECTOR_WIDTH; i++) {
        vector_natural integers = base + steps[i] * scale;
        memcpy(out + i * VECTOR_WIDTH, &integers, sizeof integers);
    }
    for (size_t i = 0; conversion == FROM_FLOAT32 && i < count; i++)
        out[i] = convert(out[i].natural, FROM_FLOAT32, 1);
}

/*
 * The same for numbers, of which no step is beyond `most`. It computes in doubles, which is exact while none
 * passes 2^51. False if one might, or if a natural number comes out negative.
 */
INLINED bool convert_numbers(const struct column_reader *reader, const vector_natural *steps, double most,
                             size_t count, double *out, enum conversion conversion)
{
    double base = (double)(int64_t)reader->value;
    double scale = (double)reader->scale;
    if (!(fabs(base) + most * MAX_OF(scale, 1) < 0x1p51))
        return false;
    if (conversion == FROM_DECIMAL) {
        double divisor = column_powers_of_ten[reader->decimals];
        for (size_t i = 0; i < count / VECTOR_WIDTH; i++)
            vector_store(out + i * VECTOR_WIDTH, (base + vector_to_reals(steps[i]) * scale) / divisor);
        return true;
    }
    vector_mask signs = {0};
    for (size_t i = 0; i < count / VECTOR_WIDTH; i++) {
        vector_real values = base + vector_to_reals(steps[i]) * scale;
        signs |= (vector_mask)values;
        vector_store(out + i * VECTOR_WIDTH, values);
    }
    return conversion == FROM_INTEGER || (signs[0] | signs[1] | signs[2] | signs[3]) >= 0;
}

/* Decodes whole groups of rows. False if it cannot do so exactly, and the reader is then as it was. */
VECTORISED static bool read_groups(struct column_reader *reader, size_t count, union value *out,
                                   enum conversion conversion)
{
    vector_natural steps[COLUMN_READ_MAX / VECTOR_WIDTH];
    struct wire high = reader->high;
    bool delta = reader->mode == MODE_DELTA;
    unpack_low(reader->low + reader->low_at / 8, reader->low_bits, count, steps);
    uint64_t most_high = high.end ? add_high(&high, reader->low_bits, count, steps) : 0;
    double most = ((double)most_high + 1) * (double)(INT64_C(1) << reader->low_bits);
    if (delta)
        sum_up(steps, count);
    if (conversion == AS_IT_IS || conversion == FROM_FLOAT32)
        convert_bits(reader, steps, count, out, conversion);
    else if (!convert_numbers(reader, steps, delta ? most * COLUMN_READ_MAX : most, count, &out->real,
                              conversion))
        return false;
    if (delta)
        reader->value += steps[count / VECTOR_WIDTH - 1][VECTOR_WIDTH - 1] * reader->scale;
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

static void read_values(struct column_reader *reader, size_t count, union value *out, size_t stride,
                        const struct column_output *output)
{
    enum conversion conversion = conversion_of(reader, output);
    size_t grouped = count - count % GROUP_ROWS;
    if (stride == 1 && grouped > 0 && reader->mode != MODE_CONSTANT && reader->low_at % 8 == 0 &&
        read_groups(reader, grouped, out, conversion)) {
        out += grouped;
        count -= grouped;
    }
    if (count == 0)
        return;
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

static void read_with_holes(struct column_reader *reader, size_t count, const struct column_output *output)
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

#include "common/column.h"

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

static void read_integers(struct column_reader *reader, size_t count, union value *out)
{
    uint64_t value = reader->value;
    if (reader->mode == MODE_CONSTANT) {
        for (size_t i = 0; i < count; i++)
            out[i].natural = value;
        return;
    }
    struct wire high = reader->high;
    const uint8_t *low = reader->low;
    unsigned low_bits = reader->low_bits;
    uint64_t mask = (UINT64_C(1) << low_bits) - 1;
    uint64_t scale = reader->scale;
    size_t low_at = reader->low_at;
    bool delta = reader->mode == MODE_DELTA;
    for (size_t i = 0; i < count; i++, low_at += low_bits) {
        uint64_t residual = wire_load(low + low_at / 8, 8) >> (low_at % 8) & mask;
        if (high.end)
            residual |= (high.at < high.end && *high.at < 0x80 ? *high.at++ : wire_read_varint(&high))
                        << low_bits;
        if (delta)
            out[i].natural = value += wire_unzigzag(residual) * scale;
        else
            out[i].natural = value + residual * scale;
    }
    reader->value = value;
    reader->high = high;
    reader->low_at = (uint32_t)low_at;
}

bool column_read(struct column_reader *reader, size_t count, union value *values, bool *present,
                 size_t stride)
{
    union value dense[COLUMN_READ_MAX];
    size_t filled = count_values(reader->bitmap, reader->row, count);
    read_integers(reader, filled, dense);
    if (reader->form == FORM_DECIMAL) {
        double divisor = column_powers_of_ten[reader->decimals];
        for (size_t i = 0; i < filled; i++)
            dense[i].real = (double)dense[i].integer / divisor;
    } else if (reader->form == FORM_FLOAT32) {
        for (size_t i = 0; i < filled; i++) {
            float narrow;
            memcpy(&narrow, &dense[i], sizeof narrow);
            dense[i].real = narrow;
        }
    }

    if (filled == count) {
        for (size_t i = 0; i < count; i++) {
            values[i * stride] = dense[i];
            present[i * stride] = true;
        }
    } else {
        for (size_t i = 0, next = 0; i < count; i++) {
            present[i * stride] = next < filled && has_value(reader->bitmap, reader->row + i);
            values[i * stride] = present[i * stride] ? dense[next++] : (union value){.natural = 0};
        }
    }
    reader->row += (uint32_t)count;
    return !reader->high.failed;
}

#include "common/record.h"

#include "common/annotate.h"

#include <math.h>
#include <string.h>

void record_set_number(struct record *record, unsigned slot, double number)
{
    enum value_type type = catalogue_at(slot)->type;
    union value value = {.real = number};
    if (type != TYPE_REAL && isnan(number)) {
        slotset_remove(&record->present, slot);
        return;
    }
    /* From 2^52 up every double is whole, and adding a half could round it away from itself. */
    double half = number > -0x1p52 && number < 0x1p52 ? (number < 0 ? -0.5 : 0.5) : 0;
    if (type == TYPE_NATURAL)
        value.natural = number <= 0 ? 0 : number >= 0x1p64 ? UINT64_MAX : (uint64_t)(number + half);
    if (type == TYPE_INTEGER)
        value.integer = number <= -0x1p63  ? INT64_MIN
                        : number >= 0x1p63 ? INT64_MAX
                                           : (int64_t)(number + half);
    record_set(record, slot, value);
}

double record_number(const struct record *record, unsigned slot)
{
    return record_has(record, slot) ? value_number(record->values[slot], catalogue_at(slot)->type) : NAN;
}

const char *record_text(const struct record *record, unsigned slot)
{
    return record_has(record, slot) ? record->values[slot].text : "";
}

size_t record_text_bytes(const char *text)
{
    size_t length = strnlen(text, TEXT_MAX_BYTES);
    while (length > TEXT_MAX_BYTES - 3 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

size_t row_pack(struct row *row, const struct record *record)
{
    size_t count = 0;
    row->time_ms = MIN_OF(MAX_OF(record->time_ms, 0), TIME_MAX_MS);
    row->present = record->present;
    for (size_t word = 0; word < SLOTSET_WORDS; word++)
        for (uint64_t bits = record->present.words[word]; bits; bits &= bits - 1)
            row->values[count++] = record->values[word * 64 + (unsigned)__builtin_ctzll(bits)];
    return ROW_HEAD_WORDS + count;
}

size_t row_words(const struct row *row)
{
    size_t words = ROW_HEAD_WORDS;
    for (size_t word = 0; word < SLOTSET_WORDS; word++)
        if (row->present.words[word])
            words += (size_t)__builtin_popcountll(row->present.words[word]);
    return words;
}

#include "common/block_reader.h"

#include "common/vector.h"

#include <math.h>
#include <stdlib.h>

struct wanted {
    struct column_reader column;
    enum value_type type;
    uint16_t twin; /* 1 + the index of the same slot earlier in the list, or 0 */
    bool found;
};

struct block_reader {
    size_t count, chunk_rows, rows_left;
    bool as_real, by_column, first_chunk, sorted;
    uint8_t *sections; /* the plain main section, then the noise section */
    size_t sections_capacity;
    struct column_reader distances;
    int64_t time_ms, first_ms, last_ms;
    int64_t times_ms[COLUMN_READ_MAX];
    union value *values;
    bool *present;
    uint16_t place[SLOT_COUNT]; /* 1 + the slot's last index in `wanted`, or 0 */
    struct wanted wanted[];
};

struct block_reader *block_reader_create(const uint16_t *slots, size_t count, size_t chunk_rows,
                                         enum block_layout layout)
{
    struct block_reader *reader = calloc(1, sizeof *reader + count * sizeof *reader->wanted);
    if (!reader)
        return NULL;
    reader->count = count;
    reader->chunk_rows = chunk_rows;
    reader->as_real = layout != BLOCK_EXACT_ROWS;
    reader->by_column = layout == BLOCK_REAL_COLUMNS;
    for (size_t i = 0; i < count; i++) {
        reader->wanted[i].type = catalogue_at(slots[i])->type;
        reader->wanted[i].twin = reader->place[slots[i]];
        reader->place[slots[i]] = (uint16_t)(i + 1);
    }
    reader->values = calloc(count * chunk_rows + VECTOR_WIDTH, sizeof *reader->values);
    reader->present = malloc((count * chunk_rows + 1) * sizeof *reader->present);
    if (!reader->values || !reader->present) {
        block_reader_destroy(reader);
        return NULL;
    }
    return reader;
}

void block_reader_destroy(struct block_reader *reader)
{
    if (!reader)
        return;
    free(reader->sections);
    free(reader->values);
    free(reader->present);
    free(reader);
}

/* Steps through a block's columns, the header's list and the two sections together. */
struct column_iterator {
    struct block_columns list;
    struct wire main, noise;
    size_t rows;
    struct column_reader column;
    bool failed;
};

/* Leaves the column of times in columns->column. */
static bool columns_open(struct column_iterator *columns, const uint8_t *bytes,
                         const struct block_header *header, const uint8_t *sections)
{
    const uint8_t *noise = sections + header->plain_bytes;
    *columns = (struct column_iterator){.main = {.at = sections, .end = noise},
                                        .noise = {.at = noise, .end = noise + header->noise_bytes},
                                        .rows = header->count};
    block_columns_open(&columns->list, bytes, header);
    return column_open(&columns->column, &columns->main, &columns->noise, columns->rows) &&
           columns->column.form == FORM_INTEGER && !columns->column.bitmap;
}

/* Moves to the next column that this release knows. */
static bool columns_next(struct column_iterator *columns, struct extras *extras)
{
    while (!columns->failed && block_columns_next(&columns->list, extras)) {
        bool zeros = columns->list.content == CONTENT_ZEROS;
        if (zeros)
            columns->column = (struct column_reader){0};
        else
            columns->failed = !column_open(&columns->column, &columns->main, &columns->noise, columns->rows);
        if (columns->failed || columns->list.slot < 0)
            continue;
        enum value_type type = catalogue_at((unsigned)columns->list.slot)->type;
        if (zeros ? type != TYPE_TEXT : column_fits(&columns->column, type))
            return true;
    }
    columns->failed |= columns->list.wire.failed;
    return false;
}

static bool unpack(struct block_reader *reader, const uint8_t *body, const struct block_header *header,
                   ZSTD_DCtx *zstd)
{
    size_t size = (size_t)header->plain_bytes + header->noise_bytes;
    if (size + BLOCK_SLACK_BYTES > reader->sections_capacity) {
        free(reader->sections);
        /* A little room to spare, or each slightly larger block would leave a hole in the heap. */
        reader->sections_capacity = size + size / 16 + BLOCK_SLACK_BYTES;
        reader->sections = malloc(reader->sections_capacity);
        if (!reader->sections) {
            reader->sections_capacity = 0;
            return false;
        }
    }
    memcpy(reader->sections + header->plain_bytes, body + header->packed_bytes, header->noise_bytes);
    memset(reader->sections + size, 0, BLOCK_SLACK_BYTES);
    if (header->flags & BLOCK_FLAG_COMPRESSED)
        return ZSTD_decompressDCtx(zstd, reader->sections, header->plain_bytes, body, header->packed_bytes) ==
               header->plain_bytes;
    memcpy(reader->sections, body, header->plain_bytes);
    return true;
}

bool block_reader_load(struct block_reader *reader, const uint8_t *bytes, const struct block_header *header,
                       struct extras *extras, ZSTD_DCtx *zstd)
{
    struct column_iterator columns;
    reader->rows_left = 0;
    if (!block_body_is_intact(bytes, header) || !unpack(reader, bytes + header->header_bytes, header, zstd) ||
        !columns_open(&columns, bytes, header, reader->sections))
        return false;
    reader->distances = columns.column;
    for (size_t i = 0; i < reader->count; i++)
        reader->wanted[i].found = false;
    while (columns_next(&columns, extras)) {
        for (size_t i = reader->place[columns.list.slot]; i > 0; i = reader->wanted[i - 1].twin) {
            reader->wanted[i - 1].column = columns.column;
            reader->wanted[i - 1].found = true;
        }
    }
    if (columns.failed)
        return false;
    reader->rows_left = header->count;
    reader->time_ms = reader->first_ms = header->first_ms;
    reader->last_ms = header->last_ms;
    reader->sorted = header->flags & BLOCK_FLAG_SORTED;
    reader->first_chunk = true;
    return true;
}

/* Callers skip and merge blocks by what their headers say of time, so the times must bear that out. */
static bool read_times(struct block_reader *reader, size_t rows)
{
    union value distances[COLUMN_READ_MAX];
    bool present[COLUMN_READ_MAX];
    if (!column_read(&reader->distances, rows,
                     &(struct column_output){.values = distances, .present = present, .stride = 1}))
        return false;
    int64_t time_ms = reader->time_ms;
    for (size_t i = 0; i < rows; i++) {
        int64_t earliest_ms = reader->sorted ? time_ms : reader->first_ms;
        time_ms = (int64_t)((uint64_t)time_ms + distances[i].natural);
        if (time_ms < earliest_ms || time_ms > reader->last_ms)
            return false;
        reader->times_ms[i] = time_ms;
    }
    reader->time_ms = time_ms;
    return true;
}

static bool read_column(struct block_reader *reader, size_t index, size_t rows)
{
    struct wanted *wanted = &reader->wanted[index];
    size_t stride = reader->by_column ? 1 : reader->count;
    size_t first = reader->by_column ? index * reader->chunk_rows : index;
    union value *values = reader->values + first;
    bool *present = reader->present + first;
    /* What the block's first chunk left in such a column holds for the others. */
    if (!reader->first_chunk && (!wanted->found || column_is_constant(&wanted->column)))
        return true;
    if (!wanted->found) {
        for (size_t i = 0; i < rows * stride; i += stride) {
            values[i].real = reader->as_real ? NAN : 0;
            present[i] = false;
        }
        return true;
    }
    return column_read(&wanted->column, rows,
                       &(struct column_output){values, present, stride, wanted->type, reader->as_real});
}

bool block_reader_next(struct block_reader *reader, struct block_chunk *chunk)
{
    size_t rows = MIN_OF(reader->rows_left, reader->chunk_rows);
    /* Readers of rows take turns, and each column's bytes have left the cache: ask for them all at once. */
    for (size_t i = 0; !reader->by_column && i < reader->count && rows > 0; i++) {
        const struct column_reader *column = &reader->wanted[i].column;
        if (reader->wanted[i].found && column->low) {
            __builtin_prefetch(column->low + column->low_at / 8);
            __builtin_prefetch(column->low + (column->low_at + rows * column->low_bits) / 8);
            __builtin_prefetch(column->high.at);
        }
    }
    bool valid = rows == 0 || read_times(reader, rows);
    for (size_t i = 0; i < reader->count && valid && rows > 0; i++)
        valid = read_column(reader, i, rows);
    reader->first_chunk = false;
    reader->rows_left = valid ? reader->rows_left - rows : 0;
    *chunk = (struct block_chunk){valid ? rows : 0, reader->times_ms, reader->values, reader->present};
    return valid;
}

bool block_read_single(const uint8_t *bytes, const struct block_header *header, struct extras *extras,
                       struct record *record)
{
    struct column_iterator columns;
    if (header->count != 1 || (header->flags & BLOCK_FLAG_COMPRESSED) ||
        !block_body_is_intact(bytes, header) ||
        !columns_open(&columns, bytes, header, bytes + header->header_bytes))
        return false;
    record_clear(record);
    record->time_ms = header->first_ms;
    while (columns_next(&columns, extras)) {
        union value value;
        bool present;
        if (!column_read(&columns.column, 1, &(struct column_output){.values = &value, .present = &present}))
            return false;
        if (present)
            record_set(record, (unsigned)columns.list.slot, value);
    }
    return !columns.failed;
}

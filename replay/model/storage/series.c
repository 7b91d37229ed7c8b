#include "replay/model/storage/series.h"

#include "replay/base/hash_table.h"
#include "replay/model/storage/scan.h"

/* Blocks in memory with fewer records are joined with neighbours that are as small. */
enum { SMALL_BLOCK_RECORDS = 32 };
enum { MAX_PARTS_COMPARED = 8 };

/* A row among `words`. Its offset also tells in which order rows came. */
struct waiting_entry {
    int64_t time_ms;
    size_t offset;
    uint64_t writer;
};

struct waiting_rows {
    ARRAY(uint64_t) words;
    ARRAY(struct waiting_entry) entries;
    bool unsorted;
};

static size_t waiting_add(struct waiting_rows *waiting, const struct record *record, uint64_t writer)
{
    uint64_t packed[ROW_MAX_WORDS];
    size_t offset = waiting->words.count;
    bool direct = offset + ROW_MAX_WORDS <= waiting->words.capacity;
    struct row *row = (struct row *)(direct ? waiting->words.items + offset : packed);
    size_t words = row_pack(row, record);
    size_t count = waiting->entries.count;
    waiting->unsorted |= count > 0 && row->time_ms < waiting->entries.items[count - 1].time_ms;
    *ARRAY_PUSH(&waiting->entries) = (struct waiting_entry){row->time_ms, offset, writer};
    if (!direct) {
        /* Reserve only this row's size: there may be a million lanes with one row each. */
        waiting->words.items =
            memory_reserve(waiting->words.items, &waiting->words.capacity, offset + words, 8);
        memcpy(waiting->words.items + offset, packed, words * 8);
    }
    waiting->words.count += words;
    return words;
}

static void waiting_destroy(struct waiting_rows *waiting)
{
    if (!waiting)
        return;
    free(waiting->words.items);
    free(waiting->entries.items);
    free(waiting);
}

static const struct row *row_of(const struct waiting_rows *waiting, const struct waiting_entry *entry)
{
    return (const struct row *)(waiting->words.items + entry->offset);
}

static int compare_entries(const void *a, const void *b)
{
    const struct waiting_entry *x = a;
    const struct waiting_entry *y = b;
    return x->time_ms != y->time_ms ? COMPARE(x->time_ms, y->time_ms) : COMPARE(x->offset, y->offset);
}

struct row_search {
    const struct waiting_rows *waiting;
    const struct row *row;
    size_t words;
};

static bool has_equal_row(const void *item, const void *key)
{
    const struct row_search *search = key;
    const struct row *row = row_of(search->waiting, item);
    return row_words(row) == search->words && memcmp(row, search->row, search->words * 8) == 0;
}

/* Drops repeated rows from sorted entries and returns how many. */
static size_t drop_repeats(struct waiting_rows *waiting)
{
    struct waiting_entry *entries = waiting->entries.items;
    size_t count = waiting->entries.count;
    size_t kept = 0;
    struct hash_table same_time = {0};
    for (size_t i = 0; i < count; i++) {
        struct waiting_entry entry = entries[i];
        bool first = kept == 0 || entries[kept - 1].time_ms != entry.time_ms;
        if (first && same_time.count > 0)
            hash_table_destroy(&same_time, NULL);
        if (!first || (i + 1 < count && entries[i + 1].time_ms == entry.time_ms)) {
            const struct row *row = row_of(waiting, &entry);
            struct row_search search = {waiting, row, row_words(row)};
            uint64_t hash = 0;
            for (size_t word = 0; word < search.words; word++)
                hash = hash_number(hash, waiting->words.items[entry.offset + word]);
            const struct waiting_entry *repeated = hash_table_find(&same_time, hash, has_equal_row, &search);
            if (repeated && (entry.writer == 0 || entry.writer != repeated->writer))
                continue;
            if (!repeated)
                hash_table_add(&same_time, hash, &entries[kept]);
        }
        entries[kept++] = entry;
    }
    hash_table_destroy(&same_time, NULL);
    waiting->entries.count = kept;
    return count - kept;
}

/* Whether `whole` has all the values of `part`. */
static bool is_part_of(const struct row *part, const struct row *whole)
{
    const union value *wanted = part->values;
    const union value *held = whole->values;
    SLOTSET_EACH (slot, &whole->present) {
        if (slotset_has(&part->present, slot) && (wanted++)->natural != held->natural)
            return false;
        held++;
    }
    return (size_t)(wanted - part->values) == row_words(part) - ROW_HEAD_WORDS;
}

/* Drops the rows that a neighbour repeats with more columns, as dcgmi.so's repeat those of csv_ts.so. */
static size_t drop_parts(struct waiting_rows *waiting)
{
    struct waiting_entry *entries = waiting->entries.items;
    size_t count = waiting->entries.count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct waiting_entry *repeated = NULL;
        for (size_t back = 1; !repeated && back <= MIN_OF(kept, (size_t)MAX_PARTS_COMPARED); back++) {
            struct waiting_entry *other = &entries[kept - back];
            if (other->time_ms != entries[i].time_ms || other->writer != 0 || entries[i].writer != 0)
                break;
            if (is_part_of(row_of(waiting, other), row_of(waiting, &entries[i])))
                *other = entries[i];
            if (is_part_of(row_of(waiting, &entries[i]), row_of(waiting, other)))
                repeated = other;
        }
        if (!repeated)
            entries[kept++] = entries[i];
    }
    waiting->entries.count = kept;
    return count - kept;
}

/* Appends the rows to the series as blocks in memory. */
static void encode_waiting(struct series *series, struct series_builder *builder,
                           struct waiting_rows *waiting)
{
    if (waiting->unsorted)
        memory_sort(waiting->entries.items, waiting->entries.count, sizeof(struct waiting_entry),
                    compare_entries);
    builder->repeats += drop_repeats(waiting);
    builder->repeats += drop_parts(waiting);
    for (size_t next = 0; next < waiting->entries.count;) {
        const struct row *rows[ENCODER_MAX_ROWS];
        struct block_label label = {
            .kind = RECORD_LOOP, .lane.node = "", .writer = waiting->entries.items[next].writer};
        size_t count = 0;
        for (size_t words = 0; next < waiting->entries.count && count < ENCODER_MAX_ROWS; next++) {
            const struct row *row = row_of(waiting, &waiting->entries.items[next]);
            words += row_words(row);
            if (words > ENCODER_MAX_WORDS)
                break;
            rows[count++] = row;
            series->mixes_writers |= waiting->entries.items[next].writer != label.writer;
        }
        struct block_bytes block = block_encode(builder->encoder, &label, rows, count);
        struct block_header header;
        if (block_parse_header(block.data, block.size, &header) == BLOCK_OK)
            series_add_block(series, builder->store, block.data, &header, NULL, 0, true);
    }
}

static bool is_small(const struct block_ref *block)
{
    return !block->file && block->count < SMALL_BLOCK_RECORDS;
}

/* Whether `next` can follow `block` without either being written again. */
static bool can_follow(const struct block_ref *block, const struct block_ref *next)
{
    bool one_writer = block->writer != 0 && block->writer == next->writer;
    return !(is_small(block) && is_small(next)) &&
           (block->last_ms < next->first_ms || (one_writer && block->last_ms == next->first_ms));
}

static void push_block(struct series *series, const struct block_ref *block)
{
    size_t count = series->blocks.count;
    series->needs_sorting |=
        !block->sorted || (count > 0 && !can_follow(&series->blocks.items[count - 1], block));
    series->count += block->count;
    memcpy(ARRAY_PUSH(&series->blocks), block, sizeof *block);
}

void series_add_block(struct series *series, struct store *store, const uint8_t *bytes,
                      const struct block_header *header, struct store_file *file, uint64_t offset, bool keep)
{
    block_add_slots(bytes, header, store_extras(store), &series->present, &series->nonzero);
    push_block(series, &(struct block_ref){.first_ms = header->first_ms,
                                           .last_ms = header->last_ms,
                                           .writer = header->label.writer,
                                           .file = file,
                                           .bytes = keep ? store_copy_block(bytes, header->size) : NULL,
                                           .offset = offset,
                                           .size = header->size,
                                           .count = (uint16_t)header->count,
                                           .sorted = header->flags & BLOCK_FLAG_SORTED});
}

void series_flush(struct series *series, struct series_builder *builder)
{
    if (!series->waiting)
        return;
    builder->waiting_bytes -= series->waiting->words.count * 8;
    encode_waiting(series, builder, series->waiting);
    waiting_destroy(series->waiting);
    series->waiting = NULL;
}

void series_add(struct series *series, struct series_builder *builder, const struct record *record,
                uint64_t writer)
{
    struct waiting_rows *waiting = series->waiting;
    if (!waiting) {
        waiting = series->waiting = memory_zeroed(1, sizeof *waiting);
    } else if (waiting->entries.count == ENCODER_MAX_ROWS || waiting->entries.items[0].writer != writer ||
               waiting->words.count + ROW_MAX_WORDS > ENCODER_MAX_WORDS) {
        builder->waiting_bytes -= waiting->words.count * 8;
        encode_waiting(series, builder, waiting);
        waiting->entries.count = waiting->words.count = 0;
        waiting->unsorted = false;
    }
    builder->waiting_bytes += waiting_add(waiting, record, writer) * 8;
}

/* Decodes blocks and adds their records to the series as new ones, sorted together. */
static void rewrite(struct series *series, struct series_builder *builder, struct block_ref *blocks,
                    size_t count)
{
    uint16_t slots[SLOT_COUNT];
    size_t slot_count = slotset_list(&series->present, slots);
    struct waiting_rows *waiting = memory_zeroed(1, sizeof *waiting);
    struct scan scan;
    scan_open(&scan, builder->store, blocks, count, slots, slot_count, false);
    for (struct record record; scan_next(&scan);) {
        record_assemble(&record, scan.time_ms, slots, slot_count, scan.values, scan.present);
        waiting_add(waiting, &record, blocks[scan.next_block - 1].writer);
    }
    scan_close(&scan);
    encode_waiting(series, builder, waiting);
    waiting_destroy(waiting);
    for (size_t i = 0; i < count; i++)
        free(blocks[i].bytes);
}

/* Blocks that start together stay in the order in which they came. */
static int compare_blocks(const void *a, const void *b)
{
    const struct block_ref *x = *(const struct block_ref *const *)a;
    const struct block_ref *y = *(const struct block_ref *const *)b;
    return x->first_ms != y->first_ms ? COMPARE(x->first_ms, y->first_ms) : COMPARE(x, y);
}

/* Hands over the series' blocks, sorted by their starts, and leaves it without any. */
static struct block_ref *take_sorted_blocks(struct series *series)
{
    size_t count = series->blocks.count;
    const struct block_ref **order = memory_zeroed(count, sizeof(struct block_ref *));
    for (size_t i = 0; i < count; i++)
        order[i] = &series->blocks.items[i];
    memory_sort(order, count, sizeof(struct block_ref *), compare_blocks);
    struct block_ref *blocks = memory_zeroed(count, sizeof *blocks);
    for (size_t i = 0; i < count; i++)
        memcpy(&blocks[i], order[i], sizeof *blocks);
    free(order);
    series->blocks.count = 0;
    series->count = 0;
    return blocks;
}

void series_sort(struct series *series, struct series_builder *builder)
{
    series_flush(series, builder);
    if (!series->needs_sorting)
        return;
    size_t count = series->blocks.count;
    struct block_ref *blocks = take_sorted_blocks(series);
    for (size_t first = 0, end; first < count; first = end) {
        size_t latest = first;
        for (end = first + 1; end < count && !can_follow(&blocks[latest], &blocks[end]); end++)
            if (blocks[end].last_ms >= blocks[latest].last_ms)
                latest = end;
        if (end == first + 1 && blocks[first].sorted)
            push_block(series, &blocks[first]);
        else
            rewrite(series, builder, blocks + first, end - first);
    }
    free(blocks);
    series->needs_sorting = false;
}

static bool is_copy_within(const struct block_ref *block, const struct block_header *header)
{
    return !block->file && block->writer == header->label.writer && block->first_ms >= header->first_ms &&
           block->last_ms <= header->last_ms;
}

bool series_release(struct series *series, struct series_builder *builder, const struct block_header *header,
                    uint64_t count)
{
    series_flush(series, builder);
    struct block_ref *blocks = series->blocks.items;
    uint64_t found = 0;
    for (size_t i = 0; i < series->blocks.count; i++)
        found += is_copy_within(&blocks[i], header) ? blocks[i].count : 0;
    if (found != count || series->mixes_writers)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < series->blocks.count; i++) {
        if (is_copy_within(&blocks[i], header))
            free(blocks[i].bytes);
        else
            memmove(&blocks[kept++], &blocks[i], sizeof *blocks);
    }
    series->blocks.count = kept;
    series->count -= count;
    return true;
}

void series_take(struct series *series, struct series *from, struct series_builder *builder)
{
    series_flush(from, builder);
    slotset_merge(&series->present, &from->present);
    slotset_merge(&series->nonzero, &from->nonzero);
    for (size_t i = 0; i < from->blocks.count; i++)
        push_block(series, &from->blocks.items[i]);
    free(from->blocks.items);
    *from = (struct series){0};
}

void series_destroy(struct series *series)
{
    for (size_t i = 0; i < series->blocks.count; i++)
        free(series->blocks.items[i].bytes);
    free(series->blocks.items);
    waiting_destroy(series->waiting);
    *series = (struct series){0};
}

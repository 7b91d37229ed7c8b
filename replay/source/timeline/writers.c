#include "replay/source/timeline/writers.h"

/* The first range that ends at or after `number`. */
static size_t first_reaching(const struct ranges *ranges, uint64_t number)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].end < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void ranges_add(struct ranges *ranges, struct range range)
{
    size_t first = first_reaching(ranges, range.first);
    size_t end = first;
    for (; end < ranges->count && ranges->items[end].first <= range.end; end++) {
        range.first = MIN_OF(range.first, ranges->items[end].first);
        range.end = MAX_OF(range.end, ranges->items[end].end);
    }
    size_t after = ranges->count - end;
    ranges->count = first + 1 + after;
    ranges->items = memory_reserve(ranges->items, &ranges->capacity, ranges->count, sizeof range);
    memmove(ranges->items + first + 1, ranges->items + end, after * sizeof range);
    ranges->items[first] = range;
}

uint64_t ranges_overlap(const struct ranges *ranges, struct range range)
{
    uint64_t count = 0;
    for (size_t i = first_reaching(ranges, range.first);
         i < ranges->count && ranges->items[i].first < range.end; i++)
        count += MIN_OF(range.end, ranges->items[i].end) - MAX_OF(range.first, ranges->items[i].first);
    return count;
}

static bool has_id(const void *writer, const void *id)
{
    return ((const struct known_writer *)writer)->id == *(const uint64_t *)id;
}

struct known_writer *writers_find(struct writers *writers, uint64_t id)
{
    struct known_writer *writer = hash_table_find(&writers->table, hash_number(0, id), has_id, &id);
    if (!writer) {
        writer = memory_zeroed(1, sizeof *writer);
        writer->id = id;
        hash_table_add(&writers->table, hash_number(0, id), writer);
        *ARRAY_PUSH(&writers->all) = writer;
    }
    return writer;
}

static void writer_destroy(void *item)
{
    struct known_writer *writer = item;
    for (size_t kind = 0; kind < RECORD_KIND_END; kind++) {
        free(writer->taken[kind].items);
        free(writer->in_tails[kind].items);
        free(writer->lost[kind].items);
    }
    free(writer->lanes.items);
    free(writer->context.bytes);
    free(writer);
}

void writers_destroy(struct writers *writers)
{
    hash_table_destroy(&writers->table, writer_destroy);
    free(writers->all.items);
}

void writer_add_lane(struct known_writer *writer, struct lane *lane)
{
    for (size_t i = writer->lanes.count; i > 0; i--)
        if (writer->lanes.items[i - 1] == lane)
            return;
    *ARRAY_PUSH(&writer->lanes) = lane;
}

uint64_t writer_app(const struct known_writer *writer, const struct lane_key *key)
{
    for (size_t i = 0; i < writer->lanes.count; i++) {
        const struct lane_key *own = &writer->lanes.items[i]->key;
        if (own->app != 0 && own->job == key->job && own->step == key->step &&
            strcmp(own->node, key->node) == 0)
            return own->app;
    }
    return 0;
}

void writers_share_contexts(const struct writers *writers, struct dataset *dataset)
{
    for (size_t i = 0; i < writers->all.count; i++) {
        const struct known_writer *writer = writers->all.items[i];
        for (size_t lane = 0; lane < writer->lanes.count; lane++) {
            struct record context;
            if (!writer->lanes.items[lane]->context.bytes &&
                stored_record_read(&writer->context, dataset->builder.store, &context))
                dataset_add(dataset, writer->lanes.items[lane], RECORD_CONTEXT, &context, writer->id);
        }
    }
}

/* Adds a range and returns how many of its numbers were new. */
static uint64_t add_new(struct ranges *ranges, struct range range)
{
    if (range.first >= range.end)
        return 0;
    uint64_t known = ranges_overlap(ranges, range);
    ranges_add(ranges, range);
    return range.end - range.first - known;
}

uint64_t writer_lose(struct known_writer *writer, enum record_kind kind, struct range range)
{
    const struct ranges *taken = &writer->taken[kind];
    uint64_t lost = 0;
    for (size_t i = first_reaching(taken, range.first); i < taken->count && taken->items[i].first < range.end;
         i++) {
        lost += add_new(&writer->lost[kind], (struct range){range.first, taken->items[i].first});
        range.first = taken->items[i].end;
    }
    return lost + add_new(&writer->lost[kind], range);
}

uint64_t writer_lose_missing(struct known_writer *writer)
{
    uint64_t missing = 0;
    for (enum record_kind kind = RECORD_LOOP; kind < RECORD_KIND_END; kind++) {
        const struct ranges *taken = &writer->taken[kind];
        if (taken->count == 0)
            continue;
        uint64_t first = writer->sealed ? 0 : taken->items[0].first;
        missing += writer_lose(writer, kind, (struct range){first, taken->items[taken->count - 1].end});
    }
    return missing;
}

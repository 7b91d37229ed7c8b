#include "replay/analysis/summary/statistics.h"

#include "common/vector.h"

#include <string.h>

struct statistics_builder {
    const struct span_block *spans;
    double seconds;
    uint64_t records;
    size_t count;
    struct slotset counts; /* the slots of counters */
    /* One for each decoded slot. Until the end, their `seconds` and `count` are those without a value. */
    struct metric_stats columns[];
};

struct statistics_builder *statistics_builder_open(const struct span_block *spans)
{
    uint16_t slots[SLOT_COUNT];
    size_t count = slotset_list(&spans->nonzero, slots);
    struct statistics_builder *builder = memory_zeroed(1, sizeof *builder + count * sizeof *builder->columns);
    builder->spans = spans;
    builder->count = count;
    for (size_t i = 0; i < count; i++) {
        builder->columns[i] = (struct metric_stats){.min = INFINITY, .max = -INFINITY, .slot = slots[i]};
        if (catalogue_at(slots[i])->nature == NATURE_COUNT)
            slotset_add(&builder->counts, slots[i]);
    }
    return builder;
}

static void add_rows(struct metric_stats *stats, const double *values, const double *factors,
                     const struct span_block *spans, size_t first, size_t end)
{
    for (size_t row = first; row < end; row++) {
        double value = values[row];
        if (isnan(value)) {
            stats->seconds += spans->seconds[row];
            stats->count += (uint64_t)spans->records[row];
            continue;
        }
        stats->zeros += value == 0 ? (uint64_t)spans->records[row] : 0;
        stats->total += value * factors[row];
        stats->min = MIN_OF(stats->min, value);
        stats->max = MAX_OF(stats->max, value);
    }
}

/* Two vectors at a time, so that no operation waits for the one before it. */
enum { STEP_ROWS = 2 * VECTOR_WIDTH };

/* The same for whole steps of rows. False, with nothing added, if a value is absent. */
INLINED bool add_steps(struct metric_stats *stats, const double *values, const double *factors,
                       const struct span_block *spans, size_t rows)
{
    vector_real totals[2] = {{0}};
    vector_real least = vector_of(INFINITY);
    vector_real most = vector_of(-INFINITY);
#pragma GCC unroll 8
    for (size_t row = 0; row < rows; row += STEP_ROWS) {
        vector_real first = vector_load(values + row);
        vector_real second = vector_load(values + row + VECTOR_WIDTH);
        totals[0] += first * vector_load(factors + row);
        totals[1] += second * vector_load(factors + row + VECTOR_WIDTH);
        least = vector_min(least, vector_min(first, second));
        most = vector_max(most, vector_max(first, second));
    }
    double total = vector_sum(totals[0] + totals[1]);
    if (isnan(total))
        return false;
    double min = vector_least(least);
    double max = vector_most(most);
    stats->total += total;
    stats->min = MIN_OF(stats->min, min);
    stats->max = MAX_OF(stats->max, max);
    if (min > 0)
        return true;
    vector_real zeros = {0};
    for (size_t row = 0; row < rows; row += VECTOR_WIDTH)
        zeros += vector_where(vector_load(values + row) == 0, vector_load(spans->records + row));
    stats->zeros += (uint64_t)vector_sum(zeros);
    return true;
}

VECTORISED void statistics_builder_add(struct statistics_builder *builder)
{
    const struct span_block *spans = builder->spans;
    size_t rows = spans->rows;
    double seconds = builder->seconds;
    double records = 0;
    for (size_t row = 0; row < rows; row++) {
        seconds += spans->seconds[row];
        records += spans->records[row];
    }
    builder->seconds = seconds;
    builder->records += (uint64_t)records;
    size_t stepped = rows - rows % STEP_ROWS;
    for (struct metric_stats *stats = builder->columns; stats < builder->columns + builder->count; stats++) {
        const double *values = spans->values[stats->slot];
        const double *factors =
            slotset_has(&builder->counts, stats->slot) ? spans->count_shares : spans->seconds;
        /* A constant length makes code without a loop. */
        bool is_added = stepped == SAMPLE_BLOCK_ROWS
                            ? add_steps(stats, values, factors, spans, SAMPLE_BLOCK_ROWS)
                            : stepped > 0 && add_steps(stats, values, factors, spans, stepped);
        size_t done = is_added ? stepped : 0;
        if (done < rows)
            add_rows(stats, values, factors, spans, done, rows);
    }
}

/* `at` is where the search starts, and moves on. */
static void include(struct statistics *statistics, size_t *at, const struct metric_stats *stats)
{
    while (*at < statistics->count && statistics->items[*at].slot < stats->slot)
        ++*at;
    if (*at == statistics->count || statistics->items[*at].slot != stats->slot) {
        (void)ARRAY_PUSH(statistics);
        memmove(statistics->items + *at + 1, statistics->items + *at,
                (statistics->count - 1 - *at) * sizeof *stats);
        statistics->items[*at] = *stats;
        return;
    }
    struct metric_stats *sum = &statistics->items[*at];
    sum->total += stats->total;
    sum->min = MIN_OF(sum->min, stats->min);
    sum->max = MAX_OF(sum->max, stats->max);
    sum->seconds += stats->seconds;
    sum->count += stats->count;
    sum->zeros += stats->zeros;
    sum->devices += stats->devices;
}

struct statistics statistics_builder_close(struct statistics_builder *builder)
{
    const struct span_block *spans = builder->spans;
    const struct metric_stats *column = builder->columns;
    struct statistics statistics = {0};
    size_t at = 0;
    SLOTSET_EACH (slot, &spans->present) {
        const struct metric *metric = catalogue_at(slot);
        bool decoded = slotset_has(&spans->nonzero, slot);
        struct metric_stats stats = decoded ? *column++ : (struct metric_stats){.zeros = builder->records};
        if ((metric->scope == SCOPE_GPU && !(spans->gpus >> (slot - metric->slot) & 1)) ||
            (metric->scope == SCOPE_SOCKET && !decoded))
            continue;
        stats.seconds = builder->seconds - stats.seconds;
        stats.count = builder->records - stats.count;
        stats.slot = metric->scope == SCOPE_EXTRA ? slot : metric->slot;
        stats.devices = 1;
        include(&statistics, &at, &stats);
    }
    free(builder);
    return statistics;
}

void statistics_merge(struct statistics *statistics, struct statistics *other)
{
    for (size_t i = 0, at = 0; i < other->count; i++)
        include(statistics, &at, &other->items[i]);
    free(other->items);
    *other = (struct statistics){0};
}

void statistics_add_facts(const struct statistics *statistics, const struct extras *extras, size_t nodes,
                          double duration_s, struct facts *facts)
{
    for (size_t i = 0; i < statistics->count; i++) {
        const struct metric_stats *stats = &statistics->items[i];
        const struct metric *metric = catalogue_at(stats->slot);
        if (stats->count == 0)
            continue;
        double count = (double)stats->count;
        double possible_s = duration_s * (double)MAX_OF(nodes, stats->devices);
        const double figures[STATS] = {
            [STAT_TOTAL] = stats->total,
            [STAT_MEAN] = stats->total / (metric->nature == NATURE_COUNT ? count : stats->seconds),
            [STAT_MIN] = stats->min,
            [STAT_MAX] = stats->max,
            [STAT_COUNT] = count,
            [STAT_MISSING] = known(1 - stats->seconds / possible_s),
            [STAT_ZERO] = (double)stats->zeros / count,
        };
        for (enum statistic_kind kind = 0; kind < STATS; kind++) {
            enum key key = key_of_statistic(metric, kind);
            if (metric->scope == SCOPE_EXTRA) {
                char *name = text_format("%s_%s%s", metric->name, extras->names[stats->slot - SLOT_EXTRA],
                                         key_table[key].name + strlen(metric->name));
                key = facts_key_for(facts, name);
                free(name);
            }
            facts_add_figure(facts, key, figures[kind]);
        }
    }
}

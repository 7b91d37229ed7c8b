#include "replay/analysis/summary/statistics.h"

#include "replay/analysis/ledger/energy.h"

#include <string.h>

struct statistics_builder {
    const struct columns *columns;
    double seconds;
    uint64_t records;
    struct metric_stats
        by_column[]; /* by column; until the end, `seconds` and `count` are those without a value */
};

struct statistics_builder *statistics_builder_open(const struct columns *columns)
{
    struct statistics_builder *builder =
        memory_zeroed(1, sizeof *builder + columns->count * sizeof(struct metric_stats));
    builder->columns = columns;
    for (size_t i = 0; i < columns->count; i++)
        builder->by_column[i] = (struct metric_stats){.min = INFINITY, .max = -INFINITY};
    return builder;
}

static inline void add_value(struct metric_stats *stats, double value, double weight, const struct span *span)
{
    if (__builtin_expect(!(fabs(value) > 0), 0)) {
        if (isnan(value)) {
            stats->seconds += span->seconds;
            stats->count += span->records;
            return;
        }
        stats->zeros += span->records;
    }
    stats->total += value * weight;
    stats->min = MIN_OF(stats->min, value);
    stats->max = MAX_OF(stats->max, value);
}

void statistics_builder_add(struct statistics_builder *builder, const struct span *span)
{
    const struct span own = *span; /* a copy cannot alias the tallies */
    builder->seconds += own.seconds;
    builder->records += own.records;
    for (size_t i = 0, end = builder->columns->first_count; i < end; i++)
        add_value(&builder->by_column[i], own.values[i], own.seconds, &own);
    for (size_t i = builder->columns->first_count, end = builder->columns->count; i < end; i++)
        add_value(&builder->by_column[i], own.values[i], own.count_share, &own);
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
    const struct columns *columns = builder->columns;
    struct statistics statistics = {0};
    size_t at = 0;
    SLOTSET_EACH (slot, &columns->present) {
        const struct metric *metric = catalogue_at(slot);
        bool decoded = slotset_has(&columns->nonzero, slot);
        if ((metric->scope == SCOPE_GPU && !(columns->gpus >> (slot - metric->slot) & 1)) ||
            (metric->scope == SCOPE_SOCKET && !decoded))
            continue;
        struct metric_stats stats = decoded ? builder->by_column[columns->of_slot[slot]]
                                            : (struct metric_stats){.zeros = builder->records};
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
        const struct {
            const char *suffix;
            double value;
        } figures[] = {
            {"_total", stats->total},
            {"_mean", stats->total / (metric->nature == NATURE_COUNT ? count : stats->seconds)},
            {"_min", stats->min},
            {"_max", stats->max},
            {"_count", count},
            {"_missing_frac", known(1 - stats->seconds / possible_s)},
            {"_zero_frac", (double)stats->zeros / count},
        };
        char key[COLUMN_NAME_BYTES + 32];
        char *end = stpcpy(key, metric->name);
        if (metric->scope == SCOPE_EXTRA)
            end = stpcpy(stpcpy(end, "_"), extras->names[stats->slot - SLOT_EXTRA]);
        for (size_t figure = 0; figure < COUNT_OF(figures); figure++) {
            stpcpy(end, figures[figure].suffix);
            facts_add_figure(facts, key, figures[figure].value);
        }
    }
}

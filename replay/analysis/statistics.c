#include "replay/analysis/statistics.h"

#include "replay/analysis/energy.h"

#include <string.h>

struct gathering {
    const struct columns *columns;
    double seconds;
    uint64_t records;
    struct tally tallies[]; /* by column; until the end, `seconds` and `count` are those without a value */
};

struct gathering *gathering_open(const struct columns *columns)
{
    struct gathering *gathering = memory_zeroed(1, sizeof *gathering + columns->count * sizeof(struct tally));
    gathering->columns = columns;
    for (size_t i = 0; i < columns->count; i++)
        gathering->tallies[i] = (struct tally){.min = INFINITY, .max = -INFINITY};
    return gathering;
}

static inline void add_value(struct tally *tally, double value, double weight, const struct span *span)
{
    if (__builtin_expect(!(fabs(value) > 0), 0)) {
        if (isnan(value)) {
            tally->seconds += span->seconds;
            tally->count += span->records;
            return;
        }
        tally->zeros += span->records;
    }
    tally->total += value * weight;
    tally->min = MIN_OF(tally->min, value);
    tally->max = MAX_OF(tally->max, value);
}

void gathering_add(struct gathering *gathering, const struct span *span)
{
    const struct span own = *span; /* a copy cannot alias the tallies */
    gathering->seconds += own.seconds;
    gathering->records += own.records;
    for (size_t i = 0, end = gathering->columns->first_count; i < end; i++)
        add_value(&gathering->tallies[i], own.values[i], own.seconds, &own);
    for (size_t i = gathering->columns->first_count, end = gathering->columns->count; i < end; i++)
        add_value(&gathering->tallies[i], own.values[i], own.count_share, &own);
}

/* `at` is where the search starts, and moves on. */
static void include(struct statistics *statistics, size_t *at, const struct tally *tally)
{
    while (*at < statistics->count && statistics->items[*at].slot < tally->slot)
        ++*at;
    if (*at == statistics->count || statistics->items[*at].slot != tally->slot) {
        (void)ARRAY_PUSH(statistics);
        memmove(statistics->items + *at + 1, statistics->items + *at,
                (statistics->count - 1 - *at) * sizeof *tally);
        statistics->items[*at] = *tally;
        return;
    }
    struct tally *sum = &statistics->items[*at];
    sum->total += tally->total;
    sum->min = MIN_OF(sum->min, tally->min);
    sum->max = MAX_OF(sum->max, tally->max);
    sum->seconds += tally->seconds;
    sum->count += tally->count;
    sum->zeros += tally->zeros;
    sum->devices += tally->devices;
}

struct statistics gathering_close(struct gathering *gathering)
{
    const struct columns *columns = gathering->columns;
    struct statistics statistics = {0};
    size_t at = 0;
    SLOTSET_EACH (slot, &columns->present) {
        const struct metric *metric = catalogue_at(slot);
        bool decoded = slotset_has(&columns->nonzero, slot);
        if ((metric->scope == SCOPE_GPU && !(columns->gpus >> (slot - metric->slot) & 1)) ||
            (metric->scope == SCOPE_SOCKET && !decoded))
            continue;
        struct tally tally = decoded ? gathering->tallies[columns->of_slot[slot]]
                                     : (struct tally){.zeros = gathering->records};
        tally.seconds = gathering->seconds - tally.seconds;
        tally.count = gathering->records - tally.count;
        tally.slot = metric->scope == SCOPE_EXTRA ? slot : metric->slot;
        tally.devices = 1;
        include(&statistics, &at, &tally);
    }
    free(gathering);
    return statistics;
}

void statistics_absorb(struct statistics *statistics, struct statistics *other)
{
    for (size_t i = 0, at = 0; i < other->count; i++)
        include(statistics, &at, &other->items[i]);
    free(other->items);
    *other = (struct statistics){0};
}

void statistics_state(const struct statistics *statistics, const struct extras *extras, size_t nodes,
                      double duration_s, struct facts *facts)
{
    for (size_t i = 0; i < statistics->count; i++) {
        const struct tally *tally = &statistics->items[i];
        const struct metric *metric = catalogue_at(tally->slot);
        if (tally->count == 0)
            continue;
        double count = (double)tally->count;
        double possible_s = duration_s * (double)MAX_OF(nodes, tally->devices);
        const struct {
            const char *suffix;
            double value;
        } figures[] = {
            {"_total", tally->total},
            {"_mean", tally->total / (metric->nature == NATURE_COUNT ? count : tally->seconds)},
            {"_min", tally->min},
            {"_max", tally->max},
            {"_count", count},
            {"_missing_frac", known(1 - tally->seconds / possible_s)},
            {"_zero_frac", (double)tally->zeros / count},
        };
        char key[COLUMN_NAME_BYTES + 32];
        char *end = stpcpy(key, metric->name);
        if (metric->scope == SCOPE_EXTRA)
            end = stpcpy(stpcpy(end, "_"), extras->names[tally->slot - SLOT_EXTRA]);
        for (size_t figure = 0; figure < COUNT_OF(figures); figure++) {
            stpcpy(end, figures[figure].suffix);
            facts_add_figure(facts, key, figures[figure].value);
        }
    }
}

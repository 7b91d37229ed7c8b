#include "replay/analysis/totals/total.h"

#include "replay/analysis/summary/job_energy.h"
#include "replay/base/text.h"

#include <inttypes.h>
#include <math.h>

/* Lists are compacted when they have doubled, and not below this length. */
enum { LEAST_COMPACTED = 64 };

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const struct total_time *)a)->from_ms, ((const struct total_time *)b)->from_ms);
}

static void join_times(struct total *total)
{
    struct total_time *times = total->times.items;
    memory_sort(times, total->times.count, sizeof *times, compare_times);
    size_t kept = 0;
    for (size_t i = 0; i < total->times.count; i++) {
        if (kept > 0 && times[i].from_ms <= times[kept - 1].to_ms)
            times[kept - 1].to_ms = MAX_OF(times[kept - 1].to_ms, times[i].to_ms);
        else
            times[kept++] = times[i];
    }
    total->joined_times = total->times.count = kept;
}

void total_add_time(struct total *total, int64_t from_ms, int64_t to_ms)
{
    *ARRAY_PUSH(&total->times) = (struct total_time){from_ms, to_ms};
    if (total->times.count > 2 * total->joined_times + LEAST_COMPACTED)
        join_times(total);
}

void total_add_energy(struct total *total, struct total *other)
{
    energy_merge(&total->energy, &other->energy);
    total->highest_entry_w = fmax(total->highest_entry_w, other->highest_entry_w);
    power_series_merge(&other->series);
    for (size_t i = 0; i < other->series.changes.count; i++)
        *ARRAY_PUSH(&total->series.changes) = other->series.changes.items[i];
    if (total->series.changes.count > 2 * total->series.merged + LEAST_COMPACTED)
        power_series_merge(&total->series);
}

void total_merge(struct total *total, struct total *other)
{
    total_add_energy(total, other);
    job_energy_merge_extents(&total->extent, &other->extent);
    for (size_t i = 0; i < other->times.count; i++)
        total_add_time(total, other->times.items[i].from_ms, other->times.items[i].to_ms);
    total->app_ids.count = 0;
    if (total->jobs == 0) {
        total->job_id = other->job_id;
        total->array_job = other->array_job;
        total->in_array = other->in_array;
        for (size_t i = 0; i < other->app_ids.count; i++)
            *ARRAY_PUSH(&total->app_ids) = other->app_ids.items[i];
    }
    total->jobs += other->jobs;
    total->partial_jobs += other->partial_jobs;
    total->undated_jobs += other->undated_jobs;
    total->unfinished_jobs += other->unfinished_jobs;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void add_app_facts(struct total *total, struct facts *facts)
{
    const uint64_t *ids = total->app_ids.items;
    size_t count = total->app_ids.count;
    if (count == 0)
        return;
    memory_sort(total->app_ids.items, count, sizeof *ids, compare_ids);
    struct buffer list = {0};
    for (size_t i = 0; i < count; i++)
        if (i == 0 || ids[i] != ids[i - 1])
            buffer_format(&list, "%s%" PRIu64, i > 0 ? " " : "", ids[i]);
    facts_add_integer(facts, KEY_JOB_ID, (int64_t)total->job_id);
    if (ids[0] == ids[count - 1])
        facts_add_integer(facts, KEY_APP_ID, (int64_t)ids[0]);
    facts_add_text(facts, KEY_APP_IDS, list.data);
    free(list.data);
}

void total_add_facts(struct total *total, struct facts *facts)
{
    join_times(total);
    const struct total_time *times = total->times.items;
    struct energy_extent extent = total->extent;
    int64_t duration_ms = 0;
    for (size_t i = 0; i < total->times.count; i++)
        duration_ms += times[i].to_ms - times[i].from_ms;
    extent.duration_s = (double)duration_ms / 1000;
    add_app_facts(total, facts);
    facts_add_integer(facts, KEY_JOBS, (int64_t)total->jobs);
    facts_add_flag(facts, KEY_UNFINISHED, total->unfinished_jobs > 0);
    if (total->undated_jobs == 0 && total->times.count > 0) {
        facts_add_number(facts, KEY_START_TIME, (double)times[0].from_ms / 1000);
        facts_add_number(facts, KEY_END_TIME, (double)times[total->times.count - 1].to_ms / 1000);
    }
    facts_add_figure(facts, KEY_DURATION_S, extent.duration_s);
    facts_add_figure(facts, KEY_NODE_HOURS, extent.node_s / 3600);
    struct facts energy = {0};
    energy_add_facts(&total->energy, &extent, &energy);
    /* Jobs that share a node each count it, so this would not be a node's power. */
    facts_remove(&energy, KEY_NODE_POWER_MEAN_W);
    facts_merge(facts, &energy);
    facts_destroy(&energy);
    if (total->highest_entry_w > 0)
        job_energy_add_peak(&total->series, total->highest_entry_w, facts);
    /* Without dates, nothing says whether the jobs ran at the same time. */
    static const enum key need_dates[] = {KEY_DURATION_S, KEY_POWER_MEAN_W, KEY_POWER_PEAK_W};
    for (size_t i = 0; total->undated_jobs > 0 && total->jobs > 1 && i < COUNT_OF(need_dates); i++)
        facts_remove(facts, need_dates[i]);
}

void total_destroy(struct total *total)
{
    free(total->label);
    power_series_destroy(&total->series);
    free(total->times.items);
    free(total->app_ids.items);
    *total = (struct total){0};
}

static bool has_label(const void *total, const void *label)
{
    return strcmp(((const struct total *)total)->label, label) == 0;
}

struct total *total_list_get(struct total_list *list, const char *label)
{
    uint64_t hash = hash_text(0, label);
    struct total *total = hash_table_find(&list->by_label, hash, has_label, label);
    if (!total) {
        total = *ARRAY_PUSH(&list->totals) = memory_zeroed(1, sizeof *total);
        total->label = text_copy(label);
        hash_table_add(&list->by_label, hash, total);
    }
    return total;
}

void total_list_destroy(struct total_list *list)
{
    for (size_t i = 0; i < list->totals.count; i++)
        total_destroy(list->totals.items[i]);
    hash_table_destroy(&list->by_label, free);
    free(list->totals.items);
    *list = (struct total_list){0};
}

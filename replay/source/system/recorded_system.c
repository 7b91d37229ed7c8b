#include "replay/source/system/recorded_system.h"

#include "replay/model/cursor.h"
#include "replay/source/timeline/timeline.h"

#include <math.h>

/* The GPUs' power has no slot of its own. */
static const struct {
    uint16_t slot;
    enum system_sensor sensor;
} sensors[] = {{SLOT_DC_POWER, SYSTEM_DC_POWER},
               {SLOT_PCK_POWER, SYSTEM_PCK_POWER},
               {SLOT_DRAM_POWER, SYSTEM_DRAM_POWER},
               {SLOT_TEMPERATURE, SYSTEM_TEMPERATURE},
               {SLOT_AVG_CPUFREQ, SYSTEM_CPU_FREQ}};

struct daemon_sample {
    int64_t begin_ms, end_ms;
    double values[COUNT_OF(sensors)];
};

void recorded_system_open(struct recorded_system *system, const struct texts *timelines,
                          struct interval_rule rule)
{
    *system = (struct recorded_system){0};
    system->dataset = dataset_create(&system->everything, rule, NULL);
    struct timeline_source *source = timeline_source_create(system->dataset, false);
    struct error error = {0};
    if (timeline_source_read(source, timelines, &error) &&
        !view_open(&system->view, system->dataset, &system->everything, &error)) {
        view_close(&system->view);
        system->view = (struct view){0};
    }
    timeline_source_destroy(source);
}

void recorded_system_close(struct recorded_system *system)
{
    if (!system->dataset)
        return;
    view_close(&system->view);
    dataset_destroy(system->dataset);
}

static int compare_begins(const void *a, const void *b)
{
    return COMPARE(((const struct daemon_sample *)a)->begin_ms, ((const struct daemon_sample *)b)->begin_ms);
}

static bool is_measured(double value)
{
    return value > 0 && isfinite(value);
}

static void add_sample(struct system_sums *sums, const double *values, double seconds)
{
    sums->seconds += seconds;
    for (size_t i = 0; i < COUNT_OF(sensors); i++)
        if (is_measured(values[i]))
            sensor_sum_add(&sums->sensors[sensors[i].sensor],
                           (struct sensor_sum){values[i] * seconds, seconds, values[i], .max = values[i]});
}

/* The daemon gives the same seconds to every step that ran on the node, and here they count once. */
static void add_node(struct system_sums *sums, const struct lane *const *lanes, size_t count,
                     const struct system_window *window)
{
    uint16_t slots[COUNT_OF(sensors)];
    for (size_t i = 0; i < COUNT_OF(sensors); i++)
        slots[i] = sensors[i].slot;
    ARRAY(struct daemon_sample) samples = {0};
    for (size_t i = 0; i < count; i++) {
        struct cursor *cursor =
            cursor_open_window(lanes[i], slots, COUNT_OF(slots), CURSOR_REAL, window->from_ms, window->to_ms);
        for (const struct sample *sample; (sample = cursor_next(cursor));) {
            struct daemon_sample kept = {.begin_ms = sample->begin_ms, .end_ms = sample->end_ms};
            bool has_value = false;
            for (size_t sensor = 0; sensor < COUNT_OF(sensors); sensor++) {
                kept.values[sensor] = sample->values[sensor].real;
                has_value |= is_measured(kept.values[sensor]);
            }
            /* One without values marks time that the daemon did not report, or that went to another step. */
            if (has_value)
                *ARRAY_PUSH(&samples) = kept;
        }
        cursor_close(cursor);
    }
    memory_sort(samples.items, samples.count, sizeof *samples.items, compare_begins);
    int64_t counted_ms = window->from_ms;
    for (size_t i = 0; i < samples.count; i++) {
        int64_t new_ms = samples.items[i].end_ms - MAX_OF(samples.items[i].begin_ms, counted_ms);
        if (new_ms <= 0)
            continue;
        add_sample(sums, samples.items[i].values, (double)new_ms / 1000);
        counted_ms = samples.items[i].end_ms;
    }
    sums->nodes += counted_ms > window->from_ms;
    free(samples.items);
}

static int compare_nodes(const void *a, const void *b)
{
    return strcmp((*(const struct lane *const *)a)->key.node, (*(const struct lane *const *)b)->key.node);
}

/* Only the daemon's samples are of whole nodes: EARL's may be a share of one. */
static void add_sensors(const struct view *view, const struct system_window *window,
                        const struct selection *chosen, struct facts *facts)
{
    ARRAY(const struct lane *) lanes = {0};
    for (size_t i = 0; i < view->lane_count; i++) {
        const struct lane *lane = view->lanes[i];
        if (lane->start_ms < window->to_ms && lane->end_ms > window->from_ms && lane_is_whole_node(lane) &&
            selection_wants_node(chosen, lane->key.node))
            *ARRAY_PUSH(&lanes) = lane;
    }
    memory_sort(lanes.items, lanes.count, sizeof(struct lane *), compare_nodes);
    struct system_sums sums = {0};
    for (size_t first = 0, end; first < lanes.count; first = end) {
        for (end = first + 1;
             end < lanes.count && compare_nodes(&lanes.items[first], &lanes.items[end]) == 0;)
            end++;
        add_node(&sums, lanes.items + first, end - first, window);
    }
    free(lanes.items);
    system_window_add_sensors(window, &sums, facts);
}

static bool is_other(const struct job *job, const struct system_window *window)
{
    return !window->has_job || job->id != window->job;
}

static void add_jobs(const struct view *view, const struct system_window *window,
                     const struct selection *chosen, struct facts *facts)
{
    struct concurrent_jobs jobs = {0};
    for (const struct job *job = view->jobs; job < view->jobs + view->job_count; job++) {
        for (size_t i = 0; i < job->holdings.count && is_other(job, window); i++) {
            const struct holding *holding = &job->holdings.items[i];
            const char *node = job->nodes[holding->node_index];
            int64_t length_ms =
                MIN_OF(holding->used_to_ms, window->to_ms) - MAX_OF(holding->used_from_ms, window->from_ms);
            concurrent_jobs_add(&jobs, job->id, node, selection_wants_node(chosen, node),
                                (double)length_ms / 1000);
        }
    }
    system_window_add_jobs(window, &jobs, facts);
    concurrent_jobs_destroy(&jobs);
}

static bool shows_others(const struct view *view, const struct system_window *window)
{
    for (const struct job *job = view->jobs; job < view->jobs + view->job_count; job++)
        if (is_other(job, window) && job->group.from_ms < window->to_ms && job->group.to_ms > window->from_ms)
            return true;
    return false;
}

bool recorded_system_add(const struct recorded_system *system, const struct system_window *window,
                         struct facts *facts)
{
    const struct view *view = &system->view;
    if (!shows_others(view, window))
        return false;
    struct selection chosen = {0};
    selection_add_node_names(&chosen, window->nodes, window->node_count);
    facts_add_text(facts, KEY_SYSTEM_SOURCE, origin_name(ORIGIN_TIMELINE));
    add_sensors(view, window, &chosen, facts);
    add_jobs(view, window, &chosen, facts);
    selection_destroy(&chosen);
    return true;
}

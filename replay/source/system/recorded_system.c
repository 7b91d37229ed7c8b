#include "replay/source/system/recorded_system.h"

#include "replay/model/cursor.h"
#include "replay/source/timeline/timeline.h"

#include <math.h>

static const struct recorded_sensor {
    uint16_t slot;
    enum key statistics; /* the key to which a statistic_kind is added */
    enum key energy_key; /* KEY_NONE for a level */
} sensors[] = {
    {SLOT_DC_POWER, KEY_SYSTEM_DC_POWER_TOTAL, KEY_SYSTEM_ENERGY_NODE_J},
    {SLOT_PCK_POWER, KEY_SYSTEM_PCK_POWER_TOTAL, KEY_SYSTEM_ENERGY_PACKAGE_J},
    {SLOT_DRAM_POWER, KEY_SYSTEM_DRAM_POWER_TOTAL, KEY_SYSTEM_ENERGY_DRAM_J},
    {SLOT_TEMPERATURE, KEY_SYSTEM_TEMPERATURE_TOTAL, KEY_NONE},
    {SLOT_AVG_CPUFREQ, KEY_SYSTEM_AVG_CPUFREQ_TOTAL, KEY_NONE},
};

struct daemon_sample {
    int64_t begin_ms, end_ms;
    double values[COUNT_OF(sensors)];
};

struct sensor_sums {
    int64_t nodes;
    double seconds;
    struct sensor_sum {
        double total, seconds, min, max;
    } of[COUNT_OF(sensors)];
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

/* EAR gives 0 for what it could not measure. */
static void add_sample(struct sensor_sums *sums, const double *values, double seconds)
{
    sums->seconds += seconds;
    for (size_t i = 0; i < COUNT_OF(sensors); i++) {
        struct sensor_sum *sum = &sums->of[i];
        if (!(values[i] > 0 && isfinite(values[i])))
            continue;
        sum->min = sum->seconds > 0 ? fmin(sum->min, values[i]) : values[i];
        sum->max = fmax(sum->max, values[i]);
        sum->total += values[i] * seconds;
        sum->seconds += seconds;
    }
}

/* The daemon gives the same seconds to every step that ran on the node, and here they count once. */
static void add_node(struct sensor_sums *sums, const struct lane *const *lanes, size_t count,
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
            struct daemon_sample *kept = ARRAY_PUSH(&samples);
            *kept = (struct daemon_sample){.begin_ms = sample->begin_ms, .end_ms = sample->end_ms};
            for (size_t sensor = 0; sensor < COUNT_OF(sensors); sensor++)
                kept->values[sensor] = sample->values[sensor].real;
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
    struct sensor_sums sums = {0};
    for (size_t first = 0, end; first < lanes.count; first = end) {
        for (end = first + 1;
             end < lanes.count && compare_nodes(&lanes.items[first], &lanes.items[end]) == 0;)
            end++;
        add_node(&sums, lanes.items + first, end - first, window);
    }
    free(lanes.items);
    if (sums.nodes == 0)
        return;
    double nodes = window->node_count > 0 ? (double)window->node_count : (double)sums.nodes;
    facts_add_integer(facts, KEY_SYSTEM_NODES, sums.nodes);
    facts_add_number(facts, KEY_SYSTEM_COVERAGE,
                     fmin(sums.seconds * 1000 / (nodes * (double)(window->to_ms - window->from_ms)), 1));
    for (size_t i = 0; i < COUNT_OF(sensors); i++) {
        const struct sensor_sum *sum = &sums.of[i];
        if (sum->seconds == 0)
            continue;
        facts_add_number(facts, sensors[i].statistics + STAT_MEAN, sum->total / sum->seconds);
        facts_add_number(facts, sensors[i].statistics + STAT_MIN, sum->min);
        facts_add_number(facts, sensors[i].statistics + STAT_MAX, sum->max);
        if (sensors[i].energy_key)
            facts_add_number(facts, sensors[i].energy_key, sum->total);
    }
}

static bool is_other(const struct job *job, const struct system_window *window)
{
    return !window->has_job || job->id != window->job;
}

static void add_jobs(const struct view *view, const struct system_window *window,
                     const struct selection *chosen, struct facts *facts)
{
    struct hash_table held_nodes = {0};
    int64_t jobs = 0;
    int64_t sharing_jobs = 0;
    int64_t held_ms = 0;
    for (const struct job *job = view->jobs; job < view->jobs + view->job_count; job++) {
        int64_t before_ms = held_ms;
        bool shares = false;
        for (size_t i = 0; i < job->holdings.count && is_other(job, window); i++) {
            const struct holding *holding = &job->holdings.items[i];
            int64_t length_ms =
                MIN_OF(holding->used_to_ms, window->to_ms) - MAX_OF(holding->used_from_ms, window->from_ms);
            if (length_ms <= 0)
                continue;
            held_ms += length_ms;
            hash_table_intern(&held_nodes, job->nodes[holding->node_index]);
            shares |= selection_wants_node(chosen, job->nodes[holding->node_index]);
        }
        jobs += held_ms > before_ms;
        sharing_jobs += shares;
    }
    facts_add_integer(facts, KEY_SYSTEM_CONCURRENT_JOBS, jobs);
    facts_add_integer(facts, KEY_SYSTEM_CONCURRENT_NODES, (int64_t)held_nodes.count);
    facts_add_number(facts, KEY_SYSTEM_CONCURRENT_NODE_HOURS, (double)held_ms / 3600000);
    if (window->node_count > 0)
        facts_add_integer(facts, KEY_SYSTEM_SHARING_JOBS, sharing_jobs);
    hash_table_destroy(&held_nodes, free);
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

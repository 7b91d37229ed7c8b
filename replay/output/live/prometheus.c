#include "replay/output/live/prometheus.h"

#include "replay/base/hash_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Prometheus wants base units, named at the end of a series' name. */
static const struct base_unit {
    const char *unit, *suffix;
    double factor;
} base_units[] = {
    {"W", "_watts", 1},
    {"kHz", "_hertz", 1e3},
    {"s", "_seconds", 1},
    {"%", "_percent", 1},
    {"°C", "_celsius", 1},
    {"B/s", "_bytes_per_second", 1},
    {"MB/s", "_bytes_per_second", 1e6},
    {"MiB/s", "_bytes_per_second", 1 << 20},
    {"GB/s", "_bytes_per_second", 1e9},
};

/* The last sample of a track. */
struct latest {
    const struct lane *lane;
    char *labels;
    bool runs;
    unsigned gpus, sockets; /* a bit for each that the node has */
    double *values;         /* of all slots of all measures */
};

struct exposition {
    struct buffer *text;
    ARRAY(struct latest) tracks;
};

static void put_escaped(struct buffer *text, const char *raw, const char *special)
{
    char *printable = text_printable(raw, false);
    for (const char *at = printable; *at; at++) {
        if (strchr(special, *at))
            buffer_put(text, "\\");
        buffer_append(text, at, 1);
    }
    free(printable);
}

static void put_label(struct buffer *text, const char *name, const char *value)
{
    buffer_format(text, ",%s=\"", name);
    put_escaped(text, value, "\\\"");
    buffer_put(text, "\"");
}

static const char FAMILY_START[] = "# HELP ";

static void put_family(struct buffer *text, const char *name, const char *help)
{
    buffer_format(text, "%s%s ", FAMILY_START, name);
    put_escaped(text, help, "\\");
    buffer_format(text, "\n# TYPE %s gauge\n", name);
}

static void put_value(struct buffer *text, double value)
{
    buffer_format(text, " %s\n", !isinf(value) ? quantity_exact(value).text : value > 0 ? "+Inf" : "-Inf");
}

/* Not "job", which Prometheus sets itself. */
static char *label_lane(const struct lane *lane)
{
    struct buffer labels = {0};
    buffer_format(&labels, "job_id=\"%" PRIu64 "\",step=\"%s\",app=\"%" PRIu64 "\"", lane->key.job,
                  step_name(lane->key.step).text, lane->key.app);
    put_label(&labels, "node", lane->key.node);
    return buffer_take(&labels);
}

static struct base_unit base_unit_of(const char *unit)
{
    for (size_t i = 0; i < COUNT_OF(base_units); i++)
        if (strcmp(base_units[i].unit, unit) == 0)
            return base_units[i];
    return (struct base_unit){unit, "", 1};
}

static void put_measure(struct exposition *exposition, const struct measure *measure, size_t first_value)
{
    if (measure->count == 0)
        return;
    /* The catalogue's unit, since a display_name takes away the measure's. */
    const struct metric *metric = catalogue_at(measure->slots[0]);
    struct base_unit unit = base_unit_of(metric->scope == SCOPE_EXTRA ? "" : metric->unit);
    char *name = text_format("earviz_%s%s", measure->name, unit.suffix);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    put_family(exposition->text, name, measure->label);
    const char *device_label = measure->scope == SCOPE_GPU      ? "gpu"
                               : measure->scope == SCOPE_SOCKET ? "socket"
                                                                : NULL;
    for (size_t track = 0; track < exposition->tracks.count; track++) {
        const struct latest *latest = &exposition->tracks.items[track];
        unsigned devices = measure->scope == SCOPE_GPU ? latest->gpus : latest->sockets;
        for (size_t i = 0; i < measure->count; i++) {
            double value = latest->values[first_value + i];
            /* EAR writes zeros for a device that the node lacks. */
            if (isnan(value) || (value == 0 && device_label && !(devices >> measure->devices[i] & 1)))
                continue;
            buffer_format(exposition->text, "%s{%s", name, latest->labels);
            if (device_label)
                buffer_format(exposition->text, ",%s=\"%u\"", device_label, measure->devices[i]);
            buffer_put(exposition->text, "}");
            put_value(exposition->text, value * unit.factor);
        }
    }
    free(name);
}

static double latest_running(const struct latest *latest)
{
    return latest->runs;
}

static double latest_seconds(const struct latest *latest)
{
    return (double)latest_sample_ms(latest->lane) / 1000;
}

static void put_states(struct exposition *exposition)
{
    static const struct {
        const char *name, *help;
        double (*value)(const struct latest *latest);
    } states[] = {
        {"earviz_running", "1 while the application reports on the node", latest_running},
        {"earviz_last_record_timestamp_seconds", "When the node's values were reported", latest_seconds},
    };
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        put_family(exposition->text, states[i].name, states[i].help);
        for (size_t track = 0; track < exposition->tracks.count; track++) {
            buffer_format(exposition->text, "%s{%s}", states[i].name, exposition->tracks.items[track].labels);
            put_value(exposition->text, states[i].value(&exposition->tracks.items[track]));
        }
    }
}

void prometheus_write_samples(struct buffer *text, const struct grid_tracks *tracks,
                              const struct job_status *status, const struct thresholds *thresholds,
                              const struct measure *measures, size_t measure_count)
{
    ARRAY(uint16_t) slots = {0};
    for (size_t i = 0; i < measure_count; i++)
        for (size_t device = 0; device < measures[i].count; device++)
            *ARRAY_PUSH(&slots) = measures[i].slots[device];
    struct exposition exposition = {.text = text};
    for (const struct grid_track *track = tracks->items; track < tracks->items + tracks->count; track++) {
        if (track->lane_count == 0)
            continue;
        const struct lane *lane = track->lanes[track->lane_count - 1];
        struct latest latest = {.lane = lane,
                                .labels = label_lane(lane),
                                .runs = job_status_lane_runs(status, lane),
                                .gpus = slotset_devices(&lane->loops.nonzero, SCOPE_GPU),
                                .sockets = slotset_devices(&lane->loops.nonzero, SCOPE_SOCKET),
                                .values = memory_zeroed(slots.count, sizeof(double))};
        latest_values_read(tracks->job, lane, thresholds, slots.items, slots.count, latest.values);
        *ARRAY_PUSH(&exposition.tracks) = latest;
    }
    for (size_t i = 0, first_value = 0; i < measure_count; first_value += measures[i++].count)
        put_measure(&exposition, &measures[i], first_value);
    put_states(&exposition);
    for (size_t i = 0; i < exposition.tracks.count; i++) {
        free(exposition.tracks.items[i].labels);
        free(exposition.tracks.items[i].values);
    }
    free(exposition.tracks.items);
    free(slots.items);
}

/* A family whose series are of one job. */
struct job_family {
    struct buffer *text;
    const struct job *job;
    const char *name;
};

static struct job_family begin_family(struct buffer *text, const struct job *job, const char *name,
                                      const char *help)
{
    put_family(text, name, help);
    return (struct job_family){text, job, name};
}

/* `labels` are names and values in turn, up to a NULL. A value of NaN has no series. */
static void put_series(struct job_family family, const char *const *labels, double value)
{
    if (isnan(value))
        return;
    buffer_format(family.text, "%s{job_id=\"%" PRIu64 "\"", family.name, family.job->id);
    for (; labels && *labels; labels += 2)
        put_label(family.text, labels[0], labels[1]);
    buffer_put(family.text, "}");
    put_value(family.text, value);
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

void prometheus_write_node_count(struct buffer *text, size_t count)
{
    put_family(text, "earviz_nodes", "The nodes that have reported");
    buffer_format(text, "earviz_nodes %zu\n", count);
}

void prometheus_write_status(struct buffer *text, const struct job *job, const struct job_status *status,
                             const struct latest_power *power)
{
    const struct group *group = &job->group;
    put_series(begin_family(text, job, "earviz_job_info", "Whose job it is"),
               LABELS("user", group->user, "account", group->account, "name", group->name), 1);
    struct job_family family = begin_family(text, job, "earviz_job_state", "1 for the job's state, else 0");
    for (enum job_state state = 0; state < JOB_STATES; state++)
        put_series(family, LABELS("state", job_state_name(state)), state == status->state);
    family = begin_family(text, job, "earviz_job_nodes", "The job's nodes");
    put_series(family, LABELS("state", "reporting"), (double)status->reporting);
    put_series(family, LABELS("state", "quiet"), (double)status->quiet);
    put_series(family, LABELS("state", "ended"),
               (double)(group->node_count - status->reporting - status->quiet));
    put_series(begin_family(text, job, "earviz_job_duration_seconds", "The time that the job has run"), NULL,
               (double)group->duration_ms / 1000);
    /* A graph would draw the last power of a job that has stopped as if it went on. */
    if (status->state != JOB_RUNNING || isnan(power->power_w))
        return;
    put_series(begin_family(text, job, "earviz_job_power_watts", "The power of the reporting nodes"), NULL,
               power->power_w);
    put_series(begin_family(text, job, "earviz_job_power_quality", "How well that power is known"),
               LABELS("quality", energy_quality_name(power->quality)), 1);
    family = begin_family(text, job, "earviz_job_node_power_watts", "The job's part of the node's power");
    for (size_t i = 0; i < group->node_count; i++)
        put_series(family, LABELS("node", job->nodes[i]), power->nodes_w[i]);
}

static void put_step_totals(struct buffer *text, const struct summary *summary)
{
    const struct job *job = summary->job;
    struct job_family family =
        begin_family(text, job, "earviz_step_energy_joules", "The energy of the step so far");
    for (size_t i = 0; i < job->step_count; i++)
        put_series(family, LABELS("step", step_name(job->steps[i].id).text),
                   facts_number(&summary->steps[i].facts, KEY_ENERGY_J));
    family = begin_family(text, job, "earviz_step_energy_quality", "How well that energy is known");
    for (size_t i = 0; i < job->step_count; i++) {
        const char *quality = facts_text(&summary->steps[i].facts, KEY_ENERGY_QUALITY);
        put_series(family, LABELS("step", step_name(job->steps[i].id).text, "quality", quality),
                   *quality ? 1 : NAN);
    }
    family = begin_family(text, job, "earviz_step_findings", "The findings of the step so far");
    for (size_t i = 0; i < job->step_count; i++) {
        size_t count = findings_of_step(&summary->findings, job->steps[i].id).count;
        put_series(family, LABELS("step", step_name(job->steps[i].id).text), (double)count);
    }
}

void prometheus_write_totals(struct buffer *text, const struct summary *summary)
{
    const struct job *job = summary->job;
    const char *quality = facts_text(&summary->facts, KEY_ENERGY_QUALITY);
    put_series(begin_family(text, job, "earviz_job_energy_joules", "The energy of the job so far"), NULL,
               facts_number(&summary->facts, KEY_ENERGY_J));
    put_series(begin_family(text, job, "earviz_job_energy_quality", "How well that energy is known"),
               LABELS("quality", quality), *quality ? 1 : NAN);
    put_series(begin_family(text, job, "earviz_job_findings", "The findings of the job so far"), NULL,
               (double)summary->findings.count);
    put_step_totals(text, summary);
}

struct merged_family {
    char *name;
    struct buffer text;
};

static bool is_family(const void *family, const void *name)
{
    return strcmp(((const struct merged_family *)family)->name, name) == 0;
}

static const char *next_line(const char *at)
{
    return strchr(at, '\n') + 1;
}

void prometheus_merge(struct buffer *text, const char *const *texts, size_t count)
{
    ARRAY(struct merged_family *) families = {0};
    struct hash_table table = {0};
    for (size_t i = 0; i < count; i++) {
        for (const char *start = texts[i], *end; *start; start = end) {
            const char *series = next_line(next_line(start));
            for (end = series; *end && *end != *FAMILY_START;)
                end = next_line(end);
            const char *at = start + strlen(FAMILY_START);
            char *name = text_format("%.*s", (int)strcspn(at, " "), at);
            struct merged_family *family = hash_table_find(&table, hash_text(0, name), is_family, name);
            if (!family) {
                family = *ARRAY_PUSH(&families) = memory_zeroed(1, sizeof *family);
                family->name = text_copy(name);
                hash_table_add(&table, hash_text(0, name), family);
                series = start;
            }
            buffer_append(&family->text, series, (size_t)(end - series));
            free(name);
        }
    }
    for (size_t i = 0; i < families.count; i++) {
        buffer_append(text, families.items[i]->text.data, families.items[i]->text.size);
        free(families.items[i]->text.data);
        free(families.items[i]->name);
    }
    hash_table_destroy(&table, free);
    free(families.items);
}

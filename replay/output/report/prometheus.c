#include "replay/output/report/prometheus.h"

#include "replay/model/cursor.h"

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
    {"MiB/s", "_bytes_per_second", 1 << 20},
    {"GB/s", "_bytes_per_second", 1e9},
};

/* The last sample of a track. */
struct latest {
    const struct lane *lane;
    char *labels;
    int64_t time_ms;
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

static void put_family(struct buffer *text, const char *name, const char *help)
{
    buffer_format(text, "# HELP %s ", name);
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
    buffer_format(&labels, "job_id=\"%" PRIu64 "\",step=\"%s\",app=\"%" PRIu64 "\",node=\"", lane->key.job,
                  step_name(lane->key.step).text, lane->key.app);
    put_escaped(&labels, lane->key.node, "\\\"");
    buffer_put(&labels, "\"");
    return buffer_take(&labels);
}

static struct latest read_latest(const struct lane *lane, const uint16_t *slots, size_t count)
{
    struct latest latest = {.lane = lane,
                            .labels = label_lane(lane),
                            .time_ms = lane->loops.blocks.items[lane->loops.blocks.count - 1].last_ms,
                            .gpus = slotset_devices(&lane->loops.nonzero, SCOPE_GPU),
                            .sockets = slotset_devices(&lane->loops.nonzero, SCOPE_SOCKET),
                            .values = memory_zeroed(count, sizeof(double))};
    for (size_t i = 0; i < count; i++)
        latest.values[i] = NAN;
    struct cursor *cursor =
        cursor_open_window(lane, slots, count, CURSOR_REAL, latest.time_ms - 1, latest.time_ms);
    for (const struct sample *sample; (sample = cursor_next(cursor));)
        for (size_t i = 0; i < count; i++)
            latest.values[i] = sample->values[i].real;
    cursor_close(cursor);
    return latest;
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
    struct base_unit unit = base_unit_of(measure->unit);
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
    return latest->lane->unfinished;
}

static double latest_seconds(const struct latest *latest)
{
    return (double)latest->time_ms / 1000;
}

static void put_states(struct exposition *exposition)
{
    static const struct {
        const char *name, *help;
        double (*value)(const struct latest *latest);
    } states[] = {
        {"earviz_running", "1 until the application reports its end on the node", latest_running},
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

void prometheus_write_totals(struct buffer *text, const struct summary *summary)
{
    static const char *const names[] = {"earviz_step_energy_joules", "earviz_step_findings"};
    static const char *const helps[] = {"The energy of the step so far", "The findings of the step so far"};
    for (size_t family = 0; family < COUNT_OF(names); family++) {
        put_family(text, names[family], helps[family]);
        for (size_t i = 0; i < summary->job->step_count; i++) {
            const struct step_summary *step = &summary->steps[i];
            double values[COUNT_OF(names)] = {facts_number(&step->facts, KEY_ENERGY_J), 0};
            for (size_t at = 0; at < summary->findings.count; at++)
                values[1] += summary->findings.items[at].step == step->step->id;
            if (isnan(values[family]))
                continue;
            buffer_format(text, "%s{job_id=\"%" PRIu64 "\",step=\"%s\"}", names[family], summary->job->id,
                          step_name(step->step->id).text);
            put_value(text, values[family]);
        }
    }
}

void prometheus_write(struct buffer *text, const struct grid_tracks *tracks, const struct measure *measures,
                      size_t measure_count)
{
    put_family(text, "earviz_nodes", "The nodes that have reported");
    buffer_format(text, "earviz_nodes %zu\n", tracks ? tracks->job->group.node_count : 0);
    if (!tracks)
        return;
    ARRAY(uint16_t) slots = {0};
    for (size_t i = 0; i < measure_count; i++)
        for (size_t device = 0; device < measures[i].count; device++)
            *ARRAY_PUSH(&slots) = measures[i].slots[device];
    struct exposition exposition = {.text = text};
    for (const struct grid_track *track = tracks->items; track < tracks->items + tracks->count; track++)
        if (track->lane_count > 0)
            *ARRAY_PUSH(&exposition.tracks) =
                read_latest(track->lanes[track->lane_count - 1], slots.items, slots.count);
    for (size_t i = 0, first_value = 0; i < measure_count; first_value += measures[i++].count)
        /* Totals and means over GPUs are left to Prometheus's own queries. */
        if (measures[i].combination == GPUS_APART)
            put_measure(&exposition, &measures[i], first_value);
    put_states(&exposition);
    for (size_t i = 0; i < exposition.tracks.count; i++) {
        free(exposition.tracks.items[i].labels);
        free(exposition.tracks.items[i].values);
    }
    free(exposition.tracks.items);
    free(slots.items);
}

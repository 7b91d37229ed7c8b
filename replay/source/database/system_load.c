#include "replay/source/database/system_load.h"

#include "common/event.h"
#include "replay/base/hostlist.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { FIRST_HEALTH_EVENT = 100, FIRST_POWERCAP_EVENT = 500, EVENT_POWERCAP_VALUE = 500 };
enum { FIRST_CLUSTER_EVENT = 600 };

/* Every query has the window's ends as ?0 and ?1, and as ?2 and ?3 in whole seconds, which let an index
 * serve. */
#define REACHES_WINDOW                                          \
    "end_time > ?2 AND end_time < ?3 + " SQL_LONGEST_INTERVAL_S \
    " AND start_time < ?1 AND start_time < end_time"

static const struct sensor {
    const char *column;
    enum key statistics; /* the key to which a statistic_kind is added */
    enum key energy_key; /* KEY_NONE for a level; else the column holds joules per interval */
} sensors[] = {
    {"dc_energy", KEY_SYSTEM_DC_POWER_TOTAL, KEY_SYSTEM_ENERGY_NODE_J},
    {"pck_energy", KEY_SYSTEM_PCK_POWER_TOTAL, KEY_SYSTEM_ENERGY_PACKAGE_J},
    {"dram_energy", KEY_SYSTEM_DRAM_POWER_TOTAL, KEY_SYSTEM_ENERGY_DRAM_J},
    {"gpu_energy", KEY_SYSTEM_GPU_POWER_TOTAL, KEY_SYSTEM_ENERGY_GPU_J},
    {"temp", KEY_SYSTEM_TEMPERATURE_TOTAL, KEY_NONE},
    {"avg_f", KEY_SYSTEM_AVG_CPUFREQ_TOTAL, KEY_NONE},
};

enum { COLUMN_NODE, COLUMN_SECONDS, COLUMN_SENSORS };
enum {
    SENSOR_TOTAL,
    SENSOR_SECONDS,
    SENSOR_MIN,
    SENSOR_MAX,
    SENSOR_COUNT,
    SENSOR_ZERO_SECONDS,
    SENSOR_WIDTH
};

/* The server adds up each node's rows, since a window may hold millions. The nodes are combined here. */
struct window_reading {
    struct database *database;
    const struct system_window *window;
    struct facts *facts;
    struct sql_cell ends[4];
    struct hash_table hosts; /* the window's nodes, without domains */

    int64_t nodes, cluster_nodes;
    double seconds, cluster_j, sensors[COUNT_OF(sensors)][SENSOR_WIDTH];

    int64_t event_type, events; /* the type whose rows are arriving, and how many there were */
    int64_t health_events, powercap_events;
    double least_cap_w;
    struct texts unhealthy_nodes;

    int64_t last_job, last_sharing_job, jobs, sharing_jobs;
    struct hash_table held_nodes;
    double held_s;
};

/* EAR stores 0 for what it could not measure, so zeros count in their fraction and nowhere else. */
static void add_sensor(const struct window_reading *reading, const struct sensor *sensor, double node_seconds)
{
    const double *values = reading->sensors[sensor - sensors];
    double reported_s = values[SENSOR_SECONDS] + values[SENSOR_ZERO_SECONDS];
    if (reported_s == 0)
        return;
    facts_add_integer(reading->facts, sensor->statistics + STAT_COUNT, (int64_t)values[SENSOR_COUNT]);
    facts_add_number(reading->facts, sensor->statistics + STAT_MISSING,
                     fmax(1 - reported_s / node_seconds, 0));
    facts_add_number(reading->facts, sensor->statistics + STAT_ZERO,
                     values[SENSOR_ZERO_SECONDS] / reported_s);
    if (values[SENSOR_SECONDS] == 0)
        return;
    facts_add_number(reading->facts, sensor->statistics + STAT_MEAN,
                     values[SENSOR_TOTAL] / values[SENSOR_SECONDS]);
    facts_add_number(reading->facts, sensor->statistics + STAT_MIN, values[SENSOR_MIN]);
    facts_add_number(reading->facts, sensor->statistics + STAT_MAX, values[SENSOR_MAX]);
    if (sensor->energy_key)
        facts_add_number(reading->facts, sensor->energy_key, values[SENSOR_TOTAL]);
    if (sensor == &sensors[0] && reading->window->has_job) {
        facts_add_number(reading->facts, KEY_ENERGY_PERIODIC_J, values[SENSOR_TOTAL]);
        facts_add_number(reading->facts, KEY_ENERGY_PERIODIC_COVERAGE,
                         fmin(values[SENSOR_SECONDS] / node_seconds, 1));
    }
}

struct host_name {
    char name[TEXT_MAX_BYTES + 1];
};

static struct host_name host_of(const char *node)
{
    struct host_name host;
    snprintf(host.name, sizeof host.name, "%.*s", (int)strcspn(node, "."), node);
    return host;
}

static bool is_same_text(const void *a, const void *b)
{
    return strcmp(a, b) == 0;
}

static bool is_chosen(const struct window_reading *reading, struct sql_cell node)
{
    struct host_name host = host_of(cell_text(node));
    return reading->hosts.count == 0 ||
           hash_table_find(&reading->hosts, hash_text(0, host.name), is_same_text, host.name);
}

static bool receive_node(void *context, const struct sql_cell *row, struct error *error)
{
    (void)error;
    struct window_reading *reading = context;
    reading->cluster_nodes++;
    reading->cluster_j += fmax(cell_real(row[COLUMN_SENSORS + SENSOR_TOTAL]), 0);
    if (!is_chosen(reading, row[COLUMN_NODE]))
        return true;
    reading->nodes++;
    reading->seconds += cell_real(row[COLUMN_SECONDS]);
    for (size_t i = 0; i < COUNT_OF(sensors); i++) {
        for (size_t part = 0; part < SENSOR_WIDTH; part++) {
            double *all = &reading->sensors[i][part];
            double value = cell_real(row[COLUMN_SENSORS + i * SENSOR_WIDTH + part]);
            if (value > 0)
                *all = part == SENSOR_MAX               ? fmax(*all, value)
                       : part == SENSOR_MIN && *all > 0 ? fmin(*all, value)
                                                        : *all + value;
        }
    }
    return true;
}

static void add_sensors(const struct window_reading *reading)
{
    const struct system_window *window = reading->window;
    double window_s = (double)(window->to_ms - window->from_ms) / 1000;
    double node_seconds =
        window_s * (window->node_count > 0 ? (double)window->node_count : (double)reading->nodes);
    if (reading->nodes > 0) {
        facts_add_integer(reading->facts, KEY_SYSTEM_NODES, reading->nodes);
        facts_add_number(reading->facts, KEY_SYSTEM_COVERAGE, fmin(reading->seconds / node_seconds, 1));
    }
    for (size_t i = 0; i < COUNT_OF(sensors); i++)
        add_sensor(reading, &sensors[i], node_seconds);
    if (reading->cluster_j > 0) {
        facts_add_integer(reading->facts, KEY_SYSTEM_CLUSTER_NODES, reading->cluster_nodes);
        facts_add_number(reading->facts, KEY_SYSTEM_CLUSTER_POWER_W, reading->cluster_j / window_s);
    }
}

static struct query start_query(const struct window_reading *reading)
{
    return (struct query){reading->database, "reading the state of the system", .arguments = reading->ends};
}

static bool read_sensors(struct window_reading *reading, struct error *error)
{
    if (!database_column(reading->database, "periodic_metrics", NULL))
        return true;
    struct query query = start_query(reading);
    query_put(&query, "SELECT node_id, sum(seconds)");
    for (size_t i = 0; i < COUNT_OF(sensors); i++) {
        query_put(&query, ", sum(CASE WHEN v%zu > 0 THEN seconds * v%zu END)", i, i);
        query_put(&query, ", sum(CASE WHEN v%zu > 0 THEN seconds END)", i);
        query_put(&query, ", min(CASE WHEN v%zu > 0 THEN v%zu END), max(v%zu)", i, i, i);
        query_put(&query, ", count(CASE WHEN v%zu > 0 THEN 1 END), sum(CASE WHEN v%zu <= 0 THEN seconds END)",
                  i, i);
    }
    query_put(&query, " FROM (SELECT node_id, least(end_time, ?1) - greatest(start_time, ?0) AS seconds");
    for (size_t i = 0; i < COUNT_OF(sensors); i++)
        query_put(&query, ", {m.%s}%s%s AS v%zu", sensors[i].column,
                  reading->database->login->driver->as_real,
                  sensors[i].energy_key ? " / (end_time - start_time)" : "", i);
    query_put(&query, " FROM {periodic_metrics} WHERE " REACHES_WINDOW ") intervals GROUP BY node_id");
    if (!query_run(&query, receive_node, reading, error))
        return false;
    add_sensors(reading);
    return true;
}

static void end_event_type(struct window_reading *reading)
{
    int64_t type = reading->event_type;
    if (reading->events == 0)
        return;
    const struct event_type *known = event_type_find((uint64_t)type);
    char *key =
        known ? text_format("system_events_%s", known->name) : text_format("system_events_%" PRId64, type);
    facts_add_integer(reading->facts, facts_key_for(reading->facts, key), reading->events);
    free(key);
    if (type == EVENT_POWERCAP_VALUE)
        facts_add_number(reading->facts, KEY_SYSTEM_POWERCAP_MIN_W, reading->least_cap_w);
    *(type < FIRST_POWERCAP_EVENT ? &reading->health_events : &reading->powercap_events) += reading->events;
    reading->events = 0;
}

static bool receive_events(void *context, const struct sql_cell *row, struct error *error)
{
    (void)error;
    struct window_reading *reading = context;
    int64_t type = cell_integer(row[0]);
    if (type < FIRST_CLUSTER_EVENT && !is_chosen(reading, row[1]))
        return true;
    if (type != reading->event_type)
        end_event_type(reading);
    reading->event_type = type;
    reading->events += cell_integer(row[2]);
    if (type == EVENT_POWERCAP_VALUE)
        reading->least_cap_w = fmin(reading->least_cap_w, cell_real(row[3]));
    if (type < FIRST_POWERCAP_EVENT && *cell_text(row[1]))
        texts_add(&reading->unhealthy_nodes, cell_text(row[1]));
    return true;
}

static bool read_events(struct window_reading *reading, struct error *error)
{
    if (!database_column(reading->database, "events", NULL))
        return true;
    struct query query = start_query(reading);
    query_put(&query,
              "SELECT event_type, node_id, count(*), min(e.value) FROM {events} WHERE event_type >= %d"
              " AND e.timestamp BETWEEN ?2 AND ?3 AND e.timestamp >= ?0 AND e.timestamp < ?1"
              " GROUP BY 1, 2 ORDER BY 1",
              FIRST_HEALTH_EVENT);
    if (!query_run(&query, receive_events, reading, error))
        return false;
    end_event_type(reading);
    facts_add_integer(reading->facts, KEY_SYSTEM_HEALTH_EVENTS, reading->health_events);
    facts_add_integer(reading->facts, KEY_SYSTEM_POWERCAP_EVENTS, reading->powercap_events);
    struct texts *nodes = &reading->unhealthy_nodes;
    const char **distinct = memory_zeroed(nodes->count, sizeof(char *));
    for (size_t i = 0; i < nodes->count; i++)
        distinct[i] = nodes->items[i];
    size_t count = text_sort_distinct(distinct, nodes->count);
    char *list = hostlist_compress(distinct, count);
    if (count > 0)
        facts_add_text(reading->facts, KEY_SYSTEM_HEALTH_NODES, list);
    free(list);
    free(distinct);
    return true;
}

/* A row is a job's time on a node, or on none if no application was stored. They come by job. */
static bool receive_job(void *context, const struct sql_cell *row, struct error *error)
{
    (void)error;
    struct window_reading *reading = context;
    const struct system_window *window = reading->window;
    int64_t job = (uint32_t)cell_integer(row[0]);
    double seconds =
        fmin(cell_real(row[3]), reading->ends[1].real) - fmax(cell_real(row[2]), reading->ends[0].real);
    if (job == 0 || (window->has_job && (uint64_t)job == window->job) || seconds <= 0)
        return true;
    reading->jobs += job != reading->last_job;
    reading->last_job = job;
    if (row[1].type == CELL_NULL)
        return true;
    hash_table_intern(&reading->held_nodes, cell_text(row[1]));
    reading->held_s += seconds;
    if (job != reading->last_sharing_job && is_chosen(reading, row[1])) {
        reading->sharing_jobs++;
        reading->last_sharing_job = job;
    }
    return true;
}

/*
 * A job holds a node from the start of its first step there to the end of its last. Steps that still run
 * have no rows yet, and are known from the intervals that name them.
 */
static bool read_jobs(struct window_reading *reading, struct error *error)
{
    struct query query = start_query(reading);
    query_put(&query, "SELECT job_id, node_id, min(start_time), max(end_time) FROM"
                      " (SELECT {j.job_id} AS job_id, {a.node_id} AS node_id, j.start_time, j.end_time FROM"
                      " (SELECT DISTINCT {j.job_id} AS id FROM {jobs} WHERE start_time < ?1 AND end_time > ?2"
                      " AND end_time > ?0) running JOIN {jobs} ON {j.job_id} = running.id"
                      " LEFT JOIN {applications} ON " SQL_JOBS_OF_APPLICATIONS " WHERE j.start_time > 0");
    if (database_column(reading->database, "periodic_metrics", NULL))
        query_put(
            &query,
            " UNION ALL SELECT job_id, node_id, start_time, end_time FROM"
            " (SELECT job_id, step_id, node_id, min(start_time) AS start_time, max(end_time) AS end_time"
            " FROM {periodic_metrics} WHERE " REACHES_WINDOW " GROUP BY 1, 2, 3) named WHERE NOT EXISTS"
            " (SELECT 1 FROM {applications} WHERE a.job_id = named.job_id AND a.step_id = named.step_id)");
    query_put(&query, ") steps GROUP BY 1, 2 ORDER BY 1");
    if (!query_run(&query, receive_job, reading, error))
        return false;
    facts_add_integer(reading->facts, KEY_SYSTEM_CONCURRENT_JOBS, reading->jobs);
    facts_add_integer(reading->facts, KEY_SYSTEM_CONCURRENT_NODES, (int64_t)reading->held_nodes.count);
    facts_add_number(reading->facts, KEY_SYSTEM_CONCURRENT_NODE_HOURS, reading->held_s / 3600);
    if (reading->window->node_count > 0)
        facts_add_integer(reading->facts, KEY_SYSTEM_SHARING_JOBS, reading->sharing_jobs);
    return true;
}

static bool read_window(struct database *database, const struct system_window *window, struct facts *facts,
                        struct error *error)
{
    if (window->to_ms <= window->from_ms)
        return true;
    struct window_reading reading = {.database = database,
                                     .window = window,
                                     .facts = facts,
                                     .ends = {{CELL_REAL, .real = (double)window->from_ms / 1000},
                                              {CELL_REAL, .real = (double)window->to_ms / 1000},
                                              {CELL_INTEGER, .integer = window->from_ms / 1000},
                                              {CELL_INTEGER, .integer = (window->to_ms + 999) / 1000}},
                                     .least_cap_w = NAN};
    for (size_t i = 0; i < window->node_count; i++)
        hash_table_intern(&reading.hosts, host_of(window->nodes[i]).name);
    bool done = read_sensors(&reading, error) && read_events(&reading, error) && read_jobs(&reading, error);
    hash_table_destroy(&reading.hosts, free);
    hash_table_destroy(&reading.held_nodes, free);
    texts_destroy(&reading.unhealthy_nodes);
    return done;
}

void system_reader_add(struct system_reader *reader, const struct system_window *window, struct facts *facts)
{
    struct error error = {0};
    bool failed =
        !reader->tried && database_open(reader->request, &reader->database, &error) == SOURCE_FAILED;
    reader->tried = true;
    if (!failed && (!reader->database || read_window(reader->database, window, facts, &error)))
        return;
    system_reader_close(reader);
    reporter_say(reader->request->reporter, reader->request->database ? REPORT_DAMAGE : REPORT_WARNING,
                 "the system around the job is left out: %s", error.text);
}

bool system_reader_require(struct system_reader *reader, const struct system_window *window,
                           struct facts *facts, struct error *error)
{
    if (database_open(reader->request, &reader->database, error) != SOURCE_READY) {
        error_append(error, "\nA window of the system is read from EAR's database.");
        return false;
    }
    reporter_say(reader->request->reporter, REPORT_NOTE, "reading the system from %s",
                 reader->database->description);
    return read_window(reader->database, window, facts, error);
}

void system_reader_close(struct system_reader *reader)
{
    database_close(reader->database);
    reader->database = NULL;
}

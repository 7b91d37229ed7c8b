#include "replay/source/database/system_load.h"

#include "common/event.h"
#include "replay/base/hostlist.h"
#include "replay/base/quantity.h"
#include "replay/source/database/schema.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Every query gets the window in seconds as $1 and $2, and the nodes as $3. */
#define FROM "$1::float8"
#define TO "$2::float8"
#define IS_CHOSEN(node) "(cardinality($3::text[]) = 0 OR " SQL_HOST(node) " = ANY($3::text[]))"
/* The intervals of periodic_metrics that reach into the window. Whole numbers let the index serve. */
#define REACHES_WINDOW                                                                             \
    "end_time > floor(" FROM ")::int8 AND end_time < ceil(" TO ")::int8 + " SQL_LONGEST_INTERVAL_S \
    " AND start_time < " TO " AND start_time < end_time"

enum { FIRST_HEALTH_EVENT = 100, FIRST_POWERCAP_EVENT = 500, EVENT_POWERCAP_VALUE = 500 };
#define FIRST_CLUSTER_EVENT "600"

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

enum { COLUMN_NODES, COLUMN_CLUSTER_NODES, COLUMN_CLUSTER_J, COLUMN_SECONDS, COLUMN_SENSORS };
enum {
    SENSOR_TOTAL,
    SENSOR_SECONDS,
    SENSOR_MIN,
    SENSOR_MAX,
    SENSOR_COUNT,
    SENSOR_ZERO_SECONDS,
    SENSOR_WIDTH
};

struct window_reading {
    struct database *database;
    const struct system_window *window;
    struct facts *facts;
    struct phrase from, to;
    struct buffer nodes;
    int64_t health_events, powercap_events;
    struct texts unhealthy_nodes;
};

/* EAR stores 0 for what it could not measure, so zeros count in their fraction and nowhere else. */
static void add_sensor(const struct window_reading *reading, const struct sensor *sensor, const PGresult *row,
                       int first, double node_seconds)
{
    double values[SENSOR_WIDTH];
    for (int i = 0; i < SENSOR_WIDTH; i++)
        values[i] = fmax(cell_real(row, first + i), 0);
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

static bool receive_sensors(void *context, const PGresult *row, struct error *error)
{
    (void)error;
    const struct window_reading *reading = context;
    const struct system_window *window = reading->window;
    double window_s = (double)(window->to_ms - window->from_ms) / 1000;
    int64_t nodes = cell_integer(row, COLUMN_NODES);
    double node_seconds = window_s * (window->node_count > 0 ? (double)window->node_count : (double)nodes);
    if (nodes > 0) {
        facts_add_integer(reading->facts, KEY_SYSTEM_NODES, nodes);
        facts_add_number(reading->facts, KEY_SYSTEM_COVERAGE,
                         fmin(cell_real(row, COLUMN_SECONDS) / node_seconds, 1));
    }
    for (size_t i = 0; i < COUNT_OF(sensors); i++)
        add_sensor(reading, &sensors[i], row, COLUMN_SENSORS + (int)i * SENSOR_WIDTH, node_seconds);
    if (cell_real(row, COLUMN_CLUSTER_J) > 0) {
        facts_add_integer(reading->facts, KEY_SYSTEM_CLUSTER_NODES, cell_integer(row, COLUMN_CLUSTER_NODES));
        facts_add_number(reading->facts, KEY_SYSTEM_CLUSTER_POWER_W,
                         cell_real(row, COLUMN_CLUSTER_J) / window_s);
    }
    return true;
}

/* Sums by node first, which counts the nodes without sorting the rows. */
static char *sensors_sql(const struct database *database)
{
    struct buffer rows = {0};
    struct buffer nodes = {0};
    struct buffer totals = {0};
    for (size_t i = 0; i < COUNT_OF(sensors); i++) {
        const struct sensor *sensor = &sensors[i];
        buffer_format(&rows, ", %s::float8%s AS v%zu",
                      schema_has(database, "periodic_metrics", sensor->column) ? sensor->column : "NULL",
                      sensor->energy_key ? " / (end_time - start_time)" : "", i);
        static const char *const parts[SENSOR_WIDTH][4] = {
            /* the outer and the inner aggregate, its argument, and the values that it takes */
            [SENSOR_TOTAL] = {"sum", "sum", "seconds * v", ">"},
            [SENSOR_SECONDS] = {"sum", "sum", NULL, ">"},
            [SENSOR_MIN] = {"min", "min", "v", ">"},
            [SENSOR_MAX] = {"max", "max", "v", ">"},
            [SENSOR_COUNT] = {"sum", "count", "v", ">"},
            [SENSOR_ZERO_SECONDS] = {"sum", "sum", NULL, "<="}};
        for (size_t k = 0; k < SENSOR_WIDTH; k++) {
            if (parts[k][2])
                buffer_format(&nodes, ", %s(%s%zu)", parts[k][1], parts[k][2], i);
            else
                buffer_format(&nodes, ", %s(seconds)", parts[k][1]);
            buffer_format(&nodes, " FILTER (WHERE v%zu %s 0) AS v%zu_%zu", i, parts[k][3], i, k);
            buffer_format(&totals, ", (%s(v%zu_%zu) FILTER (WHERE chosen))::float8", parts[k][0], i, k);
        }
    }
    char *sql = text_format(
        "SELECT count(*) FILTER (WHERE chosen), count(*), sum(v0_0), sum(seconds) FILTER (WHERE chosen)%s"
        " FROM (SELECT " IS_CHOSEN("node_id") " AS chosen, sum(seconds) AS seconds%s"
                                              " FROM (SELECT node_id, least(end_time, " TO
                                              ") - greatest(start_time, " FROM ") AS seconds%s"
                                              " FROM periodic_metrics WHERE " REACHES_WINDOW
                                              ") intervals GROUP BY node_id) nodes",
        totals.data, nodes.data, rows.data);
    free(rows.data);
    free(nodes.data);
    free(totals.data);
    return sql;
}

static const char EVENTS_SQL[] =
    "SELECT event_type::int8, count(*), min(value)::float8, string_agg(DISTINCT node_id, ' ')::text"
    " FROM events WHERE event_type >= $4::int4 AND timestamp >= " FROM " AND timestamp < " TO
    " AND (event_type >= " FIRST_CLUSTER_EVENT " OR " IS_CHOSEN("node_id") ") GROUP BY 1 ORDER BY 1";

static bool receive_events(void *context, const PGresult *row, struct error *error)
{
    (void)error;
    struct window_reading *reading = context;
    int64_t type = cell_integer(row, 0);
    const struct event_type *known = event_type_find((uint64_t)type);
    char *key =
        known ? text_format("system_events_%s", known->name) : text_format("system_events_%" PRId64, type);
    facts_add_integer(reading->facts, facts_key_for(reading->facts, key), cell_integer(row, 1));
    free(key);
    if (type == EVENT_POWERCAP_VALUE)
        facts_add_number(reading->facts, KEY_SYSTEM_POWERCAP_MIN_W, cell_real(row, 2));
    *(type < FIRST_POWERCAP_EVENT ? &reading->health_events : &reading->powercap_events) +=
        cell_integer(row, 1);
    char *names = text_copy(cell_text(row, 3));
    for (char *rest = names; type < FIRST_POWERCAP_EVENT && rest && *rest;)
        texts_add(&reading->unhealthy_nodes, strsep(&rest, " "));
    free(names);
    return true;
}

static void add_event_totals(struct window_reading *reading)
{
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
}

/*
 * A job holds a node from the start of its first step there to the end of its last. Steps that still run
 * have no rows yet, and are known from the intervals that name them.
 */
static char *concurrency_sql(const struct database *database)
{
    const char *job = schema_job_column(database);
    return text_format(
        "WITH steps AS (SELECT j.%s AS job_id, a.node_id, j.start_time, j.end_time"
        " FROM jobs j LEFT JOIN applications a ON %s WHERE j.start_time > 0 AND j.%s IN"
        " (SELECT %s FROM jobs WHERE start_time < " TO " AND end_time > " FROM ")%s),"
        " held AS (SELECT job_id, node_id,"
        " least(max(end_time), " TO ") - greatest(min(start_time), " FROM ") AS seconds"
        " FROM steps WHERE job_id <> 0 AND job_id <> ALL($4::int4[]) GROUP BY 1, 2)"
        " SELECT count(DISTINCT job_id), count(DISTINCT node_id),"
        " coalesce(sum(seconds) FILTER (WHERE node_id IS NOT NULL), 0) / 3600,"
        " count(DISTINCT job_id) FILTER (WHERE " IS_CHOSEN("node_id") ") FROM held WHERE seconds > 0",
        job, schema_job_join(database), job, job,
        !schema_has(database, "periodic_metrics", NULL)
            ? ""
            : " UNION ALL SELECT job_id, node_id, start_time, end_time FROM"
              " (SELECT job_id, step_id, node_id, min(start_time) AS start_time, max(end_time) AS end_time"
              " FROM periodic_metrics WHERE " REACHES_WINDOW " GROUP BY 1, 2, 3) m WHERE NOT EXISTS"
              " (SELECT FROM applications a WHERE a.job_id = m.job_id AND a.step_id = m.step_id)");
}

static bool receive_concurrency(void *context, const PGresult *row, struct error *error)
{
    (void)error;
    const struct window_reading *reading = context;
    facts_add_integer(reading->facts, KEY_SYSTEM_CONCURRENT_JOBS, cell_integer(row, 0));
    facts_add_integer(reading->facts, KEY_SYSTEM_CONCURRENT_NODES, cell_integer(row, 1));
    facts_add_number(reading->facts, KEY_SYSTEM_CONCURRENT_NODE_HOURS, cell_real(row, 2));
    if (reading->window->node_count > 0)
        facts_add_integer(reading->facts, KEY_SYSTEM_SHARING_JOBS, cell_integer(row, 3));
    return true;
}

/* Runs a query with the window's parameters, and `last` unless that is NULL. Frees `sql`. */
static bool ask(struct window_reading *reading, char *sql, const char *last,
                bool (*receive)(void *, const PGresult *, struct error *), struct error *error)
{
    struct query query = {
        .task = "reading the state of the system",
        .sql = sql,
        .parameters = {reading->from.text, reading->to.text, parameter_array(&reading->nodes), last},
        .receive = receive,
        .context = reading};
    bool done = query_run(reading->database, &query, error);
    free(sql);
    return done;
}

static bool read_window(struct database *database, const struct system_window *window, struct facts *facts,
                        struct error *error)
{
    if (window->to_ms <= window->from_ms)
        return true;
    struct window_reading reading = {.database = database,
                                     .window = window,
                                     .facts = facts,
                                     .from = quantity_exact((double)window->from_ms / 1000),
                                     .to = quantity_exact((double)window->to_ms / 1000)};
    for (size_t i = 0; i < window->node_count; i++)
        parameter_add_host(&reading.nodes, window->nodes[i]);
    struct buffer own = {0};
    if (window->has_job && window->job <= UINT32_MAX)
        parameter_add_id(&own, (uint32_t)window->job);
    bool done = !schema_has(database, "periodic_metrics", NULL) ||
                ask(&reading, sensors_sql(database), NULL, receive_sensors, error);
    if (done && schema_has(database, "events", NULL)) {
        done = ask(&reading, text_copy(EVENTS_SQL), quantity_exact(FIRST_HEALTH_EVENT).text, receive_events,
                   error);
        if (done)
            add_event_totals(&reading);
    }
    done =
        done && ask(&reading, concurrency_sql(database), parameter_array(&own), receive_concurrency, error);
    free(own.data);
    free(reading.nodes.data);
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

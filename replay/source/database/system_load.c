#include "replay/source/database/system_load.h"

#include "common/event.h"
#include "replay/base/hostlist.h"
#include "replay/model/selection.h"

#include <inttypes.h>
#include <math.h>

enum { FIRST_HEALTH_EVENT = 100, FIRST_POWERCAP_EVENT = 500, EVENT_POWERCAP_VALUE = 500 };
enum { FIRST_CLUSTER_EVENT = 600 };

/* Every query has the window's ends as ?0 and ?1, and as ?2 and ?3 in whole seconds, which let an index
 * serve. */
#define REACHES_WINDOW                                          \
    "end_time > ?2 AND end_time < ?3 + " SQL_LONGEST_INTERVAL_S \
    " AND start_time < ?1 AND start_time < end_time"

/* Those of the powers hold joules per interval. */
static const char *const sensor_columns[SYSTEM_SENSORS] = {
    [SYSTEM_DC_POWER] = "dc_energy",   [SYSTEM_PCK_POWER] = "pck_energy", [SYSTEM_DRAM_POWER] = "dram_energy",
    [SYSTEM_GPU_POWER] = "gpu_energy", [SYSTEM_TEMPERATURE] = "temp",     [SYSTEM_CPU_FREQ] = "avg_f"};

/* A sensor's columns are the members of a struct sensor_sum. */
enum { COLUMN_NODE, COLUMN_SECONDS, COLUMN_SENSORS, COLUMNS_PER_SENSOR = 6 };

/* The server adds up each node's rows, since a window may hold millions. The nodes are combined here. */
struct window_reading {
    struct database *database;
    const struct system_window *window;
    struct facts *facts;
    struct sql_cell ends[4];
    struct selection chosen; /* the window's nodes */

    struct system_sums sums;
    int64_t cluster_nodes;
    double cluster_j;

    int64_t event_type, events; /* the type whose rows are arriving, and how many there were */
    int64_t health_events, powercap_events;
    double least_cap_w;
    struct texts unhealthy_nodes;

    struct concurrent_jobs jobs;
};

static bool is_chosen(const struct window_reading *reading, struct sql_cell node)
{
    return selection_wants_node(&reading->chosen, cell_text(node));
}

static struct sensor_sum read_sum(const struct sql_cell *row, enum system_sensor sensor)
{
    const struct sql_cell *cells = row + COLUMN_SENSORS + (size_t)sensor * COLUMNS_PER_SENSOR;
    return (struct sensor_sum){cell_real(cells[0]), cell_real(cells[1]), cell_real(cells[2]),
                               cell_real(cells[3]), cell_real(cells[4]), cell_real(cells[5])};
}

static bool receive_node(void *context, const struct sql_cell *row, struct error *error)
{
    (void)error;
    struct window_reading *reading = context;
    reading->cluster_nodes++;
    reading->cluster_j += fmax(read_sum(row, SYSTEM_DC_POWER).total, 0);
    if (!is_chosen(reading, row[COLUMN_NODE]))
        return true;
    reading->sums.nodes++;
    reading->sums.seconds += cell_real(row[COLUMN_SECONDS]);
    for (enum system_sensor sensor = 0; sensor < SYSTEM_SENSORS; sensor++)
        sensor_sum_add(&reading->sums.sensors[sensor], read_sum(row, sensor));
    return true;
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
    for (size_t i = 0; i < SYSTEM_SENSORS; i++) {
        query_put(&query, ", sum(CASE WHEN v%zu > 0 THEN seconds * v%zu END)", i, i);
        query_put(&query, ", sum(CASE WHEN v%zu > 0 THEN seconds END)", i);
        query_put(&query, ", min(CASE WHEN v%zu > 0 THEN v%zu END), max(v%zu)", i, i, i);
        query_put(&query, ", count(CASE WHEN v%zu > 0 THEN 1 END), sum(CASE WHEN v%zu <= 0 THEN seconds END)",
                  i, i);
    }
    query_put(&query, " FROM (SELECT node_id, least(end_time, ?1) - greatest(start_time, ?0) AS seconds");
    for (size_t i = 0; i < SYSTEM_SENSORS; i++)
        query_put(&query, ", {m.%s}%s%s AS v%zu", sensor_columns[i],
                  reading->database->login->driver->as_real,
                  i <= SYSTEM_GPU_POWER ? " / (end_time - start_time)" : "", i);
    query_put(&query, " FROM {periodic_metrics} WHERE " REACHES_WINDOW ") intervals GROUP BY node_id");
    if (!query_run(&query, receive_node, reading, error))
        return false;
    const struct system_window *window = reading->window;
    system_window_add_sensors(window, &reading->sums, reading->facts);
    if (reading->cluster_j > 0) {
        facts_add_integer(reading->facts, KEY_SYSTEM_CLUSTER_NODES, reading->cluster_nodes);
        facts_add_number(reading->facts, KEY_SYSTEM_CLUSTER_POWER_W,
                         reading->cluster_j / ((double)(window->to_ms - window->from_ms) / 1000));
    }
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
    uint64_t job = (uint32_t)cell_integer(row[0]);
    double seconds =
        fmin(cell_real(row[3]), reading->ends[1].real) - fmax(cell_real(row[2]), reading->ends[0].real);
    if (job != 0 && !(window->has_job && job == window->job))
        concurrent_jobs_add(&reading->jobs, job, row[1].type == CELL_NULL ? NULL : cell_text(row[1]),
                            is_chosen(reading, row[1]), seconds);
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
    system_window_add_jobs(reading->window, &reading->jobs, reading->facts);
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
                                     .sums.of_intervals = true,
                                     .least_cap_w = NAN};
    selection_add_node_names(&reading.chosen, window->nodes, window->node_count);
    bool done = read_sensors(&reading, error) && read_events(&reading, error) && read_jobs(&reading, error);
    selection_destroy(&reading.chosen);
    concurrent_jobs_destroy(&reading.jobs);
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

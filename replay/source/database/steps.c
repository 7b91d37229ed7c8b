#include "replay/source/database/steps.h"

#include "replay/base/quantity.h"
#include "replay/source/database/schema.h"

/* The query sums in three stages, applications, nodes and steps, by the rules of
 * replay/analysis/pass/node_cursor.h. */

/* Absurd values are left out, for one overflow would fail the whole query. */
#define SANE(value) "CASE WHEN " value " = 0 OR " value " BETWEEN 1e-30 AND 1e30 THEN " value "::float8 END"

#define EARL_OR(earl, step) "coalesce(NULLIF(NULLIF(j." earl ", 0), 2147483647), j." step ")"
#define START_S EARL_OR("start_mpi_time", "start_time")
#define END_S "greatest(" EARL_OR("end_mpi_time", "end_time") ", " START_S ")"
#define BY_DAEMON "coalesce(coalesce(s.dc_power, 0) = 0 AND p.dc_power > 0, false)"
#define TIME_S "CASE WHEN " BY_DAEMON " AND p.time > 0 THEN p.time ELSE s.time END"

static const char APPLICATION_VALUES[] =
    "a.job_id, a.step_id, a.node_id, j.user_id, j.user_acc, j.app_id, j.policy,"
    " " START_S "::int8 AS start_s, " END_S "::int8 AS end_s,"
    " CASE WHEN " TIME_S " BETWEEN 0.001 AND " END_S "::int8 - " START_S " + 2 THEN " TIME_S " ELSE " END_S
    "::int8 - " START_S " END::float8 AS length_s,"
    " " BY_DAEMON " OR a.signature_id IS NULL AS whole_node,"
    " count(*) OVER (PARTITION BY a.job_id, a.step_id, a.node_id) > 1 AS crowded";

/*
 * Where a step has several applications on a node, each one's share of the time: a second is divided among
 * those that EARL measured in it, and goes to the daemon's only if there is none. A share is the difference
 * of a running integral between the application's two ends.
 */
static const char SHARES[] =
    "SELECT job_id, step_id, node_id, app,"
    " sum(-sign * coalesce(CASE WHEN whole_node THEN by_daemon ELSE by_earl END, 0)) AS share_s"
    " FROM (SELECT *, sum(stretch_s / NULLIF(earls, 0)) OVER earlier AS by_earl,"
    " sum(stretch_s / NULLIF(running, 0)) FILTER (WHERE earls = 0) OVER earlier AS by_daemon"
    " FROM (SELECT job_id, step_id, node_id, app, whole_node, sign, at, sum(sign) OVER edges AS running,"
    " sum(CASE WHEN whole_node THEN 0 ELSE sign END) OVER edges AS earls, lead(at) OVER edges - at AS "
    "stretch_s"
    " FROM runs, LATERAL (VALUES (1, start_s), (-1, start_s + length_s)) e (sign, at) WHERE crowded"
    " WINDOW edges AS (PARTITION BY job_id, step_id, node_id ORDER BY at, app, sign DESC)) stretches"
    " WINDOW earlier AS (PARTITION BY job_id, step_id, node_id ORDER BY at, app, sign DESC"
    " ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) integrals GROUP BY 1, 2, 3, 4";

/* EARL's shares of the processors add up, so they are weighted by own_s. All else counts once, by once_s. */
static const char WEIGHTS[] =
    "coalesce(share_s, length_s) AS once_s,"
    " CASE WHEN whole_node THEN coalesce(share_s, length_s) ELSE length_s END AS own_s";

/* The text of the longest application that has one: ten digits of its length go before it, to be cut off. */
#define LONGEST(column)                                                                    \
    "max(lpad((end_s - start_s)::text, 10, '0') || " column ") FILTER (WHERE trim(" column \
    ") <> '') AS " column
#define TEXT_OF(column) "substr(max(" column "), 11)"

static const char NODE_SUMS[] =
    "min(start_s) AS start_s, max(end_s) AS end_s, max(gpus) AS gpus, bool_or(whole_node AND once_s > 0) AS "
    "whole_node, bool_or(NOT whole_node AND once_s > 0) AS with_earl,"
    " sum(once_s) AS once_s, sum(own_s - once_s) AS shared_s,"
    " " LONGEST("user_id") ", " LONGEST("user_acc") ", " LONGEST("app_id") ", " LONGEST("policy");

/* Each metric gives the last stage NAME_sum and NAME_weight, by its name in the catalogue. */
#define ENERGY                                                                                  \
    "NULLIF(sum(CASE WHEN dc_power_sum > 0 THEN dc_power_sum ELSE coalesce(pck_power_sum, 0) +" \
    " coalesce(dram_power_sum, 0) + coalesce(gpu_power_sum, 0) END), 0)"
#define PART(name, label) \
    "CASE WHEN bool_or(" name "_sum > 0 AND coalesce(dc_power_sum, 0) = 0) THEN '" label "' END"
#define PARTS                                                                                               \
    "concat_ws(' + ', " PART("pck_power", "package") ", " PART("dram_power", "DRAM") ", " PART("gpu_power", \
                                                                                               "GPU") ")"
#define MODELLED "sum(shared_s) > 0.005 * sum(once_s)"

static const char METHOD[] =
    "CASE WHEN " ENERGY " IS NULL THEN 'none: the records hold no plausible power' ELSE concat("
    "CASE WHEN " MODELLED " THEN 'modelled: ' ELSE 'measured: ' END,"
    " CASE WHEN " PARTS " = '' THEN 'DC node power' WHEN bool_or(dc_power_sum > 0)"
    " THEN 'DC node + ' || " PARTS " || ' power (parts where a node has no DC power)'"
    " ELSE " PARTS " || ' power only' END, ', from ', concat_ws(' and ',"
    " CASE WHEN bool_or(with_earl) THEN 'application records' END,"
    " CASE WHEN bool_or(whole_node) THEN 'the daemon''s whole-node data' END),"
    " CASE WHEN " MODELLED
    " THEN '; EARL''s shares of overlapping applications, each GPU counted once' END) END";

/* A NULL result leaves its key out. */
static const struct {
    const char *key;
    enum { AS_INTEGER, AS_NUMBER, AS_TEXT } type;
    const char *sql;
} keys[] = {
    {"job_id", AS_INTEGER, "job_id & 4294967295"},
    {"step_id", AS_INTEGER, "step_id & 4294967295"},
    {"user", AS_TEXT, TEXT_OF("user_id")},
    {"account", AS_TEXT, TEXT_OF("user_acc")},
    {"job_name", AS_TEXT, TEXT_OF("app_id")},
    {"policy", AS_TEXT, TEXT_OF("policy")},
    {"nodes", AS_INTEGER, "count(*)"},
    {"gpus", AS_INTEGER, "sum(gpus)"},
    {"start_time", AS_NUMBER, "min(start_s)"},
    {"end_time", AS_NUMBER, "max(end_s)"},
    {"duration_s", AS_NUMBER, "max(end_s) - min(start_s)"},
    {"node_hours", AS_NUMBER, "(max(end_s) - min(start_s))::float8 * count(*) / 3600"},
    {"energy_j", AS_NUMBER, ENERGY},
    {"energy_method", AS_TEXT, METHOD},
    {"energy_node_j", AS_NUMBER, "NULLIF(sum(dc_power_sum), 0)"},
    {"energy_package_j", AS_NUMBER, "NULLIF(sum(pck_power_sum), 0)"},
    {"energy_dram_j", AS_NUMBER, "NULLIF(sum(dram_power_sum), 0)"},
    {"energy_gpu_j", AS_NUMBER, "NULLIF(sum(gpu_power_sum), 0)"},
    {"node_power_mean_w", AS_NUMBER, ENERGY " / NULLIF(sum(once_s), 0)"},
    {"gflops_per_watt", AS_NUMBER,
     "NULLIF(sum(coalesce(gflops_sum, 0) + coalesce(gpu_gflops_sum, 0)), 0) / " ENERGY},
};

/* What the daemon measures in EARL's place. The columns have the same names in both tables. */
static const uint16_t daemon_slots[] = {SLOT_DC_POWER,    SLOT_PCK_POWER, SLOT_DRAM_POWER,
                                        SLOT_AVG_CPUFREQ, SLOT_DEF_FREQ,  SLOT_ITERATION_TIME};

/* The metrics that `keys` names and that a schema may lack. */
static const uint16_t optional_slots[] = {SLOT_GFLOPS, SLOT_GPU_POWER, SLOT_GPU_GFLOPS};

struct step_listing {
    struct buffer gpus, applications, nodes, steps; /* the select lists of the stages */
    struct slotset listed;
    struct texts mean_keys;
    size_t count;
    step_receiver *receive;
    void *context;
};

static void add_value(struct step_listing *listing, const struct table_column *field,
                      const struct metric *metric)
{
    const char *column = field->column;
    if (metric->scope == SCOPE_GPU) {
        buffer_format(&listing->gpus, ", sum(" SANE("g.%s") ") AS %s", column, column, column, metric->name);
        buffer_format(&listing->applications, ", g.%s", metric->name);
        return;
    }
    buffer_put(&listing->applications, ", coalesce(");
    for (size_t i = 0; i < COUNT_OF(daemon_slots); i++)
        if (daemon_slots[i] == field->slot)
            buffer_format(&listing->applications,
                          "CASE WHEN " BY_DAEMON " AND p.%s BETWEEN 1e-30 AND 1e30 THEN p.%s END, ", column,
                          column);
    buffer_format(&listing->applications, SANE("s.%s") ") AS %s", column, column, column, metric->name);
}

static void add_metric(struct step_listing *listing, const struct table_column *field)
{
    const struct metric *metric = catalogue_at(field->slot);
    const char *name = metric->name;
    add_value(listing, field, metric);
    bool is_count = metric->nature == NATURE_COUNT;
    bool adds =
        metric->scope == SCOPE_NODE && (metric->nature == NATURE_RATE || field->slot == SLOT_CPU_UTIL);
    /* DC power holds the whole power of the application's GPUs. */
    const char *less_gpus = field->slot == SLOT_DC_POWER && slotset_has(&listing->listed, SLOT_GPU_POWER)
                                ? " - least(dc_power, coalesce(gpu_power, 0)) * (own_s - once_s)"
                                : "";
    buffer_format(&listing->nodes,
                  ", sum(%s * %s%s) AS %s_sum, sum(%s) FILTER (WHERE %s IS NOT NULL) AS %s_weight", name,
                  is_count ? "1"
                  : adds   ? "own_s"
                           : "once_s",
                  less_gpus, name,
                  is_count                     ? "1"
                  : metric->scope == SCOPE_GPU ? "once_s * gpus"
                                               : "once_s",
                  name, name);
    buffer_format(&listing->steps, ", (sum(%s_sum) / NULLIF(sum(%s_weight), 0))::float8", name, name);
    slotset_add(&listing->listed, field->slot);
    char *key = text_format("%s_mean", name);
    texts_add(&listing->mean_keys, key);
    free(key);
}

static void list_columns(struct step_listing *listing, const struct database *database)
{
    static const char *const casts[] = {[AS_INTEGER] = "int8", [AS_NUMBER] = "float8", [AS_TEXT] = "text"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        buffer_format(&listing->steps, "%s(%s)::%s", i > 0 ? ", " : "", keys[i].sql, casts[keys[i].type]);
    struct fields fields = {0};
    fields_add(&fields, database, "gpu_signatures");
    bool has_gpus = fields.count > 0;
    fields_add(&fields, database, "signatures");
    buffer_put(&listing->gpus, has_gpus ? "SELECT count(*) AS gpus" : "SELECT 0 AS gpus");
    for (size_t i = 0; i < fields.count; i++)
        add_metric(listing, fields.items[i]);
    if (has_gpus)
        buffer_put(&listing->gpus,
                   " FROM gpu_signatures g WHERE g.id BETWEEN s.min_gpu_sig_id AND s.max_gpu_sig_id"
                   " AND greatest(g.gpu_power, g.gpu_freq, g.gpu_util) > 0");
    for (size_t i = 0; i < COUNT_OF(optional_slots); i++)
        if (!slotset_has(&listing->listed, optional_slots[i]))
            buffer_format(&listing->nodes, ", NULL::float8 AS %s_sum", catalogue_at(optional_slots[i])->name);
}

static char *steps_sql(const struct database *database, const struct step_listing *listing)
{
    const char *job = schema_job_column(database);
    struct buffer sql = {0};
    buffer_format(&sql,
                  "WITH runs AS (SELECT %s, %s AS app, g.gpus%s FROM jobs j JOIN applications a ON %s"
                  " LEFT JOIN signatures s ON s.id = a.signature_id"
                  " LEFT JOIN power_signatures p ON p.id = a.power_signature_id CROSS JOIN LATERAL (%s) g",
                  APPLICATION_VALUES, schema_has(database, "jobs", "local_id") ? "j.local_id" : "0",
                  listing->applications.data, schema_job_join(database), listing->gpus.data);
    buffer_format(
        &sql,
        " WHERE j.start_time > 0 AND (j.%s, j.step_id) IN (SELECT %s, step_id FROM jobs"
        " WHERE end_time > $1::float8 GROUP BY 1, 2 HAVING max(end_time) <= $2::float8)), shares AS (%s)",
        job, job, SHARES);
    buffer_format(
        &sql,
        " SELECT %s FROM (SELECT job_id, step_id, %s%s"
        " FROM (SELECT *, %s FROM runs LEFT JOIN shares USING (job_id, step_id, node_id, app)) weighted"
        " GROUP BY job_id, step_id, node_id) nodes GROUP BY job_id, step_id ORDER BY 1, 2",
        listing->steps.data, NODE_SUMS, listing->nodes.data, WEIGHTS);
    return buffer_take(&sql);
}

static bool receive_step(void *context, const PGresult *row, struct error *error)
{
    (void)error;
    struct step_listing *listing = context;
    struct facts facts = {0};
    int column = 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++, column++) {
        if (cell_is_null(row, column))
            continue;
        if (keys[i].type == AS_INTEGER)
            facts_add_integer(&facts, facts_key_for(&facts, keys[i].key), cell_integer(row, column));
        else if (keys[i].type == AS_NUMBER)
            facts_add_number(&facts, facts_key_for(&facts, keys[i].key), cell_real(row, column));
        else
            facts_add_text(&facts, facts_key_for(&facts, keys[i].key), cell_text(row, column));
    }
    for (size_t i = 0; i < listing->mean_keys.count; i++, column++)
        if (!cell_is_null(row, column))
            facts_add_number(&facts, facts_key_for(&facts, listing->mean_keys.items[i]),
                             cell_real(row, column));
    listing->receive(listing->context, &facts);
    listing->count++;
    facts_destroy(&facts);
    return true;
}

bool database_steps(const struct source_request *request, int64_t from_ms, int64_t to_ms,
                    step_receiver *receive, void *context, struct error *error)
{
    struct database *database;
    enum source_status status = database_open(request, &database, error);
    if (status == SOURCE_ABSENT)
        error_append(error, "; to take the period from files, name them");
    if (status != SOURCE_READY)
        return false;
    struct step_listing listing = {.receive = receive, .context = context};
    list_columns(&listing, database);
    char *sql = steps_sql(database, &listing);
    struct phrase from = quantity_exact((double)from_ms / 1000);
    struct phrase to = quantity_exact((double)to_ms / 1000);
    struct query query = {.task = "summing up job steps",
                          .sql = sql,
                          .parameters = {from.text, to.text},
                          .receive = receive_step,
                          .context = &listing};
    bool done = query_run(database, &query, error);
    if (done)
        reporter_say(request->reporter, REPORT_NOTE, "%zu step%s from PostgreSQL, %s", listing.count,
                     text_plural(listing.count), database->description);
    database_close(database);
    free(sql);
    free(listing.gpus.data);
    free(listing.applications.data);
    free(listing.nodes.data);
    free(listing.steps.data);
    texts_destroy(&listing.mean_keys);
    return done;
}

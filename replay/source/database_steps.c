#include "replay/source/database_steps.h"

#include "replay/base/quantity.h"
#include "replay/source/database_schema.h"

#include <math.h>
#include <string.h>

/*
 * The query sums in three stages: applications, nodes, steps. A key's `step` expression may use the columns
 * of NODE_SUMS, and those may use the columns of APPLICATION_VALUES. A NULL result leaves the key out.
 */
#define APPLICATION_VALUES                                                                 \
    "a.node_id, j.user_id, j.user_acc, j.app_id, j.policy,"                                \
    " coalesce(NULLIF(NULLIF(j.start_mpi_time, 0), 2147483647), j.start_time) AS start_s," \
    " coalesce(NULLIF(NULLIF(j.end_mpi_time, 0), 2147483647), j.end_time) AS end_s,"       \
    " coalesce(NULLIF(s.time, 0), p.time) AS seconds,"                                     \
    " coalesce(NULLIF(s.dc_power, 0), NULLIF(p.dc_power, 0)) AS node_w,"                   \
    " coalesce(NULLIF(s.pck_power, 0), NULLIF(p.pck_power, 0)) AS package_w,"              \
    " coalesce(NULLIF(s.dram_power, 0), NULLIF(p.dram_power, 0)) AS dram_w"

/* The text of the longest application that has one. */
#define LONGEST(column)                                                                               \
    "max(lpad(greatest(end_s - start_s, 0)::text, 10, '0') || " column ") FILTER (WHERE trim(" column \
    ") <> '')"

#define NODE_SUMS                                                                                            \
    "min(start_s) AS start_s, max(end_s) AS end_s, count(*) AS applications, max(gpus) AS gpus,"             \
    " sum(node_w * seconds) AS node_j, sum(package_w * seconds) AS package_j,"                               \
    " sum(dram_w * seconds) AS dram_j, sum(gpu_w * seconds) AS gpu_j, sum(all_gflops * seconds) AS gflop,"   \
    " " LONGEST("user_id") " AS user_id, " LONGEST("user_acc") " AS user_acc,"                               \
                                                               " " LONGEST("app_id") " AS app_id, " LONGEST( \
                                                                   "policy") " AS policy"

#define ENERGY \
    "NULLIF(sum(coalesce(node_j, coalesce(package_j, 0) + coalesce(dram_j, 0) + coalesce(gpu_j, 0))), 0)"

static const struct {
    const char *key;
    enum { AS_INTEGER, AS_NUMBER, AS_TEXT } type;
    const char *step;
} keys[] = {
    {"job_id", AS_INTEGER, "job_id & 4294967295"},
    {"step_id", AS_INTEGER, "step_id & 4294967295"},
    {"user", AS_TEXT, "substr(max(user_id), 11)"},
    {"account", AS_TEXT, "substr(max(user_acc), 11)"},
    {"job_name", AS_TEXT, "substr(max(app_id), 11)"},
    {"policy", AS_TEXT, "substr(max(policy), 11)"},
    {"nodes", AS_INTEGER, "count(*)"},
    {"gpus", AS_INTEGER, "coalesce(sum(gpus), 0)"},
    {"start_time", AS_NUMBER, "min(start_s)"},
    {"end_time", AS_NUMBER, "max(end_s)"},
    {"duration_s", AS_NUMBER, "max(end_s) - min(start_s)"},
    {"energy_j", AS_NUMBER, ENERGY},
    {"energy_method", AS_TEXT, "'application records'"},
    {"energy_node_j", AS_NUMBER, "sum(node_j)"},
    {"energy_package_j", AS_NUMBER, "sum(package_j)"},
    {"energy_dram_j", AS_NUMBER, "sum(dram_j)"},
    {"energy_gpu_j", AS_NUMBER, "NULLIF(sum(gpu_j), 0)"},
    {"gflops_per_watt", AS_NUMBER, "NULLIF(sum(gflop), 0) / " ENERGY},
};

struct listing {
    struct fields means; /* the fields of signatures, and then those of GPUs */
    size_t node_means;
    struct texts mean_keys;
    step_receiver *receive;
    void *context;
};

static bool receive_step(void *context, const PGresult *row, struct error *error)
{
    const struct listing *listing = context;
    struct facts facts = {0};
    int column = 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++, column++) {
        if (cell_is_null(row, column))
            continue;
        if (keys[i].type == AS_INTEGER)
            facts_add_integer(&facts, keys[i].key, cell_integer(row, column));
        else if (keys[i].type == AS_NUMBER)
            facts_add_number(&facts, keys[i].key, cell_real(row, column));
        else
            facts_add_text(&facts, keys[i].key, cell_text(row, column));
    }
    for (size_t i = 0; i < listing->mean_keys.count; i++, column++)
        if (isfinite(cell_real(row, column)))
            facts_add_number(&facts, listing->mean_keys.items[i], cell_real(row, column));
    bool done = listing->receive(listing->context, &facts, error);
    facts_destroy(&facts);
    return done;
}

struct stages {
    struct buffer gpus, applications, nodes, steps;
};

static void add_mean(struct stages *stages, const struct field *field, size_t number, bool of_gpus)
{
    if (of_gpus) {
        buffer_format(&stages->gpus, ", sum(g.%s::float8) AS v%zu", field->column, number);
        buffer_format(&stages->applications, ", g.v%zu", number);
    } else {
        buffer_format(&stages->applications, ", s.%s::float8 AS v%zu", field->column, number);
    }
    buffer_format(
        &stages->nodes,
        ", sum(v%zu * seconds) AS sum%zu, sum(seconds%s) FILTER (WHERE v%zu IS NOT NULL) AS weight%zu",
        number, number, of_gpus ? " * gpus" : "", number, number);
    buffer_format(&stages->steps, ", sum(sum%zu) / NULLIF(sum(weight%zu), 0)", number, number);
}

static char *steps_sql(const struct database *database, struct listing *listing)
{
    static const char *const casts[] = {[AS_INTEGER] = "int8", [AS_NUMBER] = "float8", [AS_TEXT] = "text"};
    struct stages stages = {0};
    buffer_put(&stages.gpus, "");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        buffer_format(&stages.steps, "%s(%s)::%s", i > 0 ? ", " : "", keys[i].step, casts[keys[i].type]);
    for (size_t i = 0; i < listing->means.count; i++) {
        const struct metric *metric = catalogue_at(listing->means.items[i]->slot);
        if (metric->nature == NATURE_COUNT || metric->slot == SLOT_ITERATION_TIME)
            continue;
        add_mean(&stages, listing->means.items[i], i, i >= listing->node_means);
        char *key = text_format("%s_mean", metric->name);
        texts_add(&listing->mean_keys, key);
        free(key);
    }
    char *gpus =
        listing->means.count == listing->node_means
            ? text_copy("SELECT 0 AS gpus, NULL::float8 AS gpu_w, 0 AS gflops")
            : text_format("SELECT count(*) AS gpus, sum(g.gpu_power) AS gpu_w, sum(%s) AS gflops%s"
                          " FROM gpu_signatures g WHERE g.id BETWEEN s.min_gpu_sig_id AND s.max_gpu_sig_id",
                          schema_has(database, "gpu_signatures", "gpu_gflops") ? "g.gpu_gflops" : "0",
                          stages.gpus.data);
    const char *job = schema_job_column(database);
    char *sql = text_format(
        "SELECT %s FROM (SELECT job_id, step_id, " NODE_SUMS "%s"
        " FROM (SELECT a.job_id, a.step_id, " APPLICATION_VALUES ", g.gpus, g.gpu_w,"
        " s.gflops + coalesce(g.gflops, 0) AS all_gflops%s"
        " FROM jobs j JOIN applications a ON %s LEFT JOIN signatures s ON s.id = a.signature_id"
        " LEFT JOIN power_signatures p ON p.id = a.power_signature_id LEFT JOIN LATERAL (%s) g ON true"
        " WHERE (j.%s, j.step_id) IN (SELECT %s, step_id FROM jobs WHERE end_time > $1::float8"
        " GROUP BY 1, 2 HAVING max(end_time) <= $2::float8)) applications"
        " GROUP BY job_id, step_id, node_id) nodes GROUP BY job_id, step_id ORDER BY 1, 2",
        stages.steps.data, stages.nodes.data, stages.applications.data, schema_job_join(database), gpus, job,
        job);
    free(gpus);
    free(stages.gpus.data);
    free(stages.applications.data);
    free(stages.nodes.data);
    free(stages.steps.data);
    return sql;
}

bool database_steps(struct database *database, int64_t from_ms, int64_t to_ms, step_receiver *receive,
                    void *context, struct error *error)
{
    struct listing listing = {.receive = receive, .context = context};
    fields_add(&listing.means, database, "signatures");
    listing.node_means = listing.means.count;
    fields_add(&listing.means, database, "gpu_signatures");
    char *sql = steps_sql(database, &listing);
    struct phrase from = quantity_exact((double)from_ms / 1000);
    struct phrase to = quantity_exact((double)to_ms / 1000);
    struct query query = {.task = "summing up job steps",
                          .sql = sql,
                          .parameters = {from.text, to.text},
                          .receive = receive_step,
                          .context = &listing};
    bool done = query_run(database, &query, error);
    free(sql);
    texts_destroy(&listing.mean_keys);
    return done;
}

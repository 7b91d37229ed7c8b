#include "replay/source/database/schema.h"

#include <ctype.h>
#include <strings.h>

enum { MAX_KEY_COLUMNS = 10 };

/* With the columns that must be there. */
static const struct {
    const char *name;
    char alias;
    bool optional;
    const char *columns[MAX_KEY_COLUMNS];
} tables[] = {
    {"jobs",
     'j',
     false,
     {"job_id", "step_id", "user_id", "user_acc", "app_id", "policy", "start_time", "end_time",
      "start_mpi_time", "end_mpi_time"}},
    {"applications", 'a', false, {"job_id", "step_id", "node_id", "signature_id", "power_signature_id"}},
    {"loops", 'l', false, {"job_id", "step_id", "node_id", "total_iterations", "signature_id"}},
    {"signatures", 's', false, {"id", "time", "dc_power", "pck_power", "dram_power"}},
    {"power_signatures", 'p', false, {"id", "time", "dc_power", "pck_power", "dram_power"}},
    {"gpu_signatures", 'g', true, {"id", "gpu_power"}},
    {"events", 'e', true, {"id", "timestamp", "event_type", "job_id", "step_id", "value", "node_id"}},
    {"periodic_metrics", 'm', true, {"start_time", "end_time", "dc_energy", "node_id", "job_id", "step_id"}},
};

/* The names of other releases, where they differ from those of EAR 5 and 6. */
static const struct {
    unsigned release;
    const char *table, *theirs, *ours;
} other_names[] = {
    {4, "jobs", "id", "job_id"},

    {7, "jobs", "app_id", "local_id"},
    {7, "jobs", "app_name", "app_id"},
    {7, "jobs", "user_name", "user_id"},
    {7, "jobs", "earl_start_time", "start_mpi_time"},
    {7, "jobs", "earl_end_time", "end_mpi_time"},
    {7, "jobs", "num_procs", "procs"},
    {7, "jobs", "def_cpu_freq", "def_f"},
    {7, "applications", "app_id", "local_id"},
    {7, "applications", "node_name", "node_id"},
    {7, "applications", "earl_signature_id", "signature_id"},
    {7, "applications", "eard_signature_id", "power_signature_id"},
    {7, "loops", "entry", "event"},
    {7, "loops", "app_id", "local_id"},
    {7, "loops", "node_name", "node_id"},
    {7, "loops", "timestamp", "total_iterations"},
    {7, "signatures", "node_power", "dc_power"},
    {7, "signatures", "dram_bandwidth", "gbs"},
    {7, "signatures", "io_bandwidth", "io_mbs"},
    {7, "signatures", "cpu_gflops", "gflops"},
    {7, "signatures", "elapsed_time", "time"},
    {7, "signatures", "sp64_ops", "flops1"},
    {7, "signatures", "sp128_ops", "flops2"},
    {7, "signatures", "sp256_ops", "flops3"},
    {7, "signatures", "sp512_ops", "flops4"},
    {7, "signatures", "dp64_ops", "flops5"},
    {7, "signatures", "dp128_ops", "flops6"},
    {7, "signatures", "dp256_ops", "flops7"},
    {7, "signatures", "dp512_ops", "flops8"},
    {7, "signatures", "avg_cpu_freq", "avg_f"},
    {7, "signatures", "avg_imc_freq", "avg_imc_f"},
    {7, "signatures", "def_cpu_freq", "def_f"},
};

static bool has_stored(const struct database *database, const char *table, const char *name)
{
    for (size_t i = 0; i < database->columns.count; i++)
        if (strcmp(database->columns.items[i].table, table) == 0 &&
            strcmp(database->columns.items[i].stored_name, name) == 0)
            return true;
    return false;
}

static unsigned release_of(const struct database *database)
{
    return has_stored(database, "jobs", "app_name")         ? 7
           : !has_stored(database, "jobs", "job_id")        ? 4
           : has_stored(database, "signatures", "cpu_util") ? 6
                                                            : 5;
}

/* Turns our name of a column into the release's, or with `to_ours` the other way. */
static const char *translate(unsigned release, const char *table, const char *name, bool to_ours)
{
    for (size_t i = 0; i < COUNT_OF(other_names); i++)
        if (other_names[i].release == release && strcmp(other_names[i].table, table) == 0 &&
            strcmp(to_ours ? other_names[i].theirs : other_names[i].ours, name) == 0)
            return to_ours ? other_names[i].ours : other_names[i].theirs;
    return name;
}

static bool require(const struct database *database, const char *table, const char *column,
                    struct error *error)
{
    if (!database_column(database, table, NULL))
        return error_set(error, "%s, %s, has no table '%s' that this login may read; is it EAR's database?",
                         database_server(database), database->description, table);
    return database_column(database, table, column) ||
           error_set(error,
                     "%s, %s, has no column '%s.%s' that this login may read; "
                     "the schemas of EAR 4.3 to 7 are supported",
                     database_server(database), database->description, table,
                     translate(release_of(database), table, column, false));
}

static bool check_columns(const struct database *database, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (tables[i].optional && !database_column(database, tables[i].name, NULL))
            continue;
        for (size_t k = 0; k < MAX_KEY_COLUMNS && tables[i].columns[k]; k++)
            if (!require(database, tables[i].name, tables[i].columns[k], error))
                return false;
    }
    /* Without these, a job's GPUs or applications would be left out unnoticed. */
    if (database_column(database, "signatures", "min_gpu_sig_id") &&
        !(require(database, "gpu_signatures", "id", error) &&
          require(database, "signatures", "max_gpu_sig_id", error)))
        return false;
    return release_of(database) == 4 || (require(database, "jobs", "local_id", error) &&
                                         require(database, "applications", "local_id", error));
}

void schema_describe(const struct database *database, struct buffer *text)
{
    static const struct {
        const char *table, *column, *without;
    } options[] = {{"signatures", "instructions", "no counters"},
                   {"signatures", "min_gpu_sig_id", "no GPUs"},
                   {"events", NULL, "no events"},
                   {"periodic_metrics", NULL, "no periodic metrics"}};
    unsigned release = release_of(database);
    buffer_format(text, "EAR %u%s schema", release, release == 4 ? ".3" : "");
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (!database_column(database, options[i].table, options[i].column))
            buffer_format(text, ", %s", options[i].without);
    if (!database_column(database, "loops", "job_id")->indexed)
        buffer_put(text, ", loops has no index on job_id");
}

/* MariaDB's tables have capitals, which must be kept. Its columns are found in any letter case. */
static bool receive_column(void *context, const struct sql_cell *row, struct error *error)
{
    (void)error;
    struct database *database = context;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (strcasecmp(cell_text(row[0]), tables[i].name) != 0)
            continue;
        char *name = text_copy(cell_text(row[1]));
        for (char *letter = name; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        *ARRAY_PUSH(&database->columns) =
            (struct database_column){.table = tables[i].name,
                                     .alias = tables[i].alias,
                                     .stored_table = text_copy(cell_text(row[0])),
                                     .stored_name = name,
                                     .indexed = cell_integer(row[2]) > 0};
    }
    return true;
}

bool schema_probe(struct database *database, struct error *error)
{
    struct query query = {database, .task = "reading the schema"};
    query_put(&query, "%s", database->login->driver->columns_sql);
    if (!query_run(&query, receive_column, database, error))
        return false;
    unsigned release = release_of(database);
    for (size_t i = 0; i < database->columns.count; i++) {
        struct database_column *column = &database->columns.items[i];
        column->name = translate(release, column->table, column->stored_name, true);
    }
    return check_columns(database, error);
}

void schema_clear(struct database *database)
{
    for (size_t i = 0; i < database->columns.count; i++) {
        free(database->columns.items[i].stored_table);
        free(database->columns.items[i].stored_name);
    }
    database->columns.count = 0;
}

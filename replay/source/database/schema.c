#include "replay/source/database/schema.h"

#include <math.h>
#include <string.h>

static const struct table_column all_fields[] = {
    {"signatures", "avg_f", SLOT_AVG_CPUFREQ, FIELD_PLAIN},
    {"signatures", "avg_imc_f", SLOT_AVG_IMCFREQ, FIELD_PLAIN},
    {"signatures", "def_f", SLOT_DEF_FREQ, FIELD_PLAIN},
    {"signatures", "time", SLOT_ITERATION_TIME, FIELD_PLAIN},
    {"signatures", "cpi", SLOT_CPI, FIELD_PLAIN},
    {"signatures", "tpi", SLOT_TPI, FIELD_PLAIN},
    {"signatures", "gbs", SLOT_GBS, FIELD_PLAIN},
    {"signatures", "io_mbs", SLOT_IO_MBS, FIELD_PLAIN},
    {"signatures", "perc_mpi", SLOT_PERC_MPI, FIELD_PLAIN},
    {"signatures", "dc_power", SLOT_DC_POWER, FIELD_PLAIN},
    {"signatures", "dram_power", SLOT_DRAM_POWER, FIELD_PLAIN},
    {"signatures", "pck_power", SLOT_PCK_POWER, FIELD_PLAIN},
    {"signatures", "cycles", SLOT_CYCLES, FIELD_PLAIN},
    {"signatures", "instructions", SLOT_INSTRUCTIONS, FIELD_PLAIN},
    {"signatures", "gflops", SLOT_GFLOPS, FIELD_PLAIN},
    {"signatures", "cpu_util", SLOT_CPU_UTIL, FIELD_PLAIN},
    {"signatures", "l1_misses", SLOT_L1_MISSES, FIELD_PLAIN},
    {"signatures", "l2_misses", SLOT_L2_MISSES, FIELD_PLAIN},
    {"signatures", "l3_misses", SLOT_L3_MISSES, FIELD_PLAIN},
    {"signatures", "flops1", SLOT_SPOPS_SINGLE, FIELD_PLAIN},
    {"signatures", "flops2", SLOT_SPOPS_128, FIELD_PLAIN},
    {"signatures", "flops3", SLOT_SPOPS_256, FIELD_PLAIN},
    {"signatures", "flops4", SLOT_SPOPS_512, FIELD_PLAIN},
    {"signatures", "flops5", SLOT_DPOPS_SINGLE, FIELD_PLAIN},
    {"signatures", "flops6", SLOT_DPOPS_128, FIELD_PLAIN},
    {"signatures", "flops7", SLOT_DPOPS_256, FIELD_PLAIN},
    {"signatures", "flops8", SLOT_DPOPS_512, FIELD_PLAIN},
    {"signatures", "edp", SLOT_EDP, FIELD_PLAIN},

    {"gpu_signatures", "gpu_power", SLOT_GPU_POWER, FIELD_PLAIN},
    {"gpu_signatures", "gpu_freq", SLOT_GPU_FREQ, FIELD_PLAIN},
    {"gpu_signatures", "gpu_mem_freq", SLOT_GPU_MEMFREQ, FIELD_PLAIN},
    {"gpu_signatures", "gpu_util", SLOT_GPU_UTIL, FIELD_PLAIN},
    {"gpu_signatures", "gpu_mem_util", SLOT_GPU_MEMUTIL, FIELD_PLAIN},
    {"gpu_signatures", "gpu_gflops", SLOT_GPU_GFLOPS, FIELD_PLAIN},

    {"loops", "event", SLOT_LOOP_ID, FIELD_UNSIGNED},
    {"loops", "level", SLOT_LOOP_LEVEL, FIELD_UNSIGNED},
    {"loops", "size", SLOT_LOOP_SIZE, FIELD_UNSIGNED},

    {"jobs", "user_id", SLOT_USER, FIELD_PLAIN},
    {"jobs", "user_group", SLOT_GROUP, FIELD_PLAIN},
    {"jobs", "user_acc", SLOT_ACCOUNT, FIELD_PLAIN},
    {"jobs", "app_id", SLOT_JOB_NAME, FIELD_PLAIN},
    {"jobs", "e_tag", SLOT_ENERGY_TAG, FIELD_PLAIN},
    {"jobs", "policy", SLOT_POLICY, FIELD_PLAIN},
    {"jobs", "start_time", SLOT_JOB_START, FIELD_PLAIN},
    {"jobs", "end_time", SLOT_JOB_END, FIELD_PLAIN},
    {"jobs", "start_mpi_time", SLOT_EARL_START, FIELD_PLAIN},
    {"jobs", "end_mpi_time", SLOT_EARL_END, FIELD_PLAIN},
    {"jobs", "threshold", SLOT_POLICY_THRESHOLD, FIELD_PLAIN},
    {"jobs", "procs", SLOT_PROCESSES, FIELD_PLAIN},
    {"jobs", "job_type", SLOT_JOB_TYPE, FIELD_PLAIN},
    {"jobs", "def_f", SLOT_JOB_DEF_FREQ, FIELD_PLAIN},

    {"power_signatures", "dc_power", SLOT_DAEMON_DC_POWER, FIELD_PLAIN},
    {"power_signatures", "dram_power", SLOT_DAEMON_DRAM_POWER, FIELD_PLAIN},
    {"power_signatures", "pck_power", SLOT_DAEMON_PCK_POWER, FIELD_PLAIN},
    {"power_signatures", "max_dc_power", SLOT_DAEMON_MAX_DC_POWER, FIELD_PLAIN},
    {"power_signatures", "min_dc_power", SLOT_DAEMON_MIN_DC_POWER, FIELD_PLAIN},
    {"power_signatures", "time", SLOT_DAEMON_TIME, FIELD_PLAIN},
    {"power_signatures", "avg_f", SLOT_DAEMON_AVG_CPUFREQ, FIELD_NONZERO},
    {"power_signatures", "def_f", SLOT_DAEMON_DEF_FREQ, FIELD_NONZERO},
    {"power_signatures", "edp", SLOT_DAEMON_EDP, FIELD_PLAIN},
};
_Static_assert(COUNT_OF(all_fields) <= FIELDS_MAX, "a query may select all fields");

enum { MAX_KEY_COLUMNS = 9 };

/* The columns that the queries name outright. */
static const struct {
    const char *name;
    bool optional;
    const char *columns[MAX_KEY_COLUMNS];
} tables[] = {
    {"jobs",
     false,
     {"step_id", "user_id", "user_acc", "app_id", "policy", "start_time", "end_time", "start_mpi_time",
      "end_mpi_time"}},
    {"applications", false, {"job_id", "step_id", "node_id", "signature_id", "power_signature_id"}},
    {"loops", false, {"job_id", "step_id", "node_id", "total_iterations", "signature_id"}},
    {"signatures", false, {"id", "time", "dc_power", "pck_power", "dram_power"}},
    {"power_signatures", false, {"id", "time", "dc_power", "pck_power", "dram_power"}},
    {"gpu_signatures", true, {"id", "gpu_power"}},
    {"events", true, {"id", "timestamp", "event_type", "job_id", "step_id", "value", "node_id"}},
    {"periodic_metrics", true, {"start_time", "end_time", "dc_energy", "node_id", "job_id", "step_id"}},
};

bool schema_has(const struct database *database, const char *table, const char *column)
{
    size_t length = strlen(table);
    for (size_t i = 0; i < database->columns.count; i++) {
        const char *name = database->columns.items[i];
        if (strncmp(name, table, length) == 0 && name[length] == '.' &&
            (!column || strcmp(name + length + 1, column) == 0))
            return true;
    }
    return false;
}

static bool is_release_4(const struct database *database)
{
    return !schema_has(database, "jobs", "job_id");
}

const char *schema_job_column(const struct database *database)
{
    return is_release_4(database) ? "id" : "job_id";
}

const char *schema_job_join(const struct database *database)
{
    return is_release_4(database)
               ? "j.id = a.job_id AND j.step_id = a.step_id"
               : "j.job_id = a.job_id AND j.step_id = a.step_id AND j.local_id = a.local_id";
}

static bool require(const struct database *database, const char *table, const char *column,
                    struct error *error)
{
    if (!schema_has(database, table, NULL))
        return error_set(error,
                         "PostgreSQL, %s, has no table '%s' that this login may read; is it EAR's database?",
                         database->description, table);
    return schema_has(database, table, column) ||
           error_set(error,
                     "PostgreSQL, %s, has no column '%s.%s' that this login may read; "
                     "the schemas of EAR 4.3 to 6.3 are supported",
                     database->description, table, column);
}

static bool check_columns(const struct database *database, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (tables[i].optional && !schema_has(database, tables[i].name, NULL))
            continue;
        for (size_t k = 0; k < MAX_KEY_COLUMNS && tables[i].columns[k]; k++)
            if (!require(database, tables[i].name, tables[i].columns[k], error))
                return false;
    }
    /* Without this table a job's GPUs would be left out unnoticed. */
    if (schema_has(database, "signatures", "min_gpu_sig_id") &&
        !require(database, "gpu_signatures", "id", error))
        return false;
    return require(database, "jobs", is_release_4(database) ? "id" : "local_id", error);
}

static char *describe(const struct database *database)
{
    static const struct {
        const char *table, *column, *without;
    } options[] = {{"signatures", "instructions", "no counters"},
                   {"signatures", "min_gpu_sig_id", "no GPUs"},
                   {"events", NULL, "no events"},
                   {"periodic_metrics", NULL, "no periodic metrics"}};
    struct buffer text = {0};
    buffer_format(&text, "EAR %s schema",
                  is_release_4(database)                           ? "4.3"
                  : schema_has(database, "signatures", "cpu_util") ? "6"
                                                                   : "5");
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (!schema_has(database, options[i].table, options[i].column))
            buffer_format(&text, ", %s", options[i].without);
    buffer_put(&text, database->loops_indexed ? "" : ", loops has no index on job_id");
    return buffer_take(&text);
}

static bool receive_column(void *context, const PGresult *row, struct error *error)
{
    (void)error;
    struct database *database = context;
    texts_add(&database->columns, cell_text(row, 0));
    database->loops_indexed |= strcmp(cell_text(row, 0), "loops.job_id") == 0 && cell_integer(row, 1) > 0;
    return true;
}

bool schema_probe(struct database *database, struct error *error)
{
    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        parameter_add_text(&names, tables[i].name, strlen(tables[i].name));
    struct query query = {
        .task = "reading the schema",
        .sql = "SELECT (c.relname || '.' || a.attname)::text,"
               " (SELECT count(*) FROM pg_index i WHERE i.indrelid = c.oid AND i.indkey[0] = a.attnum)"
               " FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid"
               " WHERE c.relname = ANY($1::name[]) AND pg_table_is_visible(c.oid) AND a.attnum > 0"
               " AND NOT a.attisdropped AND has_column_privilege(c.oid, a.attnum, 'SELECT')",
        .parameters = {parameter_array(&names)},
        .receive = receive_column,
        .context = database};
    bool done = query_run(database, &query, error) && check_columns(database, error);
    database->schema_description = describe(database);
    free(names.data);
    return done;
}

void fields_add(struct fields *fields, const struct database *database, const char *table)
{
    if (strcmp(table, "gpu_signatures") == 0 && !schema_has(database, "signatures", "min_gpu_sig_id"))
        return;
    for (size_t i = 0; i < COUNT_OF(all_fields); i++)
        if (strcmp(all_fields[i].table, table) == 0 && schema_has(database, table, all_fields[i].column))
            fields->items[fields->count++] = &all_fields[i];
}

/* Appends a field's value as SQL. A table goes by its first letter: `signatures s`. */
static void field_write(const struct table_column *field, struct buffer *sql)
{
    static const char *const around[][2] = {[FIELD_PLAIN] = {"", ""},
                                            [FIELD_NONZERO] = {"NULLIF(", ", 0)"},
                                            [FIELD_UNSIGNED] = {"(", " & 4294967295)"}};
    buffer_format(sql, "%s%c.%s%s", around[field->form][0], field->table[0], field->column,
                  around[field->form][1]);
}

void fields_select(const struct fields *fields, struct buffer *sql)
{
    static const char *const casts[] = {[TYPE_REAL] = "::float8",
                                        [TYPE_NATURAL] = "::int8",
                                        [TYPE_INTEGER] = "::int8",
                                        [TYPE_TEXT] = "::text"};
    for (size_t i = 0; i < fields->count; i++) {
        buffer_put(sql, ", ");
        field_write(fields->items[i], sql);
        buffer_put(sql, casts[catalogue_at(fields->items[i]->slot)->type]);
    }
}

void fields_read(const struct fields *fields, const PGresult *row, int first, struct record *record)
{
    for (size_t i = 0; i < fields->count; i++) {
        int column = first + (int)i;
        unsigned slot = fields->items[i]->slot;
        if (cell_is_null(row, column))
            continue;
        /* A number of any type arrives as the 64 bits that its slot holds. */
        record_set(record, slot,
                   catalogue_at(slot)->type == TYPE_TEXT
                       ? (union value){.text = cell_text(row, column)}
                       : (union value){.integer = cell_integer(row, column)});
    }
}

void fields_select_gpus(const struct fields *fields, struct buffer *sql)
{
    if (fields->count == 0) {
        buffer_put(sql, ", NULL::float8[]");
        return;
    }
    /* Ids may step by more than one, so a GPU's number is its rank. */
    buffer_put(sql, ", CASE WHEN s.min_gpu_sig_id IS NOT NULL THEN ARRAY(SELECT ARRAY[");
    for (size_t i = 0; i < fields->count; i++) {
        buffer_put(sql, i > 0 ? ", " : "");
        field_write(fields->items[i], sql);
    }
    buffer_put(sql, "]::float8[] FROM gpu_signatures g"
                    " WHERE g.id BETWEEN s.min_gpu_sig_id AND s.max_gpu_sig_id ORDER BY g.id) END");
}

void fields_read_gpus(const struct fields *fields, const PGresult *row, int column, struct record *record)
{
    double values[(WIDTH_GPU + 1) * FIELDS_MAX];
    size_t count = cell_reals(row, column, values, (WIDTH_GPU + 1) * fields->count);
    /* One more is enough for device_limit.h to refuse the job. */
    if (count > WIDTH_GPU * fields->count) {
        record_set_number(record, SLOT_GPU_COUNT, WIDTH_GPU + 1);
        count = WIDTH_GPU * fields->count;
    }
    for (size_t at = 0, gpu = 0; at < count; gpu++)
        for (size_t i = 0; i < fields->count && at < count; i++, at++)
            if (!isnan(values[at]))
                record_set_number(record, fields->items[i]->slot + (unsigned)gpu, values[at]);
}

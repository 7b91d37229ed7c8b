#include "replay/output/export/table.h"
#include "replay/command/commands.h"
#include "replay/command/measures.h"

#include <inttypes.h>

/* A metric of devices gets a column for each that the jobs have, or for the first. */
static void add_measure(struct sample_table *table, const struct measure *measure, const struct view *view)
{
    bool of_all_gpus = measure->combination != GPUS_APART;
    unsigned devices = 0;
    for (size_t i = 0; i < view->job_count && (of_all_gpus || measure_device_name(measure)); i++)
        devices |= slotset_devices(&view->jobs[i].group.nonzero, of_all_gpus ? SCOPE_GPU : measure->scope);
    for (unsigned i = 0; i < (of_all_gpus ? WIDTH_GPU : measure->count); i++)
        if (devices ? devices >> (of_all_gpus ? i : measure->devices[i]) & 1 : i == 0)
            table_add_slot(table, (uint16_t)(of_all_gpus ? measure->slots[0] + i : measure->slots[i]));
}

static bool choose_columns(const struct session *session, const struct view *view, struct sample_table *table,
                           struct error *error)
{
    if (session->options->metrics.count == 0) {
        table_add_present_slots(table, view);
        return true;
    }
    struct measures measures = {0};
    bool done = view->job_count == 0 || measures_choose(session, view->jobs, &measures, error);
    for (size_t i = 0; done && i < measures.count; i++) {
        add_measure(table, &measures.items[i], view);
        if (measures.items[i].count == 0)
            done = error_set(error, "the records have no column for %s", measures.items[i].name);
    }
    free(measures.items);
    return done;
}

static char *choose_path(const char *output, const struct view *view)
{
    char *name = view->job_count == 1 ? text_format("earviz-%" PRIu64 "_table.csv", view->jobs->id)
                                      : text_copy("earviz_table.csv");
    char *path = output ? destination_file(output, name) : text_copy("-");
    free(name);
    return path;
}

/* pandas goes by a file's ending. */
static bool check_output(const char *output, struct error *error)
{
    static const char *const packed[] = {".gz", ".zst", ".xlsx", ".parquet"};
    for (size_t i = 0; i < COUNT_OF(packed) && output && !destination_is_directory(output); i++)
        if (text_ends_with(output, packed[i]))
            return error_usage(error, "-o %s: a table is .csv, as plain text", output);
    return true;
}

bool command_table(struct session *session, struct error *error)
{
    if (!check_output(session->options->output, error))
        return false;
    const struct view *view = session_load(session, &session->options->selection, error);
    if (!view)
        return false;
    struct sample_table table = {.extras = view->job_count > 0 ? view->jobs->extras : NULL,
                                 .every_ms = session->options->every_ms};
    struct regions *regions = memory_zeroed(view->job_count, sizeof *regions);
    bool done = choose_columns(session, view, &table, error);
    for (size_t i = 0; done && i < view->job_count; i++) {
        done = session_load_regions(&regions[i], session, &view->jobs[i], error);
        table.with_regions |= regions[i].spans.count > 0 || session->options->marks;
    }
    char *path = choose_path(session->options->output, view);
    done = done && (table.stream = staging_open(session->staging, path, error));
    if (done)
        table_write_header(&table);
    for (size_t i = 0; i < view->job_count; i++) {
        if (done)
            table_write_job(&table, &view->jobs[i], &regions[i], measures_pass_settings(session));
        regions_destroy(&regions[i]);
    }
    done = done && staging_close(session->staging, table.stream, error);
    free(path);
    free(regions);
    free(table.slots.items);
    return done;
}

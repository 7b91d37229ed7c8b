#include "replay/model/selection_error.h"

#include "replay/base/hostlist.h"

#include <inttypes.h>

static void list_all_nodes(struct lane *const *lanes, size_t count, struct buffer *text)
{
    const char **names = memory_zeroed(count, sizeof(char *));
    for (size_t i = 0; i < count; i++)
        names[i] = lanes[i]->key.node;
    char *list = hostlist_brief(names, text_sort_distinct(names, count));
    buffer_put(text, list);
    free(list);
    free(names);
}

static void list_apps(struct lane *const *lanes, size_t count, struct buffer *text)
{
    uint64_t listed[12];
    size_t listed_count = 0;
    for (size_t i = 0; i < count && listed_count < COUNT_OF(listed); i++) {
        size_t at = 0;
        while (at < listed_count && listed[at] != lanes[i]->key.app)
            at++;
        if (at == listed_count && lane_has_measurements(lanes[i])) {
            listed[listed_count++] = lanes[i]->key.app;
            buffer_format(text, "%s%" PRIu64, at > 0 ? ", " : "", lanes[i]->key.app);
        }
    }
}

/* Slurm gives an array's id to the task that starts last, so the others may be there without it. */
static void suggest_array(const struct dataset *dataset, const struct selection *selection,
                          struct buffer *text)
{
    enum { USUAL_MOST_TASKS = 1000 };
    const struct job_spec *spec = selection->jobs.items;
    if (selection->jobs.count != 1 || spec->has_task || spec->further > 0 || dataset_job(dataset, spec->job))
        return;
    bool has_later_ids = false;
    for (size_t i = 0; i < dataset->passed.count; i++)
        has_later_ids |= dataset->passed.items[i].job - spec->job <= USUAL_MOST_TASKS;
    if (has_later_ids)
        buffer_format(text, "\nif %" PRIu64 " is a job array, -j '%" PRIu64 "_*' takes its tasks", spec->job,
                      spec->job);
}

void selection_error_explain(const struct selection_counts *counts, const struct dataset *dataset,
                             const struct selection *selection, struct error *error)
{
    struct buffer text = {0};
    if (counts->of_app > 0 && selection->window_is_period) {
        buffer_put(&text, "no job ran between --start-time and --end-time");
    } else if (counts->of_app > 0) {
        buffer_format(&text, "no records between --from and --to; the job ran for %s from %s",
                      quantity_duration(counts->end_ms - counts->start_ms).text,
                      quantity_date(counts->start_ms).text);
    } else if (counts->of_node > 0 && selection->has_app) {
        buffer_format(&text, "no records of application %" PRIu64 "; found application ids ", selection->app);
        list_apps(dataset->lanes.items, dataset->lanes.count, &text);
    } else if (counts->of_step > 0 && counts->of_node == 0) {
        buffer_put(&text, "no records of the nodes in --nodes; found ");
        list_all_nodes(dataset->lanes.items, dataset->lanes.count, &text);
    } else {
        buffer_put(&text, "no records");
        for (size_t i = 0; i < MIN_OF(selection->jobs.count, (size_t)20); i++)
            buffer_format(&text, "%s %s", i > 0 ? "," : " of job",
                          job_spec_name(&selection->jobs.items[i]).text);
        if (selection->has_step)
            buffer_format(&text, "%s step %s", selection->jobs.count ? "," : " of",
                          step_name(selection->step).text);
        if (dataset->lanes.count + dataset->passed.count > 0)
            buffer_put(&text, "; found ");
        dataset_list_jobs(dataset, &text);
        suggest_array(dataset, selection, &text);
    }
    error_format(error, "%s", text.data);
    free(text.data);
}

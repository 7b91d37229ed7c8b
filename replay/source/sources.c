#include "replay/source/sources.h"

#include "replay/source/csv.h"
#include "replay/source/timeline.h"

/* Whether the dataset has every job that was asked for, or any job if none was. */
static bool is_served(const struct dataset *dataset)
{
    const struct selection *selection = dataset->selection;
    for (size_t i = 0; i < selection->jobs.count; i++)
        if (!dataset_has(dataset, &selection->jobs.items[i]))
            return false;
    return dataset->lanes.count > 0;
}

static bool load_inputs(struct inputs *inputs, struct dataset *dataset, struct error *error)
{
    struct timeline_source *timelines = timeline_source_create(dataset, false);
    bool done = timeline_source_read(timelines, &inputs->timelines, error);
    timeline_source_destroy(timelines);
    done = done && csv_load(dataset, inputs->others.items, inputs->others.count, ORIGIN_CSV, error);
    inputs_clear(inputs);
    return done;
}

static bool load_files(const struct texts *paths, struct dataset *dataset, struct error *error)
{
    struct inputs inputs = {0};
    bool done = true;
    for (size_t i = 0; i < paths->count && done; i++)
        done = inputs_add_path(&inputs, paths->items[i], dataset->reporter, error);
    if (paths->count == 0)
        inputs_add_recorded(&inputs, dataset->reporter);
    done = done && load_inputs(&inputs, dataset, error);
    if (done && paths->count == 0 && !is_served(dataset)) {
        inputs_add_working_directory(&inputs, dataset->reporter);
        done = load_inputs(&inputs, dataset, error);
    }
    inputs_destroy(&inputs);
    return done;
}

bool sources_load(const struct source_request *request, struct dataset *dataset, struct buffer *advice,
                  struct error *error)
{
    (void)advice;
    return load_files(request->paths, dataset, error);
}

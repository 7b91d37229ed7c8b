#include "replay/source/timeline/named_files.h"

#include "common/block_reader.h"
#include "common/timeline_name.h"
#include "replay/base/os/file.h"

/* So few cost little to read. Of more, a sample shows whether their names are true, and what jobs there are.
 */
enum { MOST_READ_WHOLE = 1000, SAMPLE_FILES = 16, FIRST_BLOCK_MAX_BYTES = 4096 };

bool named_files_add(struct named_files *named, const char *directory, const char *name)
{
    uint64_t job;
    if (!timeline_named_job(name, &job))
        return false;
    *ARRAY_PUSH(&named->files) = (struct named_file){
        .job = job, .path_at = named->paths.size, .is_timeline = text_ends_with(name, TIMELINE_SUFFIX)};
    buffer_put(&named->paths, directory);
    buffer_append(&named->paths, name, strlen(name) + 1);
    named->left++;
    return true;
}

static void take(struct named_files *named, struct named_file *file, struct texts *paths)
{
    if (file->is_taken)
        return;
    file->is_taken = true;
    named->left--;
    texts_add(paths, named->paths.data + file->path_at);
}

static bool is_selected(const struct selection *selection, const struct dataset_job *job)
{
    bool selected = selection->jobs.count == 0;
    for (size_t i = 0; i < selection->jobs.count && !selected; i++)
        selected = dataset_job_matches(job, &selection->jobs.items[i]);
    return selected && selection_may_want_job(selection, job->id);
}

/* Reads the job's place in an array from the context that starts a node's file. False if none does. */
static bool read_array_task(const char *path, struct dataset_job *job)
{
    uint8_t bytes[FIRST_BLOCK_MAX_BYTES + BLOCK_SLACK_BYTES] = {0};
    ssize_t size = file_read_start(path, bytes, FIRST_BLOCK_MAX_BYTES);
    struct block_header header;
    struct record context;
    if (size <= 0 || block_parse_header(bytes, (size_t)size, &header) != BLOCK_OK ||
        header.label.kind != RECORD_CONTEXT || header.size > (size_t)size ||
        !block_read_single(bytes, &header, NULL, &context))
        return false;
    job->in_array = record_has(&context, SLOT_ARRAY_JOB) && record_has(&context, SLOT_ARRAY_TASK);
    if (job->in_array) {
        job->array_job = context.values[SLOT_ARRAY_JOB].natural;
        job->array_task = context.values[SLOT_ARRAY_TASK].natural;
    }
    return true;
}

/* A scheduler numbers an array's tasks from the array's id up, unless the ids wrap around. */
static int compare_from_array(const void *a, const void *b, void *array_job)
{
    uint64_t first = *(const uint64_t *)array_job;
    return COMPARE(((const struct named_file *)a)->job - first, ((const struct named_file *)b)->job - first);
}

/* Takes the files of one job id if it is a selected task, or if a node's file of it does not say. */
static bool take_if_task(struct named_files *named, struct named_file *files, size_t count,
                         const struct selection *selection, struct texts *paths)
{
    bool is_task = false;
    bool is_unknown = false;
    for (size_t i = 0; i < count && !is_task; i++) {
        const char *path = named->paths.data + files[i].path_at;
        struct dataset_job job = {.id = files[i].job};
        if (!files[i].is_timeline || timeline_is_tail(path) || timeline_is_of_daemon(path))
            continue;
        is_unknown |= !read_array_task(path, &job);
        is_task = job.in_array && is_selected(selection, &job);
    }
    for (size_t i = 0; i < count && (is_task || is_unknown); i++)
        take(named, &files[i], paths);
    return is_task;
}

static void take_tasks(struct named_files *named, struct named_file *files, size_t count,
                       const struct selection *selection, struct texts *paths)
{
    uint64_t array_job = UINT64_MAX;
    size_t awaited = 0;
    for (size_t i = 0; i < selection->jobs.count; i++) {
        const struct job_spec *spec = &selection->jobs.items[i];
        if (spec->has_task) {
            array_job = MIN_OF(array_job, spec->job);
            awaited += 1 + MIN_OF(spec->further, count);
        }
    }
    if (awaited > 0)
        qsort_r(files, count, sizeof *files, compare_from_array, &array_job);
    for (size_t first = 0, end; first < count && awaited > 0; first = end) {
        for (end = first + 1; end < count && files[end].job == files[first].job;)
            end++;
        /* A job that is selected by its id is not one of the awaited tasks. */
        struct dataset_job by_id = {.id = files[first].job};
        if (selection_may_want_job(selection, by_id.id) && !is_selected(selection, &by_id))
            awaited -= take_if_task(named, files + first, end - first, selection, paths);
    }
}

void named_files_take_selected(struct named_files *named, const struct selection *selection,
                               struct texts *paths)
{
    size_t count = named->files.count - named->considered;
    if (count == 0)
        return;
    struct named_file *files = named->files.items + named->considered;
    named->considered = named->files.count;
    for (size_t i = 0; i < count; i++)
        if (count <= MOST_READ_WHOLE || is_selected(selection, &(struct dataset_job){.id = files[i].job}))
            take(named, &files[i], paths);
    if (count <= MOST_READ_WHOLE)
        return;
    /* Only of jobs that are not loaded: a part of one would seem to lack records. */
    for (size_t i = 0; i < count; i += count / SAMPLE_FILES + 1)
        if (!selection_may_want_job(selection, files[i].job))
            take(named, &files[i], paths);
    take_tasks(named, files, count, selection, paths);
}

void named_files_take_rest(struct named_files *named, struct texts *paths)
{
    for (size_t i = 0; i < named->files.count; i++)
        take(named, &named->files.items[i], paths);
}

void named_files_destroy(struct named_files *named)
{
    free(named->files.items);
    free(named->paths.data);
    *named = (struct named_files){0};
}

#include "replay/source/csv/csv.h"

#include "replay/base/os/file.h"
#include "replay/model/view.h"
#include "replay/source/csv/csv_file.h"

#include <sys/stat.h>

/* Whether a file's name is like those that EAR and users give to loops and applications. */
static bool is_named_as_ear(const char *path)
{
    static const char *const endings[] = {"loops.csv", "_apps.csv", ".time.csv"};
    const char *name = file_base_name(path);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const char *found = strcasestr(name, endings[i]);
        const char *rest = found ? found + strlen(endings[i]) : NULL;
        if (rest && (*rest == '\0' || strstr(".gz.zst.xz.bz2", rest)))
            return true;
    }
    return strncmp(name, "dcgmi", strlen("dcgmi")) == 0 && text_ends_with(name, ".csv");
}

static bool load_file(struct csv_reader *reader, const struct input *file, struct csv_damage *damage,
                      struct reporter *reporter, struct error *error)
{
    struct error why = {0};
    enum csv_row_result verdict = csv_reader_read(reader, file->path, &why);
    if (verdict == CSV_FAILED || (file->named && verdict >= CSV_FOREIGN))
        return error_set(error, "%s", why.text);
    if (verdict == CSV_READ)
        csv_damage_report(damage, file->path, reporter);
    else if (verdict == CSV_EMPTY && file->named)
        reporter_say(reporter, REPORT_WARNING, "%s is empty", file->path);
    else if (verdict == CSV_UNUSABLE || (verdict == CSV_FOREIGN && is_named_as_ear(file->path)))
        reporter_say(reporter, REPORT_DAMAGE, "%s; skipped the file", why.text);
    return true;
}

struct file_list {
    struct dataset *dataset;
    const struct input *files;
    size_t count;
};

/* A pipe can be read only once. */
static void read_again(struct csv_reader *reader, const struct input *file)
{
    struct stat status;
    struct error unused;
    if (stat(file->path, &status) == 0 && S_ISREG(status.st_mode))
        csv_reader_read(reader, file->path, &unused);
}

/* Reads the keys of all rows ahead, which takes far less memory than making their lanes. */
static bool lanes_will_fit(void *context, struct error *error)
{
    const struct file_list *list = context;
    struct hash_table counted = {0};
    struct csv_sink sink = {.dataset = list->dataset, .counted = &counted};
    struct csv_damage damage = {0};
    struct csv_reader *reader = csv_reader_create(&sink, &damage);
    bool fits = true;
    for (size_t i = 0; i < list->count && fits; i++) {
        read_again(reader, &list->files[i]);
        fits = dataset_check_lane_count(list->dataset->lanes.count + counted.count, error);
    }
    csv_reader_destroy(reader);
    hash_table_destroy(&counted, NULL);
    return fits;
}

/* Reads the files again for the jobs that were passed over on the dataset's nodes, which take part of them.
 */
static void find_neighbours(struct dataset *dataset, const struct input *const *files, size_t count)
{
    static const struct selection everything;
    struct dataset *others = dataset_create(&everything, dataset->rule, NULL);
    struct csv_sink sink = {.dataset = others, .origin = ORIGIN_CSV, .beside = dataset};
    struct csv_damage damage = {0};
    struct csv_reader *reader = csv_reader_create(&sink, &damage);
    for (size_t i = 0; i < count; i++)
        read_again(reader, sink.file = files[i]);
    csv_reader_destroy(reader);
    struct view view;
    struct error unused = {0};
    if (csv_sink_close(&sink, true, &unused) && view_open(&view, others, &everything, &unused)) {
        for (const struct job *job = view.jobs; job < view.jobs + view.job_count; job++)
            for (size_t node = 0; node < job->group.node_count; node++)
                job_list_tenancies(job, node, &dataset->neighbour_names, &dataset->passed_neighbours);
        view_close(&view);
    }
    dataset_destroy(others);
}

bool csv_load(struct dataset *dataset, const struct input *files, size_t count, enum origin origin,
              struct error *error)
{
    if (count == 0)
        return true;
    struct file_list list = {dataset, files, count};
    struct csv_sink sink = {
        .dataset = dataset, .origin = origin, .will_fit = lanes_will_fit, .context = &list};
    struct csv_damage damage = {0};
    struct csv_reader *reader = csv_reader_create(&sink, &damage);
    ARRAY(const struct input *) with_others = {0};
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        reporter_progress(dataset->reporter, "reading CSV files", i, count);
        sink.file = &files[i];
        done = load_file(reader, &files[i], &damage, dataset->reporter, error);
        dataset_flush(dataset);
        if (sink.passed_application)
            *ARRAY_PUSH(&with_others) = &files[i];
        sink.passed_application = false;
    }
    reporter_progress(dataset->reporter, "reading CSV files", count, count);
    csv_damage_report_rest(&damage, dataset->reporter);
    csv_reader_destroy(reader);
    done = csv_sink_close(&sink, done, error);
    /* A shard is on most nodes, and would have to hold all the jobs. */
    if (done && with_others.count > 0 && dataset->lanes.count > 0 && dataset->selection->shard_count == 0)
        find_neighbours(dataset, with_others.items, with_others.count);
    free(with_others.items);
    return done;
}

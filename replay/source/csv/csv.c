#include "replay/source/csv/csv.h"

#include "replay/base/os/file.h"
#include "replay/source/csv/csv_file.h"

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

bool csv_load(struct dataset *dataset, const struct input *files, size_t count, enum origin origin,
              struct error *error)
{
    if (count == 0)
        return true;
    struct csv_sink sink = {.dataset = dataset, .origin = origin};
    struct csv_damage damage = {0};
    struct csv_reader *reader = csv_reader_create(&sink, &damage);
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        reporter_progress(dataset->reporter, "reading CSV files", i, count);
        sink.path = files[i].path;
        done = load_file(reader, &files[i], &damage, dataset->reporter, error);
        dataset_flush(dataset);
    }
    reporter_progress(dataset->reporter, "reading CSV files", count, count);
    csv_damage_report_rest(&damage, dataset->reporter);
    csv_reader_destroy(reader);
    csv_sink_close(&sink);
    return done;
}

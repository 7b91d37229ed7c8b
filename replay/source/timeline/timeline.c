#include "replay/source/timeline/timeline.h"

#include "common/timeline_name.h"
#include "replay/base/hostlist.h"
#include "replay/source/timeline/block_loader.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

enum { FOLLOW_KEEP_BYTES = 256 << 20, WRITE_PAUSE_NS = 20000000 };

struct timeline_source {
    struct block_loader loader;
    bool follow, has_counted_lanes;
    ARRAY(struct timeline_file) files;
    char *misnamed;
};

struct timeline_source *timeline_source_create(struct dataset *dataset, bool follow)
{
    struct timeline_source *source = memory_zeroed(1, sizeof *source);
    source->follow = follow;
    block_loader_open(&source->loader, dataset, follow ? FOLLOW_KEEP_BYTES : 0);
    return source;
}

void timeline_source_destroy(struct timeline_source *source)
{
    if (!source)
        return;
    block_loader_close(&source->loader);
    for (size_t i = 0; i < source->files.count; i++)
        free(source->files.items[i].path);
    free(source->files.items);
    free(source->misnamed);
    free(source);
}

void timeline_source_keep_no_blocks(struct timeline_source *source)
{
    source->loader.keep_bytes = 0;
}

uint64_t timeline_source_changes(const struct timeline_source *source)
{
    return source->loader.changes;
}

const char *timeline_source_misnamed(const struct timeline_source *source)
{
    return source->misnamed;
}

/* Whether a block is being written at the end of the file just now. */
static bool is_growing(const char *path, uint64_t size)
{
    struct stat status;
    if (stat(path, &status) == 0 && (uint64_t)status.st_size == size && time(NULL) - status.st_mtime <= 1)
        nanosleep(&(struct timespec){.tv_nsec = WRITE_PAUSE_NS}, NULL);
    return stat(path, &status) != 0 || (uint64_t)status.st_size != size;
}

/* Reads the headers of all files ahead, which takes far less memory than making their lanes. */
static bool lanes_will_fit(struct timeline_source *source, struct error *error)
{
    struct dataset *dataset = source->loader.dataset;
    if (source->has_counted_lanes || dataset->lanes.count < DATASET_MANY_LANES)
        return true;
    source->has_counted_lanes = true;
    struct hash_table counted = {0};
    bool fits = true;
    for (size_t i = 0; i < source->files.count && fits; i++) {
        const struct timeline_file *file = &source->files.items[i];
        struct block_finder finder;
        const struct block_label *label = &finder.header.label;
        bool is_open = block_finder_open(&finder, file->path, file->offset, false) == 0;
        for (enum find_result result; is_open && fits && (result = block_finder_next(&finder)) <= FIND_CUT;) {
            if (result == FIND_BLOCK && (label->kind == RECORD_LOOP || label->kind == RECORD_APPLICATION))
                dataset_count_lane(dataset, &counted, &label->lane);
            fits = dataset_check_lane_count(dataset->lanes.count + counted.count, error);
        }
        block_finder_close(&finder);
    }
    hash_table_destroy(&counted, NULL);
    return fits;
}

static bool take_file(struct timeline_source *source, struct timeline_file *file, struct block_finder *finder,
                      struct error *error)
{
    uint64_t named_job;
    bool names_job = timeline_named_job(file->path, &named_job);
    for (enum find_result result; (result = block_finder_next(finder)) != FIND_END;
         file->offset = finder->next) {
        if (result == FIND_FAILED)
            return error_set(error, "cannot read %s at byte %" PRIu64 ": %s", file->path, finder->offset,
                             strerror(finder->cause));
        if (result == FIND_NEWER)
            return error_set(error,
                             "%s, byte %" PRIu64 ": this timeline has format version %u, and this earviz "
                             "reads up to version %d; use a newer earviz",
                             file->path, finder->offset, finder->header.version, BLOCK_VERSION);
        if (result == FIND_CUT && (source->follow || is_growing(file->path, finder->file_size)))
            break;
        if (result == FIND_BLOCK && names_job && finder->header.label.lane.job != named_job &&
            !source->misnamed)
            source->misnamed = text_copy(file->path);
        if (result != FIND_BLOCK)
            block_loader_damage(&source->loader, file, finder);
        else if (!lanes_will_fit(source, error) || !block_loader_add(&source->loader, file, finder, error))
            return false;
    }
    return true;
}

/* Reads a tail into memory and notes which records it has. */
static int open_tail(struct timeline_source *source, struct timeline_file *file, struct block_finder *finder)
{
    int cause = block_finder_open(finder, file->path, file->offset, true);
    file->offset = finder->next;
    for (enum find_result result; cause == 0 && (result = block_finder_next(finder)) <= FIND_CUT;)
        if (result == FIND_BLOCK)
            block_loader_expect(&source->loader, &finder->header);
    finder->next = file->offset;
    return cause;
}

bool timeline_names_unwanted_job(struct dataset *dataset, const char *path)
{
    uint64_t job;
    return timeline_named_job(path, &job) && !dataset_wants_job(dataset, job);
}

/*
 * A tail that has vanished was sealed, and a node's file may be made again. In a directory that users share,
 * some files may be closed to this one.
 */
static bool check_opened(struct dataset *dataset, struct timeline_file *file, int cause, struct error *error)
{
    bool vanished = cause == ENOENT || cause == ESTALE;
    if (vanished)
        file->offset = 0;
    if (cause == EACCES && !timeline_names_unwanted_job(dataset, file->path))
        reporter_say(dataset->reporter, REPORT_DAMAGE, "skipped %s: %s", file->path, strerror(cause));
    file->gone = (vanished && file->tail) || cause == EACCES;
    return cause == 0 || vanished || file->gone ||
           error_set(error, "cannot read %s: %s", file->path, strerror(cause));
}

/*
 * Reads a node's file, which comes last in `files`, and its tails. The tails are read first, so that a
 * record that is sealed meanwhile is in one or both, but taken last, so that sealed records stay on disk.
 */
static bool read_node(struct timeline_source *source, struct timeline_file *files, size_t count,
                      struct error *error)
{
    struct block_finder *finders = memory_zeroed(count, sizeof *finders);
    bool done = true;
    size_t opened = 0;
    for (; opened < count && done; opened++) {
        struct timeline_file *file = &files[opened];
        int cause = file->tail ? open_tail(source, file, &finders[opened])
                               : block_finder_open(&finders[opened], file->path, file->offset, false);
        /* The store lists the files that were read, but following for days would meet tails without end. */
        if (cause == 0 && !source->follow && !file->stored)
            file->stored = store_add_file(source->loader.store, file->path);
        done = check_opened(source->loader.dataset, file, cause, error) &&
               (file->tail || cause != 0 || take_file(source, file, &finders[opened], error));
    }
    for (size_t i = 0; i < opened; i++) {
        done = done && (!files[i].tail || files[i].gone || take_file(source, &files[i], &finders[i], error));
        block_finder_close(&finders[i]);
        files[i].gone |= source->follow && !source->misnamed && files[i].offset > 0 &&
                         timeline_names_unwanted_job(source->loader.dataset, files[i].path);
    }
    free(finders);
    return done && block_loader_end_node(&source->loader, error);
}

static int compare_stems(const struct timeline_file *x, const struct timeline_file *y)
{
    int order = memcmp(x->path, y->path, MIN_OF(x->stem_length, y->stem_length));
    return order ? order : COMPARE(x->stem_length, y->stem_length);
}

static int compare_files(const void *a, const void *b)
{
    const struct timeline_file *x = a;
    const struct timeline_file *y = b;
    int order = compare_stems(x, y);
    return order ? order : x->tail != y->tail ? y->tail - x->tail : strcmp(x->path, y->path);
}

static void update_files(struct timeline_source *source, const struct texts *paths)
{
    size_t kept = 0;
    for (size_t i = 0; i < source->files.count; i++) {
        if (source->files.items[i].gone)
            free(source->files.items[i].path);
        else
            source->files.items[kept++] = source->files.items[i];
    }
    source->files.count = kept;
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        *ARRAY_PUSH(&source->files) = (struct timeline_file){.path = text_copy(path),
                                                             .stem_length = timeline_stem_length(path),
                                                             .tail = timeline_is_tail(path)};
    }
    memory_sort(source->files.items, source->files.count, sizeof *source->files.items, compare_files);
}

/* Records that no damaged block accounts for were in a file that is missing, or lost their header too. */
static void report_missing(struct block_loader *loader)
{
    ARRAY(const char *) nodes = {0};
    uint64_t missing = 0;
    for (size_t i = 0; i < loader->writers.all.count; i++) {
        struct known_writer *writer = loader->writers.all.items[i];
        uint64_t count = writer->lanes.count > 0 ? writer_lose_missing(writer) : 0;
        missing += count;
        if (count > 0)
            *ARRAY_PUSH(&nodes) = writer->lanes.items[0]->key.node;
    }
    if (missing > 0) {
        char *list = hostlist_brief(nodes.items, text_sort_distinct(nodes.items, nodes.count));
        reporter_say(loader->dataset->reporter, REPORT_DAMAGE,
                     "the timelines of %s lack %" PRIu64 " record%s before or between those they hold", list,
                     missing, text_plural(missing));
        free(list);
    }
    free(nodes.items);
}

bool timeline_source_read(struct timeline_source *source, const struct texts *paths, struct error *error)
{
    update_files(source, paths);
    struct timeline_file *files = source->files.items;
    size_t count = source->files.count;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && compare_stems(&files[first], &files[end]) == 0;)
            end++;
        if (!read_node(source, files + first, end - first, error))
            return false;
        if (!source->follow)
            reporter_progress(source->loader.dataset->reporter, "reading timelines", end, count);
    }
    writers_share_contexts(&source->loader.writers, source->loader.dataset);
    if (!source->follow)
        report_missing(&source->loader);
    return true;
}

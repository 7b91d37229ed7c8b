#include "replay/source/live/job_index.h"

#include "common/setting.h"
#include "common/timeline_name.h"
#include "replay/base/hash_table.h"
#include "replay/base/moment.h"
#include "replay/base/os/file.h"
#include "replay/source/timeline/block_finder.h"
#include "replay/source/timeline/site_places.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_DEPTH = 32 };

/* Once so many names in a row have told the job that their files hold, files are no longer opened for it. */
enum { NAMES_TO_TRUST = 200 };

/* A directory's time may be this coarse, or its server's clock this far off. */
enum { CLOCK_DOUBT_MS = 3000 };

struct directory {
    char *path, *name_start;         /* only names that start so count */
    bool named_in_full;              /* and only the one that ends there */
    unsigned depth;                  /* levels still to enter */
    int64_t modified_ms, changed_ms; /* its time, and when that was first seen */
    bool is_settled;                 /* it was listed well after that */
    ARRAY(struct indexed_file *) files;
    struct hash_table file_table; /* by name */
};

struct job_index {
    const struct texts *paths;
    ARRAY(struct directory *) directories;
    struct hash_table directory_table;
    ARRAY(struct indexed_job *) jobs;
    struct hash_table job_table;
    uint64_t serial, true_names;
    bool changed, lost_job;
};

struct job_index *job_index_create(const struct texts *paths)
{
    struct job_index *index = memory_zeroed(1, sizeof *index);
    index->paths = paths;
    return index;
}

static void destroy_directory(struct directory *directory)
{
    hash_table_destroy(&directory->file_table, free);
    free(directory->files.items);
    free(directory->path);
    free(directory->name_start);
    free(directory);
}

static void destroy_job(void *job)
{
    free(((struct indexed_job *)job)->files.items);
    free(job);
}

void job_index_destroy(struct job_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < index->directories.count; i++)
        destroy_directory(index->directories.items[i]);
    free(index->directories.items);
    hash_table_destroy(&index->directory_table, NULL);
    hash_table_destroy(&index->job_table, destroy_job);
    free(index->jobs.items);
    free(index);
}

static bool is_job(const void *job, const void *id)
{
    return ((const struct indexed_job *)job)->id == *(const uint64_t *)id;
}

struct indexed_job *job_index_find(const struct job_index *index, uint64_t id)
{
    return hash_table_find(&index->job_table, hash_number(0, id), is_job, &id);
}

struct indexed_job *const *job_index_jobs(const struct job_index *index, size_t *count)
{
    *count = index->jobs.count;
    return index->jobs.items;
}

/* 0 if it is not there. */
static int64_t modified_ms(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000 : 0;
}

static void check_file(struct indexed_job *job, const char *path)
{
    int64_t time_ms = modified_ms(path);
    job->changes += time_ms > job->modified_ms;
    job->modified_ms = MAX_OF(job->modified_ms, time_ms);
}

void job_index_check(struct indexed_job *job)
{
    for (size_t i = 0; i < job->files.count; i++)
        check_file(job, job->files.items[i]->path);
}

static bool read_job_in_name(const char *path, uint64_t *id)
{
    char *stem = text_format("%.*s", (int)timeline_stem_length(path), path);
    const char *mark = strrchr(stem, '_');
    bool found = mark && text_to_natural(mark + 1, id);
    free(stem);
    return found;
}

static bool read_job_in_file(const char *path, uint64_t *id)
{
    struct block_finder finder;
    bool found = block_finder_open(&finder, path, 0, false) == 0 && block_finder_next(&finder) == FIND_BLOCK;
    *id = found ? finder.header.label.lane.job : 0;
    block_finder_close(&finder);
    return found;
}

static bool find_job_of(struct job_index *index, const char *path, uint64_t *id)
{
    bool named = read_job_in_name(path, id);
    uint64_t held;
    if ((named && index->true_names >= NAMES_TO_TRUST) || !read_job_in_file(path, &held))
        return named;
    index->true_names = named && held == *id ? index->true_names + 1 : 0;
    *id = held;
    return true;
}

static bool may_be_open(const char *path)
{
    return timeline_is_tail(path) || strstr(file_base_name(path), "_eard_");
}

/* Of a finished job's many files only the first is looked at, which is slow on a parallel file system. */
static void join_job(struct job_index *index, struct indexed_file *file)
{
    uint64_t id;
    if (!find_job_of(index, file->path, &id))
        return;
    struct indexed_job *job = job_index_find(index, id);
    bool is_open = may_be_open(file->path);
    if (!job && access(file->path, R_OK) != 0)
        return;
    if (!job) {
        job = *ARRAY_PUSH(&index->jobs) = memory_zeroed(1, sizeof *job);
        job->id = id;
        hash_table_add(&index->job_table, hash_number(0, id), job);
    }
    if (is_open || job->files.count == 0)
        check_file(job, file->path);
    *ARRAY_PUSH(&job->files) = file;
    file->job = job;
    job->open_files += is_open;
    job->changes++;
    index->changed = true;
}

static void leave_job(struct job_index *index, const struct indexed_file *file)
{
    struct indexed_job *job = file->job;
    size_t at = 0;
    while (job->files.items[at] != file)
        at++;
    job->files.items[at] = job->files.items[--job->files.count];
    job->open_files -= may_be_open(file->path);
    job->changes++;
    index->changed = true;
    index->lost_job |= job->files.count == 0;
}

static bool has_name(const void *file, const void *name)
{
    return strcmp(file_base_name(((const struct indexed_file *)file)->path), name) == 0;
}

static void meet_file(struct job_index *index, struct directory *directory, const char *name)
{
    uint64_t hash = hash_text(0, name);
    struct indexed_file *file = hash_table_find(&directory->file_table, hash, has_name, name);
    if (!file) {
        char *path = file_join(directory->path, name);
        size_t size = strlen(path) + 1;
        file = *ARRAY_PUSH(&directory->files) = memory_zeroed(1, sizeof *file + size);
        memcpy(file->path, path, size);
        free(path);
        file->serial = ++index->serial;
        hash_table_add(&directory->file_table, hash, file);
        join_job(index, file);
    }
    file->is_listed = true;
}

static void drop_unlisted_files(struct job_index *index, struct directory *directory)
{
    size_t kept = 0;
    for (size_t i = 0; i < directory->files.count; i++) {
        struct indexed_file *file = directory->files.items[i];
        if (file->is_listed) {
            file->is_listed = false;
            directory->files.items[kept++] = file;
            continue;
        }
        if (file->job)
            leave_job(index, file);
        hash_table_remove(&directory->file_table, hash_text(0, file_base_name(file->path)), file);
        free(file);
    }
    directory->files.count = kept;
}

static bool is_directory(const void *item, const void *key)
{
    const struct directory *x = item;
    const struct directory *y = key;
    return strcmp(x->path, y->path) == 0 && strcmp(x->name_start, y->name_start) == 0;
}

static uint64_t hash_directory(const struct directory *directory)
{
    return hash_text(hash_text(0, directory->path), directory->name_start);
}

/* Takes over the two texts. */
static void add_directory(struct job_index *index, struct directory wanted)
{
    struct directory *directory = memory_zeroed(1, sizeof *directory);
    *directory = wanted;
    if (hash_table_find(&index->directory_table, hash_directory(directory), is_directory, directory)) {
        destroy_directory(directory);
        return;
    }
    hash_table_add(&index->directory_table, hash_directory(directory), directory);
    *ARRAY_PUSH(&index->directories) = directory;
}

static void meet_entry(struct job_index *index, struct directory *directory, const struct dirent *entry)
{
    const char *name = entry->d_name;
    size_t start = strlen(directory->name_start);
    if ((*name == '.' && start == 0) || strncmp(name, directory->name_start, start) != 0 ||
        (directory->named_in_full && timeline_stem_length(name) != start))
        return;
    if (entry->d_type != DT_DIR && text_ends_with(name, TIMELINE_SUFFIX)) {
        meet_file(index, directory, name);
    } else if (directory->depth > 0 && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)) {
        char *path = file_join(directory->path, name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            add_directory(index,
                          (struct directory){text_copy(path), text_copy(""), .depth = directory->depth - 1});
        free(path);
    }
}

/* False if the directory is gone. */
static bool update_directory(struct job_index *index, struct directory *directory)
{
    const char *path = *directory->path ? directory->path : ".";
    int64_t time_ms = modified_ms(path);
    int64_t now_ms = moment_now_ms();
    if (time_ms == directory->modified_ms && directory->is_settled)
        return true;
    if (time_ms != directory->modified_ms)
        directory->changed_ms = now_ms;
    directory->modified_ms = time_ms;
    directory->is_settled = now_ms - directory->changed_ms > CLOCK_DOUBT_MS;
    DIR *listing = opendir(path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        meet_entry(index, directory, entry);
    if (listing)
        closedir(listing);
    drop_unlisted_files(index, directory);
    return listing != NULL;
}

/* A path is a directory, a timeline or a prefix of names, as for inputs_add_path. */
static void add_path(struct job_index *index, const char *path, unsigned depth)
{
    const char *name = file_base_name(path);
    if (file_is_directory(path))
        add_directory(index, (struct directory){text_copy(path), text_copy(""), .depth = depth});
    else if (text_ends_with(name, TIMELINE_SUFFIX))
        add_directory(index, (struct directory){file_directory(path),
                                                text_format("%.*s", (int)timeline_stem_length(name), name),
                                                .named_in_full = true});
    else
        add_directory(index, (struct directory){file_directory(path), text_format("%s_", name), .depth = 0});
}

static void drop_empty_jobs(struct job_index *index)
{
    size_t kept = 0;
    for (size_t i = 0; i < index->jobs.count; i++) {
        struct indexed_job *job = index->jobs.items[i];
        if (job->files.count > 0) {
            index->jobs.items[kept++] = job;
            continue;
        }
        hash_table_remove(&index->job_table, hash_number(0, job->id), job);
        destroy_job(job);
    }
    index->jobs.count = kept;
}

bool job_index_update(struct job_index *index)
{
    const char *prefix = setting_get("EARVIZ_PREFIX");
    for (size_t i = 0; i < index->paths->count; i++)
        add_path(index, index->paths->items[i], MOST_DEPTH);
    struct texts places = {0};
    if (index->paths->count == 0) {
        texts_add(&places, prefix ? prefix : ".");
        site_places_list(&places, NULL);
    }
    for (size_t i = 0; i < places.count; i++)
        add_path(index, places.items[i], 0);
    texts_destroy(&places);
    index->changed = index->lost_job = false;
    size_t kept = 0;
    /* A listing may add directories at the end. */
    for (size_t i = 0; i < index->directories.count; i++) {
        struct directory *directory = index->directories.items[i];
        if (update_directory(index, directory)) {
            index->directories.items[kept++] = directory;
            continue;
        }
        hash_table_remove(&index->directory_table, hash_directory(directory), directory);
        destroy_directory(directory);
    }
    index->directories.count = kept;
    if (index->lost_job)
        drop_empty_jobs(index);
    return index->changed;
}

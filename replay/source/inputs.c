#include "replay/source/inputs.h"

#include "common/block.h"
#include "common/setting.h"
#include "common/timeline_name.h"
#include "replay/base/os/file.h"
#include "replay/source/timeline/site_places.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DEPTH = 32 };

/* Which entries of a directory to take. */
struct input_search {
    const char *name_start;
    unsigned depth; /* levels of directories still to enter */
    bool only_timelines;
    bool only_own; /* other users can write in the directory, and their files are left out */
    bool guessed;  /* the user did not name the place, so what cannot be read there is no loss */
    struct reporter *reporter;
};

/* A file is known by its inode. Those of deleted files are soon used again, so a timeline's name counts too.
 */
struct identity {
    uint64_t device, inode, name;
};

static bool is_identity(const void *item, const void *key)
{
    return memcmp(item, key, sizeof(struct identity)) == 0;
}

/* Remembers the file. False if it was listed before. */
static bool list_once(struct inputs *inputs, const char *path, const struct stat *status)
{
    struct identity identity = {status->st_dev, status->st_ino,
                                text_ends_with(path, TIMELINE_SUFFIX) ? hash_text(0, file_base_name(path))
                                                                      : 0};
    uint64_t hash = hash_number(identity.device ^ identity.name, identity.inode);
    if (hash_table_find(&inputs->listed, hash, is_identity, &identity))
        return false;
    hash_table_add(&inputs->listed, hash,
                   memcpy(memory_zeroed(1, sizeof identity), &identity, sizeof identity));
    return true;
}

/* A timeline starts with a block. One whose start is damaged or unwritten is known by its name and by not
 * being text. */
static bool is_timeline(const char *path)
{
    uint8_t start[256];
    bool named_so = text_ends_with(path, TIMELINE_SUFFIX);
    ssize_t size = file_read_start(path, start, sizeof start);
    if (size >= BLOCK_MAGIC_BYTES && memcmp(start, BLOCK_MAGIC, BLOCK_MAGIC_BYTES) == 0)
        return true;
    return named_so &&
           (size < BLOCK_FIXED_BYTES || memchr(start, 0, (size_t)size) || !memchr(start, ';', (size_t)size));
}

enum file_choice { FILE_NAMED, FILE_IN_NAMED_PLACE, FILE_GUESSED };

static void add_file(struct inputs *inputs, const char *path, const struct stat *status, enum file_choice way)
{
    inputs->met++;
    if (!list_once(inputs, path, status))
        return;
    /* A pipe can be read only once, so it is left to the reader of CSV. */
    if (S_ISREG(status->st_mode) && is_timeline(path))
        texts_add(&inputs->timelines, path);
    else if (S_ISREG(status->st_mode) && text_ends_with(path, MARKS_SUFFIX))
        texts_add(&inputs->marks, path);
    else
        *ARRAY_PUSH(&inputs->others) =
            (struct input){text_copy(path), way == FILE_NAMED, way == FILE_GUESSED};
}

static bool is_wanted(const char *name, const struct input_search *search)
{
    bool hidden = *name == '.' && *search->name_start != '.';
    return !hidden && strncmp(name, search->name_start, strlen(search->name_start)) == 0 &&
           (!search->only_timelines || text_ends_with(name, TIMELINE_SUFFIX) ||
            text_ends_with(name, MARKS_SUFFIX));
}

/* The wanted names that inputs->named does not take, sorted. Returns 0, or why there is no listing. */
static int list_names(struct inputs *inputs, const char *directory, const struct input_search *search,
                      struct texts *names)
{
    DIR *listing = opendir(*directory ? directory : ".");
    if (!listing)
        return errno;
    char *start = file_join(directory, "");
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));) {
        if (!is_wanted(entry->d_name, search))
            continue;
        if (inputs->named && !search->only_own && entry->d_type != DT_DIR &&
            named_files_add(inputs->named, start, entry->d_name))
            inputs->met++;
        else
            texts_add(names, entry->d_name);
    }
    int cause = errno;
    closedir(listing);
    free(start);
    memory_sort(names->items, names->count, sizeof(char *), text_compare_items);
    return cause;
}

static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

/* Returns 0, or why the directory cannot be listed. */
/* NOLINTNEXTLINE(misc-no-recursion): search.depth bounds it */
static int add_directory(struct inputs *inputs, const char *directory, struct input_search search)
{
    struct texts names = {0};
    int unlisted = list_names(inputs, directory, &search, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = file_join(directory, names.items[i]);
        struct stat status;
        /* What has vanished since the listing is a tail that was sealed. */
        if (stat(path, &status) == 0 && (!search.only_own || status.st_uid == geteuid())) {
            struct input_search below = search;
            below.depth--;
            int cause = 0;
            if (S_ISREG(status.st_mode) &&
                (!search.guessed || access(path, R_OK) == 0 || search.only_timelines))
                add_file(inputs, path, &status, search.guessed ? FILE_GUESSED : FILE_IN_NAMED_PLACE);
            else if (S_ISDIR(status.st_mode) && search.depth > 0 && !is_link(path))
                cause = add_directory(inputs, path, below);
            if (cause != 0)
                reporter_say(search.reporter, REPORT_DAMAGE, "skipped the directory %s: %s", path,
                             strerror(cause));
        }
        free(path);
    }
    texts_destroy(&names);
    return unlisted;
}

/* Adds the files that start as the plug-in's and EAR's do under a file name prefix. */
static void add_prefixed(struct inputs *inputs, const char *prefix, struct input_search search)
{
    char *directory = file_directory(prefix);
    char *name_start = text_format("%s_", file_base_name(prefix));
    search.name_start = name_start;
    add_directory(inputs, directory, search);
    free(directory);
    free(name_start);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The tails in the directory of `path`, sorted. Thousands of named files mostly lie in one directory. */
static const struct texts *list_tails(struct inputs *inputs, const char *path)
{
    char *directory = file_directory(path);
    bool listed = inputs->tails_directory && strcmp(inputs->tails_directory, directory) == 0;
    free(inputs->tails_directory);
    inputs->tails_directory = directory;
    if (listed)
        return &inputs->tails;
    texts_destroy(&inputs->tails);
    DIR *listing = opendir(*directory ? directory : ".");
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (timeline_is_tail(entry->d_name))
            *ARRAY_PUSH(&inputs->tails) = file_join(directory, entry->d_name);
    if (listing)
        closedir(listing);
    memory_sort(inputs->tails.items, inputs->tails.count, sizeof(char *), compare_paths);
    return &inputs->tails;
}

/* The latest records of a running or killed job are in tails, which a pattern such as *_1234.evz leaves out.
 */
static void add_tails(struct inputs *inputs, const char *node_path)
{
    const struct texts *tails = list_tails(inputs, node_path);
    size_t stem = timeline_stem_length(node_path);
    size_t at = 0;
    for (size_t high = tails->count; at < high;) {
        size_t middle = at + (high - at) / 2;
        if (strncmp(tails->items[middle], node_path, stem) < 0)
            at = middle + 1;
        else
            high = middle;
    }
    for (; at < tails->count && strncmp(tails->items[at], node_path, stem) == 0; at++) {
        struct stat status;
        if (timeline_stem_length(tails->items[at]) == stem && stat(tails->items[at], &status) == 0 &&
            S_ISREG(status.st_mode))
            add_file(inputs, tails->items[at], &status, FILE_IN_NAMED_PLACE);
    }
}

void inputs_add_marks(struct inputs *inputs, const char *node_path)
{
    char *path = text_format("%.*s" MARKS_SUFFIX, (int)timeline_stem_length(node_path), node_path);
    inputs_add_optional(inputs, path);
    free(path);
}

bool inputs_add_path(struct inputs *inputs, const char *path, struct reporter *reporter, struct error *error)
{
    struct input_search search = {.name_start = "", .reporter = reporter};
    struct stat status;
    int cause = stat(path, &status) == 0 ? 0 : errno;
    if (cause == ENOENT) {
        size_t before = inputs->met;
        add_prefixed(inputs, path, search);
        if (inputs->met > before || timeline_is_tail(path))
            return true;
    } else if (cause == 0 && S_ISDIR(status.st_mode)) {
        search.depth = MAX_DEPTH;
        cause = add_directory(inputs, path, search);
    } else if (cause == 0) {
        add_file(inputs, path, &status, FILE_NAMED);
        if (text_ends_with(path, TIMELINE_SUFFIX) && !timeline_is_tail(path)) {
            add_tails(inputs, path);
            inputs_add_marks(inputs, path);
        }
    }
    bool like_job = cause == ENOENT && *path && path[strspn(path, "0123456789._")] == '\0';
    return cause == 0 || error_set(error, "cannot read %s: %s%s", path, strerror(cause),
                                   like_job ? "; a job's id goes after -j" : "");
}

void inputs_add_optional(struct inputs *inputs, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        add_file(inputs, path, &status, FILE_IN_NAMED_PLACE);
}

static void add_recorded(struct inputs *inputs, const char *prefix, bool only_own, struct reporter *reporter)
{
    struct input_search search = {.name_start = "",
                                  .only_timelines = true,
                                  .only_own = only_own,
                                  .guessed = true,
                                  .reporter = reporter};
    if (file_is_directory(prefix))
        add_directory(inputs, prefix, search);
    else
        add_prefixed(inputs, prefix, search);
}

void inputs_add_recorded(struct inputs *inputs, struct reporter *reporter)
{
    const char *prefix = setting_get("EARVIZ_PREFIX");
    if (prefix)
        add_recorded(inputs, prefix, false, reporter);
}

void inputs_add_site(struct inputs *inputs, struct reporter *reporter)
{
    struct texts prefixes = {0};
    site_places_list(&prefixes, reporter);
    for (size_t i = 0; i < prefixes.count; i++) {
        struct stat status;
        bool is_private = stat(prefixes.items[i], &status) == 0 && status.st_uid == geteuid() &&
                          !(status.st_mode & (S_IWGRP | S_IWOTH));
        add_recorded(inputs, prefixes.items[i], !is_private, reporter);
    }
    texts_destroy(&prefixes);
}

void inputs_add_working_directory(struct inputs *inputs, struct reporter *reporter)
{
    add_directory(inputs, "", (struct input_search){.name_start = "", .guessed = true, .reporter = reporter});
}

void inputs_clear(struct inputs *inputs)
{
    texts_destroy(&inputs->timelines);
    for (size_t i = 0; i < inputs->others.count; i++)
        free(inputs->others.items[i].path);
    inputs->others.count = 0;
    texts_destroy(&inputs->tails);
    free(inputs->tails_directory);
    inputs->tails_directory = NULL;
}

void inputs_destroy(struct inputs *inputs)
{
    inputs_clear(inputs);
    free(inputs->others.items);
    texts_destroy(&inputs->marks);
    hash_table_destroy(&inputs->listed, free);
    *inputs = (struct inputs){0};
}

/*
 * Files whose names state a job, as the plug-in's do. Among very many, the names choose which are opened.
 * Their content alone says what they hold. docs/replaying.md states the rule.
 */
#ifndef EARVIZ_NAMED_FILES_H
#define EARVIZ_NAMED_FILES_H

#include "replay/model/dataset.h"

struct named_file {
    uint64_t job;
    size_t path_at; /* in `paths` */
    bool is_timeline, is_taken;
};

/* All zero bytes are an empty list. */
struct named_files {
    ARRAY(struct named_file) files;
    struct buffer paths;
    size_t considered; /* by earlier calls of named_files_take_selected */
    size_t left;       /* not taken */
};

/* Lists a file, without touching it. False if its name states no job. `directory` is "" or ends in a slash.
 */
bool named_files_add(struct named_files *named, const char *directory, const char *name);

/* Appends the paths of those, listed since the last call, that the selection is likely to need. */
void named_files_take_selected(struct named_files *named, const struct selection *selection,
                               struct texts *paths);

/* Appends the paths of all that were not taken. */
void named_files_take_rest(struct named_files *named, struct texts *paths);

void named_files_destroy(struct named_files *named);

#endif

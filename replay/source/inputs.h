/* The files behind the user's paths, told apart by their content. */
#ifndef EARVIZ_INPUTS_H
#define EARVIZ_INPUTS_H

#include "common/error.h"
#include "replay/base/hash_table.h"
#include "replay/base/reporter.h"
#include "replay/base/text.h"
#include "replay/source/timeline/named_files.h"

struct input {
    char *path;
    bool named;   /* the user gave this very file, so it is an error if nothing can read it */
    bool guessed; /* it lay in a place that the user did not name */
};

/* All zero bytes are an empty list. A file is listed once, however often it is met. */
struct inputs {
    struct texts timelines;
    ARRAY(struct input) others; /* CSV files, or anything else that lay in a directory */
    struct texts marks;         /* what the markers wrote; inputs_clear keeps them */
    struct hash_table listed;
    size_t met;         /* files, those listed before too */
    struct texts tails; /* all that lie in tails_directory */
    char *tails_directory;
    struct named_files *named; /* if set, it gets those files of directories whose names state a job */
};

/*
 * Adds a file, a directory with all below it that is not hidden, or the files that have `path` as their
 * prefix. A node's file brings its tails and marks.
 */
MUST_CHECK bool inputs_add_path(struct inputs *inputs, const char *path, struct reporter *reporter,
                                struct error *error);

/* Adds a file if it is there, as if it had been met in a directory. */
void inputs_add_optional(struct inputs *inputs, const char *path);

/* Adds the marks that lie beside a node's timeline, if there are any. */
void inputs_add_marks(struct inputs *inputs, const char *node_path);

/* Adds the timelines that the plug-in wrote under EARVIZ_PREFIX, if that is set. */
void inputs_add_recorded(struct inputs *inputs, struct reporter *reporter);

/* Adds this user's timelines of all months under EARVIZ_SITE_PREFIX, if that is set. */
void inputs_add_site(struct inputs *inputs, struct reporter *reporter);

/* Adds the files of the working directory, but none below it. */
void inputs_add_working_directory(struct inputs *inputs, struct reporter *reporter);

/* Empties the two lists but remembers their files, so that only new ones are added afterwards. */
void inputs_clear(struct inputs *inputs);
void inputs_destroy(struct inputs *inputs);

#endif

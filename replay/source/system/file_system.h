/* The parallel file system beside a job: its load and its health, from files that the site keeps. */
#ifndef EARVIZ_FILE_SYSTEM_H
#define EARVIZ_FILE_SYSTEM_H

#include "replay/model/facts.h"
#include "replay/source/system/fs_series.h"
#include "replay/source/system/lustre_log.h"

struct file_system_inputs {
    struct texts series, fullness, maps; /* paths */
    const char *name;                    /* or mount point; may be NULL */
};

struct file_system {
    struct fs_series series;
    struct lustre_log fullness, map; /* of this file system alone, in time order */
    char name[LUSTRE_NAME_BYTES];
    bool warned_of_series, warned_of_age;
};

bool file_system_is_given(const struct file_system_inputs *inputs);

/*
 * Reads the inputs, which must outlast it. If they hold several file systems and name none, it takes the one
 * at `likely_mount`, which may be NULL. Close it whether or not this succeeds.
 */
MUST_CHECK bool file_system_open(struct file_system *file_system, const struct file_system_inputs *inputs,
                                 const char *likely_mount, struct reporter *reporter, struct error *error);
void file_system_close(struct file_system *file_system);

/* Adds the fs_ keys of docs/filesystems.md for a window. It warns once if the series has nothing for one. */
void file_system_add_load(struct file_system *file_system, int64_t from_ms, int64_t to_ms,
                          struct facts *facts, struct reporter *reporter);

/* Adds the fshealth_ keys, from the last readings before that time, or else the first. */
void file_system_add_health(const struct file_system *file_system, int64_t time_ms, struct facts *facts);

/* Warns once if the readings for that time are further from it than `limit_s`. */
void file_system_check_age(struct file_system *file_system, int64_t time_ms, double limit_s,
                           struct reporter *reporter);

#endif

/* Saved output of `lfs df` or `lctl dl -t`: one reading, or many that each follow a line `BEGIN SECONDS`. */
#ifndef EARVIZ_LUSTRE_LOG_H
#define EARVIZ_LUSTRE_LOG_H

#include "common/error.h"
#include "replay/base/memory.h"
#include "replay/base/reporter.h"
#include "replay/source/system/lustre_name.h"

enum lustre_command { LUSTRE_LFS_DF, LUSTRE_LCTL_DL };

enum { LUSTRE_MOUNT_BYTES = 256 };

struct ost_space {
    unsigned index;
    double used_kib, total_kib;
};

/* One file system at one time. */
struct lustre_reading {
    char file_system[LUSTRE_NAME_BYTES];
    int64_t time_s; /* 0 if the file does not say */
    unsigned osts;  /* that answered */

    /* From `lfs df`. */
    char mount[LUSTRE_MOUNT_BYTES];
    double used_kib, total_kib;
    struct ost_space least_full, most_full;
    unsigned degraded_osts; /* marked degraded or read-only, or without an answer */

    /* From `lctl dl -t`. A server is overloaded if it has more OSTs than most have. */
    unsigned usual_osts, overloaded_servers, overloaded_osts;
};

/* All zero bytes are an empty one. Free `items` when done. */
struct lustre_log {
    struct lustre_reading *items;
    size_t count, capacity;
};

/* Appends the readings of a file, which may be compressed. It fails if there is none. */
MUST_CHECK bool lustre_log_read(struct lustre_log *log, const char *path, enum lustre_command command,
                                struct reporter *reporter, struct error *error);

#endif

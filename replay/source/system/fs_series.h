/* The load on a file system through time, from TOKIO's files. */
#ifndef EARVIZ_FS_SERIES_H
#define EARVIZ_FS_SERIES_H

#include "replay/base/reporter.h"
#include "replay/model/facts.h"
#include "replay/source/system/tokio_file.h"

/* All zero bytes are a series without files. */
struct fs_series {
    ARRAY(struct tokio_file) files;
    char file_system[LUSTRE_NAME_BYTES]; /* empty if no file says */
};

/* Adds a file of the same file system. Its samples are read when first needed. `path` must outlast it. */
MUST_CHECK bool fs_series_add(struct fs_series *series, const char *path, struct error *error);
void fs_series_destroy(struct fs_series *series);

/*
 * Adds the fs_ keys of docs/filesystems.md, for the samples that start in the window. False if there is
 * none. A file that turns out to be damaged is reported once and left out.
 */
bool fs_series_describe(struct fs_series *series, int64_t from_ms, int64_t to_ms, struct facts *facts,
                        struct reporter *reporter);

#endif

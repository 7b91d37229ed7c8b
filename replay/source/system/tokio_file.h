/* One TOKIO time series file, or one of the older H5LMT files: what a file system's servers did. */
#ifndef EARVIZ_TOKIO_FILE_H
#define EARVIZ_TOKIO_FILE_H

#include "common/error.h"
#include "replay/base/text.h"
#include "replay/source/system/lustre_name.h"

enum { TOKIO_SERIES_COUNT = 16 };

extern const struct tokio_series {
    enum { TOKIO_BYTES, TOKIO_OSS_CPU, TOKIO_MDS_CPU, TOKIO_OPERATIONS } kind;
    const char *word;           /* in its keys, and the name of an operation in H5LMT */
    const char *rates, *counts; /* a file has either dataset; counts are per sample */
    const char *h5lmt;
} tokio_series[TOKIO_SERIES_COUNT];

/* The values of all targets or servers from one time until the next. Bytes and operations are per second. */
struct tokio_sample {
    int64_t time_ms;
    double sum, least, most;       /* of the known values */
    uint32_t values, known, zeros; /* the values that are not known are missing */
    float step_s;
};

struct tokio_file {
    const char *path;
    struct tokio_outline {
        char file_system[LUSTRE_NAME_BYTES]; /* empty unless the columns are Lustre's targets */
        int64_t from_ms, to_ms;
        size_t counts[TOKIO_SERIES_COUNT]; /* of samples */
    } outline;
    const struct tokio_sample *samples[TOKIO_SERIES_COUNT]; /* in time order; NULL until loaded */
    struct buffer memory;
};

/* Checks the file and reads its outline. `path` must outlast it. */
MUST_CHECK bool tokio_file_open(struct tokio_file *file, const char *path, struct error *error);

/* Reads the samples. */
MUST_CHECK bool tokio_file_load(struct tokio_file *file, struct error *error);

/* Frees the samples, which is all that a file holds. It can be loaded again. */
void tokio_file_unload(struct tokio_file *file);

#endif

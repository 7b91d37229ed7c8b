/* The source for summary rows that --format summary wrote earlier, as JSON or CSV. Files are streamed. */
#ifndef EARVIZ_SOURCE_ROWS_H
#define EARVIZ_SOURCE_ROWS_H

#include "common/error.h"
#include "replay/base/text.h"
#include "replay/model/facts.h"

enum rows_format { ROWS_NONE, ROWS_JSON, ROWS_CSV };

/* Told from the start of the file. ROWS_NONE for anything else, and for what is no readable regular file. */
enum rows_format rows_detect(const char *path);

/* Which of the files of `--shard I/N` were read, for one N. */
struct shard_set {
    unsigned count;
    bool *seen; /* by I - 1 */
};

/* Set the first three fields and leave the rest zero. */
struct rows_reader {
    struct texts keys; /* the ones to read besides job_id and step_id; the reader owns them */
    void (*receive)(void *context, const struct facts *row); /* every row has an integer job_id */
    void *context;

    size_t files, rows;
    ARRAY(struct shard_set) shard_sets;
    size_t nameless_empty_files;
};

void rows_reader_destroy(struct rows_reader *reader);

MUST_CHECK bool rows_read(struct rows_reader *reader, const char *path, enum rows_format format,
                          struct error *error);

/*
 * False, naming them, if some of the N shards of any N were not read. A file without rows is the shard that
 * an "I-of-N" in its name says, or else stands for any one.
 */
MUST_CHECK bool rows_check_shards(const struct rows_reader *reader, struct error *error);

#endif

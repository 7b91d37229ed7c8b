/* The reader of summary rows that --format summary wrote earlier, as JSON or CSV. Files are streamed. */
#ifndef EARVIZ_SOURCE_ROWS_H
#define EARVIZ_SOURCE_ROWS_H

#include "common/error.h"
#include "replay/base/text.h"
#include "replay/model/facts.h"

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

/*
 * False, naming them, if some of the N shards of any N were not read. A file without rows is the shard that
 * an "I-of-N" in its name says, or else stands for any one.
 */
MUST_CHECK bool rows_check_shards(const struct rows_reader *reader, struct error *error);

/* What follows is for the readers of each format. */

/* Of one key or value that is wanted. */
enum { ROWS_MAX_TEXT_BYTES = 4096 };

struct rows_file {
    struct rows_reader *reader;
    const char *path;
    size_t line;
    char decimal_mark; /* NUL until a number has shown it */
    struct facts row;
    struct error *error;
};

/* States a failure at the file's present line, and yields false. */
PRINTF_LIKE(2, 3) bool rows_refuse(struct rows_file *file, const char *format, ...);

/* The reader's own spelling of a key that it wants, in any letter case, or NULL. */
const char *rows_wanted_key(const struct rows_file *file, const char *key);

/* Adds a wanted key to the row. LINE_SLACK_BYTES past the text must be readable. */
MUST_CHECK bool rows_take_value(struct rows_file *file, const char *name, const char *text);

/* Passes the row on and empties it. */
MUST_CHECK bool rows_end_row(struct rows_file *file);

bool rows_json_detect(const char *path);
bool rows_csv_detect(const char *path);

MUST_CHECK bool rows_json_read(struct rows_file *file);
MUST_CHECK bool rows_csv_read(struct rows_file *file);

typedef bool rows_format(struct rows_file *file);
MUST_CHECK bool rows_read(struct rows_reader *reader, const char *path, rows_format *format,
                          struct error *error);

#endif

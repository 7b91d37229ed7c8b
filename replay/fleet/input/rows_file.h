/* What the JSON and the CSV reader of summary rows share. */
#ifndef EARVIZ_SOURCE_ROWS_FILE_H
#define EARVIZ_SOURCE_ROWS_FILE_H

#include "replay/fleet/input/rows.h"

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
MUST_CHECK bool rows_take_value(struct rows_file *file, const char *key, const char *text);

/* Passes the row on and empties it. */
MUST_CHECK bool rows_end_row(struct rows_file *file);

bool rows_json_detect(const char *path);
bool rows_csv_detect(const char *path);

MUST_CHECK bool rows_json_read(struct rows_file *file);
MUST_CHECK bool rows_csv_read(struct rows_file *file);

#endif

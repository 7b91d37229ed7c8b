/* Why something failed. A function that can fail returns false or NULL and fills the caller's error. */
#ifndef EARVIZ_ERROR_H
#define EARVIZ_ERROR_H

#include "common/annotate.h"

#include <stdbool.h>

struct error {
    bool usage; /* the command line is at fault, not the data */
    char text[2048];
};

/* States the failure: what was being done, to which file and line, why it failed and what to try. */
PRINTF_LIKE(2, 3) void error_format(struct error *error, const char *format, ...);

/* Adds text to the end of the message. */
PRINTF_LIKE(2, 3) void error_append(struct error *error, const char *format, ...);

/* `return error_set(error, ...)` states a failure and yields false; error_usage blames the command line. */
#define error_set(error, ...) (error_format((error), __VA_ARGS__), false)
#define error_usage(error, ...) (error_format((error), __VA_ARGS__), (error)->usage = true, false)

#endif

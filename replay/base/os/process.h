/* Other programs, run without a shell. */
#ifndef EARVIZ_PROCESS_H
#define EARVIZ_PROCESS_H

#include "common/error.h"
#include "replay/base/text.h"

/* The path of an executable that PATH offers under `name`, for free(), or NULL. */
char *process_find(const char *name);

struct process_result {
    int status;             /* the exit status, or 128 plus the signal that ended it */
    struct buffer out, err; /* what it printed; free both with process_result_destroy */
};

/*
 * Runs arguments[0], found through PATH, with no input, and waits for it. It is ended if this program is.
 * False if it could not be started or printed more than `limit` bytes.
 */
MUST_CHECK bool process_run(const char *const *arguments, size_t limit, struct process_result *result,
                            struct error *error);
void process_result_destroy(struct process_result *result);

#endif

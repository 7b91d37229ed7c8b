/* The lines of a file or pipe, which may be compressed with gzip or zstd and may be UTF-16. */
#ifndef EARVIZ_LINE_INPUT_H
#define EARVIZ_LINE_INPUT_H

#include "common/annotate.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LINE_MAX_BYTES = 1 << 20, LINE_SLACK_BYTES = 64 };

enum line_input_state {
    INPUT_READING,
    INPUT_ENDED,
    INPUT_CUT,    /* compressed data stop before their end */
    INPUT_FAILED, /* `cause` says why */
};

struct line_input {
    /* The current line without its ending, which follows it, as do LINE_SLACK_BYTES that may be read. */
    const char *text;
    size_t length;
    uint64_t line;   /* its number */
    bool terminated; /* false for a last line without an ending */

    enum line_input_state state; /* may change while lines remain */
    const char *cause;

    int descriptor;
    struct decoder *decoder;
    char *window;
    size_t start, next, end, capacity; /* where the line starts, the next one does, and the bytes end */
    unsigned joined;                   /* lines added to the current one */
    char newline;
};

/* `input` is all zero bytes, or was closed; its memory is used again. A failure shows in `state`. */
void line_input_open(struct line_input *input, const char *path);
void line_input_close(struct line_input *input);
void line_input_destroy(struct line_input *input);

/* False when no line is left. */
bool line_input_next(struct line_input *input);

/* Makes the following line part of the current one. False if there is none. */
bool line_input_join(struct line_input *input);

/* Undoes all joins. */
void line_input_unjoin(struct line_input *input);

#endif

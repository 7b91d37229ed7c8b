/* Collects a trace's text into large writes, through gzip if asked. */
#ifndef EARVIZ_PARAVER_SINK_H
#define EARVIZ_PARAVER_SINK_H

#include <stdbool.h>
#include <stdio.h>

/* Writes of one size, a power of two, let the kernel cache the file in pieces of that size. */
enum { PARAVER_SINK_BYTES = 256 << 10 };

/* Writers put text at `at`, after paraver_sink_reserve, and move it on. */
struct paraver_sink {
    char *start, *at;
    bool failed; /* a write failed, which closing the stream reports: there is no point in going on */
    FILE *stream;
    struct paraver_gzip *gzip;
};

void paraver_sink_open(struct paraver_sink *sink, FILE *stream, bool compressed);

/* Writes what is left. The stream stays open. */
void paraver_sink_close(struct paraver_sink *sink);

/* Writes the first PARAVER_SINK_BYTES, which must be there, and keeps the rest. */
void paraver_sink_flush(struct paraver_sink *sink);

/* Returns `at`, with room behind it for PARAVER_SINK_BYTES. */
static inline char *paraver_sink_reserve(struct paraver_sink *sink)
{
    if (sink->at - sink->start >= PARAVER_SINK_BYTES)
        paraver_sink_flush(sink);
    return sink->at;
}

/* Text of any length. */
void paraver_sink_put(struct paraver_sink *sink, const char *text);

#endif

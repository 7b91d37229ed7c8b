/* Collects a trace's text into large writes, through gzip if asked. */
#ifndef EARVIZ_TRACE_BUFFER_H
#define EARVIZ_TRACE_BUFFER_H

#include <stdbool.h>
#include <stdio.h>

/* Writes of one size, a power of two, let the kernel cache the file in pieces of that size. */
enum { TRACE_BUFFER_BYTES = 256 << 10 };

/* Writers put text at `at`, after trace_buffer_reserve, and move it on. */
struct trace_buffer {
    char *start, *at;
    bool failed; /* a write failed, which closing the stream reports: there is no point in going on */
    FILE *stream;
    struct trace_gzip *gzip;
};

/* With a NULL stream, the text is dropped. */
void trace_buffer_open(struct trace_buffer *buffer, FILE *stream, bool compressed);

/* Writes what is left. The stream stays open. */
void trace_buffer_close(struct trace_buffer *buffer);

/* Writes the first TRACE_BUFFER_BYTES, which must be there, and keeps the rest. */
void trace_buffer_flush(struct trace_buffer *buffer);

/* Returns `at`, with room behind it for TRACE_BUFFER_BYTES. */
static inline char *trace_buffer_reserve(struct trace_buffer *buffer)
{
    if (buffer->at - buffer->start >= TRACE_BUFFER_BYTES)
        trace_buffer_flush(buffer);
    return buffer->at;
}

/* Text of any length. */
void trace_buffer_put(struct trace_buffer *buffer, const char *text);

/* The same by its length, and then a line feed. */
void trace_buffer_put_line(struct trace_buffer *buffer, const char *text, size_t length);

#endif

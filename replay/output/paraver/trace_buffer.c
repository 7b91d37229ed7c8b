#include "replay/output/paraver/trace_buffer.h"

#include "replay/base/memory.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, GZIP_MEMORY_LEVEL = 8 };

struct trace_gzip {
    z_stream zlib;
    Bytef packed[64 << 10];
};

void trace_buffer_open(struct trace_buffer *buffer, FILE *stream, bool compressed)
{
    char *start = memory_resize(NULL, TRACE_BUFFER_BYTES, 2);
    *buffer = (struct trace_buffer){.start = start, .at = start, .stream = stream};
    if (!compressed)
        return;
    buffer->gzip = memory_zeroed(1, sizeof *buffer->gzip);
    if (deflateInit2(&buffer->gzip->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
}

/* Bypasses stdio, which would split each write. The rest of a short write goes to stdio, to record errors. */
static void write_bytes(struct trace_buffer *buffer, const void *bytes, size_t size)
{
    if (buffer->failed || !buffer->stream)
        return;
    ssize_t written = write(fileno(buffer->stream), bytes, size);
    size_t done = written > 0 ? (size_t)written : 0;
    if (done < size)
        buffer->failed = fwrite((const char *)bytes + done, 1, size - done, buffer->stream) != size - done ||
                         fflush(buffer->stream) != 0;
}

static void write_front(struct trace_buffer *buffer, size_t size, int zlib_flush)
{
    struct trace_gzip *gzip = buffer->gzip;
    if (!gzip) {
        write_bytes(buffer, buffer->start, size);
        return;
    }
    gzip->zlib.next_in = (Bytef *)buffer->start;
    gzip->zlib.avail_in = (uInt)size;
    do {
        gzip->zlib.next_out = gzip->packed;
        gzip->zlib.avail_out = sizeof gzip->packed;
        deflate(&gzip->zlib, zlib_flush);
        write_bytes(buffer, gzip->packed, sizeof gzip->packed - gzip->zlib.avail_out);
    } while (gzip->zlib.avail_out == 0);
}

void trace_buffer_flush(struct trace_buffer *buffer)
{
    size_t rest = (size_t)(buffer->at - buffer->start) - TRACE_BUFFER_BYTES;
    write_front(buffer, TRACE_BUFFER_BYTES, Z_NO_FLUSH);
    memmove(buffer->start, buffer->start + TRACE_BUFFER_BYTES, rest);
    buffer->at = buffer->start + rest;
}

static void append(struct trace_buffer *buffer, const char *text, size_t length)
{
    for (size_t size; length > 0; text += size, length -= size) {
        size = length < TRACE_BUFFER_BYTES ? length : TRACE_BUFFER_BYTES;
        buffer->at = mempcpy(trace_buffer_reserve(buffer), text, size);
    }
}

void trace_buffer_put(struct trace_buffer *buffer, const char *text)
{
    append(buffer, text, strlen(text));
}

void trace_buffer_put_line(struct trace_buffer *buffer, const char *text, size_t length)
{
    append(buffer, text, length);
    trace_buffer_reserve(buffer);
    *buffer->at++ = '\n';
}

void trace_buffer_close(struct trace_buffer *buffer)
{
    write_front(buffer, (size_t)(buffer->at - buffer->start), Z_FINISH);
    if (buffer->gzip)
        deflateEnd(&buffer->gzip->zlib);
    free(buffer->gzip);
    free(buffer->start);
}

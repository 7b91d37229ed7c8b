#include "replay/output/paraver/paraver_sink.h"

#include "replay/base/memory.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, GZIP_MEMORY_LEVEL = 8 };

struct paraver_gzip {
    z_stream zlib;
    Bytef packed[64 << 10];
};

void paraver_sink_open(struct paraver_sink *sink, FILE *stream, bool compressed)
{
    char *start = memory_resize(NULL, PARAVER_SINK_BYTES, 2);
    *sink = (struct paraver_sink){.start = start, .at = start, .stream = stream};
    if (!compressed)
        return;
    sink->gzip = memory_zeroed(1, sizeof *sink->gzip);
    if (deflateInit2(&sink->gzip->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
}

/* The stream's buffer would cut each write in two. It gets only what a write left, and notes any failure. */
static void write_bytes(struct paraver_sink *sink, const void *bytes, size_t size)
{
    if (sink->failed)
        return;
    ssize_t written = write(fileno(sink->stream), bytes, size);
    size_t done = written > 0 ? (size_t)written : 0;
    if (done < size)
        sink->failed = fwrite((const char *)bytes + done, 1, size - done, sink->stream) != size - done ||
                       fflush(sink->stream) != 0;
}

static void drain(struct paraver_sink *sink, size_t size, int zlib_flush)
{
    struct paraver_gzip *gzip = sink->gzip;
    if (!gzip) {
        write_bytes(sink, sink->start, size);
        return;
    }
    gzip->zlib.next_in = (Bytef *)sink->start;
    gzip->zlib.avail_in = (uInt)size;
    do {
        gzip->zlib.next_out = gzip->packed;
        gzip->zlib.avail_out = sizeof gzip->packed;
        deflate(&gzip->zlib, zlib_flush);
        write_bytes(sink, gzip->packed, sizeof gzip->packed - gzip->zlib.avail_out);
    } while (gzip->zlib.avail_out == 0);
}

void paraver_sink_flush(struct paraver_sink *sink)
{
    size_t rest = (size_t)(sink->at - sink->start) - PARAVER_SINK_BYTES;
    drain(sink, PARAVER_SINK_BYTES, Z_NO_FLUSH);
    memmove(sink->start, sink->start + PARAVER_SINK_BYTES, rest);
    sink->at = sink->start + rest;
}

void paraver_sink_put(struct paraver_sink *sink, const char *text)
{
    for (size_t size; (size = strnlen(text, PARAVER_SINK_BYTES)) > 0; text += size)
        sink->at = mempcpy(paraver_sink_reserve(sink), text, size);
}

void paraver_sink_close(struct paraver_sink *sink)
{
    drain(sink, (size_t)(sink->at - sink->start), Z_FINISH);
    if (sink->gzip)
        deflateEnd(&sink->gzip->zlib);
    free(sink->gzip);
    free(sink->start);
}

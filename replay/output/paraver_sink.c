#include "replay/output/paraver_sink.h"

#include "replay/base/memory.h"

#include <string.h>
#include <zlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, GZIP_MEMORY_LEVEL = 8 };

struct paraver_gzip {
    z_stream zlib;
    Bytef packed[64 << 10];
};

void paraver_sink_open(struct paraver_sink *sink, FILE *stream, bool compressed)
{
    char *start = memory_resize(NULL, PARAVER_SINK_BYTES, 1);
    *sink = (struct paraver_sink){.start = start, .at = start, .stream = stream};
    if (!compressed)
        return;
    sink->gzip = memory_zeroed(1, sizeof *sink->gzip);
    if (deflateInit2(&sink->gzip->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
}

static void write_bytes(struct paraver_sink *sink, const void *bytes, size_t size)
{
    sink->failed = sink->failed || fwrite(bytes, 1, size, sink->stream) != size;
}

static void drain(struct paraver_sink *sink, int zlib_flush)
{
    size_t size = (size_t)(sink->at - sink->start);
    sink->at = sink->start;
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
    drain(sink, Z_NO_FLUSH);
}

void paraver_sink_put(struct paraver_sink *sink, const char *text)
{
    for (size_t size; (size = strnlen(text, PARAVER_SINK_BYTES)) > 0; text += size)
        sink->at = mempcpy(paraver_sink_reserve(sink, size), text, size);
}

void paraver_sink_close(struct paraver_sink *sink)
{
    drain(sink, Z_FINISH);
    if (sink->gzip)
        deflateEnd(&sink->gzip->zlib);
    free(sink->gzip);
    free(sink->start);
}

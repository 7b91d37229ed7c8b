#include "replay/source/decoder.h"

#include "common/annotate.h"
#include "replay/base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { DECODER_BYTES = 64 << 10 };

struct decoder {
    const struct coding *coding;
    struct decoder *below;
    char *bytes; /* those from `start` to `end` wait to be decoded */
    size_t start, end, capacity;
    bool midway; /* within a gzip member or zstd frame */
    z_stream gzip;
    ZSTD_DStream *zstd;
    iconv_t iconv;
};

struct coding {
    const char *magic, *mask; /* four bytes each */
    const char *encoding;

    /* Decodes what waits into *size bytes of room, and sets *size to those used. Returns NULL, or a cause. */
    const char *(*decode)(struct decoder *decoder, char *out, size_t *size);
};

static const char *decode_gzip(struct decoder *decoder, char *out, size_t *size)
{
    z_stream *gzip = &decoder->gzip;
    if (!gzip->state && inflateInit2(gzip, 16 + MAX_WBITS) != Z_OK)
        memory_exhausted();
    /* Tapes and some transfers pad a file with zeros. */
    while (!decoder->midway && decoder->start < decoder->end && decoder->bytes[decoder->start] == 0)
        decoder->start++;
    decoder->midway |= decoder->start < decoder->end;
    gzip->next_in = (Bytef *)decoder->bytes + decoder->start;
    gzip->avail_in = (uInt)(decoder->end - decoder->start);
    gzip->next_out = (Bytef *)out;
    gzip->avail_out = (uInt)*size;
    int status = inflate(gzip, Z_NO_FLUSH);
    decoder->start = decoder->end - gzip->avail_in;
    *size -= gzip->avail_out;
    if (status == Z_STREAM_END) {
        decoder->midway = false;
        status = inflateReset(gzip);
    }
    return status == Z_OK || status == Z_BUF_ERROR ? NULL : "its gzip data are damaged";
}

static const char *decode_zstd(struct decoder *decoder, char *out, size_t *size)
{
    if (!decoder->zstd)
        decoder->zstd = memory_checked(ZSTD_createDStream());
    ZSTD_inBuffer from = {decoder->bytes, decoder->end, decoder->start};
    ZSTD_outBuffer to = {.size = *size};
    to.dst = out;
    size_t status = ZSTD_decompressStream(decoder->zstd, &to, &from);
    if (from.pos > decoder->start || to.pos > 0)
        decoder->midway = status != 0;
    decoder->start = from.pos;
    *size = to.pos;
    return ZSTD_isError(status) ? "its zstd data are damaged, or need a window of more than 128 MiB" : NULL;
}

static const char *decode_text(struct decoder *decoder, char *out, size_t *size)
{
    if (!decoder->iconv) {
        iconv_t converter = iconv_open("UTF-8", decoder->coding->encoding);
        if ((intptr_t)converter == -1)
            return "it is UTF-16, which this system cannot convert; save it as UTF-8";
        decoder->iconv = converter;
    }
    char *from = decoder->bytes + decoder->start;
    size_t left = decoder->end - decoder->start;
    size_t room = *size;
    bool invalid = iconv(decoder->iconv, &from, &left, &out, &room) == (size_t)-1 && errno == EILSEQ;
    decoder->start = decoder->end - left;
    *size -= room;
    return invalid ? "it starts as UTF-16 but does not go on so; save it as UTF-8" : NULL;
}

static const struct coding codings[] = {
    {"\x1f\x8b\x08\0", "\xff\xff\xff\0", NULL, decode_gzip},
    {"\x28\xb5\x2f\xfd", "\xff\xff\xff\xff", NULL, decode_zstd},
    {"\x50\x2a\x4d\x18", "\xf0\xff\xff\xff", NULL, decode_zstd}, /* a skippable frame, as from pzstd */
    {"\xff\xfe\0\0", "\xff\xff\0\0", "UTF-16LE", decode_text},
    {"\xfe\xff\0\0", "\xff\xff\0\0", "UTF-16BE", decode_text},
    {"\0\0\0\0", "\x80\xff\x80\xff", "UTF-16LE", decode_text}, /* ASCII characters without a mark */
    {"\0\0\0\0", "\xff\x80\xff\x80", "UTF-16BE", decode_text},
};

static bool starts_as(const struct coding *coding, const char *bytes)
{
    for (size_t i = 0; i < 4; i++)
        if ((bytes[i] & coding->mask[i]) != coding->magic[i])
            return false;
    return bytes[0] != 0 || bytes[1] != 0;
}

bool decoder_push(struct decoder **decoder, const char *bytes, size_t size)
{
    for (const struct coding *coding = codings; size >= 4 && coding < codings + COUNT_OF(codings); coding++) {
        if (!starts_as(coding, bytes))
            continue;
        struct decoder *top = memory_zeroed(1, sizeof *top);
        *top = (struct decoder){.coding = coding,
                                .below = *decoder,
                                .end = size,
                                .capacity = MAX_OF(size, (size_t)DECODER_BYTES)};
        top->bytes = memcpy(memory_resize(NULL, top->capacity, 1), bytes, size);
        *decoder = top;
        return true;
    }
    return false;
}

void decoder_destroy(struct decoder *decoder)
{
    for (struct decoder *below; decoder; decoder = below) {
        below = decoder->below;
        if (decoder->gzip.state)
            inflateEnd(&decoder->gzip);
        ZSTD_freeDStream(decoder->zstd);
        if (decoder->iconv)
            iconv_close(decoder->iconv);
        free(decoder->bytes);
        free(decoder);
    }
}

static ssize_t read_file(int descriptor, char *bytes, size_t size, const char **cause)
{
    ssize_t result = TEMP_FAILURE_RETRY(read(descriptor, bytes, size));
    if (result < 0)
        *cause = strerror(errno);
    return result;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the stack of decoders */
ssize_t decoder_read(struct decoder *decoder, int descriptor, char *bytes, size_t size, const char **cause)
{
    if (!decoder)
        return read_file(descriptor, bytes, size, cause);
    for (;;) {
        size_t start = decoder->start;
        size_t made = size;
        const char *failure = decoder->coding->decode(decoder, bytes, &made);
        if (failure) {
            *cause = failure;
            return -1;
        }
        if (made > 0)
            return (ssize_t)made;
        if (decoder->start > start)
            continue;
        decoder->end -= start;
        decoder->start = 0;
        memmove(decoder->bytes, decoder->bytes + start, decoder->end);
        ssize_t got = decoder_read(decoder->below, descriptor, decoder->bytes + decoder->end,
                                   decoder->capacity - decoder->end, cause);
        if (got <= 0)
            return got;
        decoder->end += (size_t)got;
    }
}

bool decoder_is_cut(const struct decoder *decoder)
{
    for (; decoder; decoder = decoder->below)
        if (decoder->midway || decoder->start < decoder->end)
            return true;
    return false;
}

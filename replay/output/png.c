#include "replay/output/png.h"

#include "replay/base/text.h"

#include <string.h>
#include <zlib.h>

enum { CHUNK_BYTES = 1 << 16, FILTER_SUB = 1, FILTER_UP = 2 };

static void store_big_endian(uint8_t *at, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(value >> (24 - 8 * i));
}

static void write_chunk(FILE *stream, const char *type, const void *bytes, size_t size)
{
    uint8_t head[8];
    uint8_t tail[4];
    store_big_endian(head, (uint32_t)size);
    memcpy(head + 4, type, 4);
    store_big_endian(tail, (uint32_t)crc32(crc32(0, head + 4, 4), bytes, (uInt)size));
    fwrite(head, 1, sizeof head, stream);
    fwrite(bytes, 1, size, stream);
    fwrite(tail, 1, sizeof tail, stream);
}

static void write_head(FILE *stream, const struct png_image *image)
{
    fputs("\x89PNG\r\n\x1a\n", stream);
    uint8_t header[13] = {[8] = 8, [9] = 2}; /* 8 bits each of red, green and blue */
    store_big_endian(header, (uint32_t)image->width);
    store_big_endian(header + 4, (uint32_t)image->height);
    write_chunk(stream, "IHDR", header, sizeof header);

    uint8_t density[9] = {[8] = 1}; /* per metre */
    store_big_endian(density, (image->dots_per_inch * 10000 + 127) / 254);
    memcpy(density + 4, density, 4);
    write_chunk(stream, "pHYs", density, sizeof density);

    static const char keyword[] = "Title\0\0\0\0"; /* not compressed, in no particular language */
    struct buffer text = {0};
    buffer_append(&text, keyword, sizeof keyword);
    buffer_put(&text, image->title);
    write_chunk(stream, "iTXt", text.data, text.size);
    free(text.data);
}

/* Stores each byte's difference from that of another pixel. It touches one byte more than it stores. */
static void subtract(uint8_t *out, const uint32_t *pixels, const uint32_t *others, size_t count)
{
    const uint32_t high = 0x80808080;
    for (size_t x = 0; x < count; x++) {
        uint32_t difference = ((pixels[x] | high) - (others[x] & ~high)) ^ ((pixels[x] ^ ~others[x]) & high);
        difference = __builtin_bswap32(difference << 8);
        memcpy(out + 3 * x, &difference, sizeof difference);
    }
}

/* Most lines of a figure are much like the one above, and the others are made of runs. */
static void filter_line(uint8_t *out, const struct png_image *image, size_t y)
{
    const uint32_t *line = image->pixels + y * image->width;
    const uint32_t *above = y > 0 ? line - image->width : line;
    if (y > 0 && memcmp(line, above, image->width * sizeof *line) == 0) {
        out[0] = FILTER_UP;
        memset(out + 1, 0, 3 * image->width);
        return;
    }
    long votes_for_up = 0;
    for (size_t x = 1; x < image->width; x += 7)
        votes_for_up += (line[x] == above[x]) - (line[x] == line[x - 1]);
    out[0] = y > 0 && votes_for_up > 0 ? FILTER_UP : FILTER_SUB;
    if (out[0] == FILTER_UP) {
        subtract(out + 1, line, above, image->width);
    } else {
        subtract(out + 1, line, &(uint32_t){0}, 1);
        subtract(out + 4, line + 1, line, image->width - 1);
    }
}

void png_write(FILE *stream, const struct png_image *image)
{
    write_head(stream, image);
    uint8_t *line = memory_zeroed(3 * image->width + 2, 1);
    uint8_t *chunk = memory_resize(NULL, CHUNK_BYTES, 1);
    z_stream packer = {.next_out = chunk, .avail_out = CHUNK_BYTES};
    if (deflateInit2(&packer, 1, Z_DEFLATED, 15, 8, Z_RLE) != Z_OK)
        memory_exhausted();
    for (size_t y = 0; y < image->height; y++) {
        bool last = y + 1 == image->height;
        filter_line(line, image, y);
        packer.next_in = line;
        packer.avail_in = (uInt)(3 * image->width + 1);
        for (bool ended = false; last ? !ended : packer.avail_in > 0;) {
            ended = deflate(&packer, last ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_END;
            if (packer.avail_out == 0 || ended) {
                write_chunk(stream, "IDAT", chunk, CHUNK_BYTES - packer.avail_out);
                packer.next_out = chunk;
                packer.avail_out = CHUNK_BYTES;
            }
        }
    }
    deflateEnd(&packer);
    write_chunk(stream, "IEND", "", 0);
    free(chunk);
    free(line);
}

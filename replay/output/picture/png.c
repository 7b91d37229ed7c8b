#include "replay/output/picture/png.h"

#include "replay/base/text.h"

#include <string.h>
#include <zlib.h>

enum { CHUNK_BYTES = 1 << 16, FILTER_SUB = 1, FILTER_UP = 2, REPEAT_LINES = 4 };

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

/* A zlib stream whose frame we write ourselves, so that packed pieces can be spliced into it. */
struct packing {
    z_stream packer;
    struct buffer packed;
    uLong checksum;
    size_t line_bytes;
    struct buffer repeat; /* REPEAT_LINES lines that equal the one above, packed to stand alone */
    uLong repeat_checksum;
};

static void pack(struct packing *packing, uint8_t *bytes, size_t size, int flush, struct buffer *out)
{
    z_stream *packer = &packing->packer;
    packer->next_in = bytes;
    packer->avail_in = (uInt)size;
    do {
        uint8_t piece[CHUNK_BYTES];
        packer->next_out = piece;
        packer->avail_out = sizeof piece;
        deflate(packer, flush);
        buffer_append(out, piece, sizeof piece - packer->avail_out);
    } while (packer->avail_out == 0);
}

static void prepare_repeat(struct packing *packing)
{
    size_t size = REPEAT_LINES * packing->line_bytes;
    uint8_t *lines = memory_zeroed(size, 1);
    for (size_t at = 0; at < size; at += packing->line_bytes)
        lines[at] = FILTER_UP;
    pack(packing, lines, size, Z_FULL_FLUSH, &packing->repeat);
    packing->repeat_checksum = adler32(1, lines, (uInt)size);
    free(lines);
}

static bool repeats_above(const struct png_image *image, size_t y)
{
    const uint32_t *line = image->pixels + y * image->width;
    return y > 0 && y + REPEAT_LINES <= image->height &&
           memcmp(line, line - image->width, REPEAT_LINES * image->width * sizeof *line) == 0;
}

/* Half of a figure's lines repeat the one above, and packing each of them anew would take as long as the
 * rest. */
static void pack_lines(struct packing *packing, const struct png_image *image)
{
    uint8_t *line = memory_zeroed(packing->line_bytes + 1, 1);
    for (size_t y = 0; y < image->height;) {
        if (repeats_above(image, y)) {
            pack(packing, line, 0, Z_FULL_FLUSH, &packing->packed);
            buffer_append(&packing->packed, packing->repeat.data, packing->repeat.size);
            packing->checksum = adler32_combine(packing->checksum, packing->repeat_checksum,
                                                (z_off_t)(REPEAT_LINES * packing->line_bytes));
            y += REPEAT_LINES;
        } else {
            filter_line(line, image, y++);
            pack(packing, line, packing->line_bytes, Z_NO_FLUSH, &packing->packed);
            packing->checksum = adler32(packing->checksum, line, (uInt)packing->line_bytes);
        }
    }
    pack(packing, line, 0, Z_FINISH, &packing->packed);
    free(line);
}

void png_write(FILE *stream, const struct png_image *image)
{
    struct packing packing = {.checksum = 1, .line_bytes = 3 * image->width + 1};
    if (deflateInit2(&packing.packer, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_RLE) != Z_OK)
        memory_exhausted();
    prepare_repeat(&packing);
    buffer_put(&packing.packed, "\x78\x01"); /* deflate, with the largest window, at the fastest level */
    pack_lines(&packing, image);
    uint8_t checksum[4];
    store_big_endian(checksum, (uint32_t)packing.checksum);
    buffer_append(&packing.packed, checksum, sizeof checksum);
    deflateEnd(&packing.packer);

    write_head(stream, image);
    for (size_t at = 0; at < packing.packed.size; at += CHUNK_BYTES)
        write_chunk(stream, "IDAT", packing.packed.data + at,
                    MIN_OF(packing.packed.size - at, (size_t)CHUNK_BYTES));
    write_chunk(stream, "IEND", "", 0);
    free(packing.packed.data);
    free(packing.repeat.data);
}

#include "replay/output/report/report_pack.h"

#include "common/annotate.h"
#include "common/record.h"
#include "common/wire.h"

#include <math.h>
#include <zlib.h>

enum { LEAST_EXPONENT = -37, MOST_INTEGER_BYTES = 10 };
static const double LEAST_SIZE = 1.1e-37, INFINITE_SIZE = 1e39;

/* Returns where up to `count` more integers go. */
static uint8_t *open_room(struct buffer *pack, size_t count)
{
    size_t needed = pack->size + count * MOST_INTEGER_BYTES + 1;
    if (pack->capacity < needed)
        pack->data = memory_reserve(pack->data, &pack->capacity, needed, 1);
    return (uint8_t *)pack->data + pack->size;
}

static void close_room(struct buffer *pack, uint8_t *end)
{
    *end = '\0';
    pack->size = (size_t)(end - (uint8_t *)pack->data);
}

static inline uint8_t *put_integer(uint8_t *at, int64_t integer)
{
    return wire_store_varint(at, wire_zigzag((uint64_t)integer));
}

void pack_integer(struct buffer *pack, int64_t integer)
{
    close_room(pack, put_integer(open_room(pack, 1), integer));
}

/* A page packs millions of values, and log10 and exp10 would take most of that time. */
static double power_of_ten(int exponent)
{
#define TEN(e) e##0, e##1, e##2, e##3, e##4, e##5, e##6, e##7, e##8, e##9
    static const double powers[][50] = {{TEN(1e0), TEN(1e1), TEN(1e2), TEN(1e3), TEN(1e4)},
                                        {TEN(1e-0), TEN(1e-1), TEN(1e-2), TEN(1e-3), TEN(1e-4)}};
#undef TEN
    return powers[exponent < 0][abs(exponent)];
}

/* The exponent of two puts that of ten at one of two values. */
static int exponent_of(double size)
{
    /* 1233 / 4096 is close enough to log10(2). Counting from 10^-400 makes the division round down. */
    int binary = (int)((union value){.real = size}.natural >> 52) - 1023;
    int exponent = (int)((unsigned)(binary * 1233 + 400 * 4096) / 4096) - 400;
    return exponent + (size >= power_of_ten(exponent + 1));
}

/* The values that have one exponent of ten. Neighbours mostly share it. */
struct decade {
    double least, beyond, factor;
    int64_t first_code;
};

static struct decade find_decade(double size, int digits)
{
    static const int64_t least_mantissas[] = {0, 1, 10, 100, 1000, 10000, 100000, 1000000};
    int exponent = exponent_of(size);
    int64_t least = least_mantissas[digits];
    return (struct decade){
        MAX_OF(power_of_ten(exponent), LEAST_SIZE), MIN_OF(power_of_ten(exponent + 1), INFINITE_SIZE),
        power_of_ten(digits - 1 - exponent), 2 + 9 * least * (exponent - LEAST_EXPONENT) - least};
}

static inline int64_t code_near(struct decade *decade, double value, int digits)
{
    double size = fabs(value);
    if (!(size >= decade->least && size < decade->beyond)) {
        if (!(size >= LEAST_SIZE))
            return !isnan(value);
        size = MIN_OF(size, INFINITE_SIZE);
        *decade = find_decade(size, digits);
    }
    /* A mantissa that rounds up to ten times the least has the code of the next exponent's least. */
    int64_t code = decade->first_code + (int64_t)(size * decade->factor + 0.5);
    return value < 0 ? -code : code;
}

int64_t pack_code(double value, int digits)
{
    return code_near(&(struct decade){0}, value, digits);
}

void pack_cells(struct buffer *pack, const struct grid_cell *cells, size_t count, int digits)
{
    int64_t *means = memory_zeroed(count + 1, sizeof *means);
    struct decade of_means = {0};
    struct decade of_mins = {0};
    struct decade of_maxima = {0};
    uint8_t *at = open_room(pack, 3 * count);
    for (size_t i = 0; i < count; i++) {
        means[i + 1] = code_near(&of_means, cells[i].value[AGGREGATE_MEAN], digits);
        at = put_integer(at, means[i + 1] - means[i]);
    }
    for (size_t i = 0; i < count; i++) {
        at = put_integer(at, means[i + 1] - code_near(&of_mins, cells[i].value[AGGREGATE_MIN], digits));
        at = put_integer(at, code_near(&of_maxima, cells[i].value[AGGREGATE_MAX], digits) - means[i + 1]);
    }
    close_room(pack, at);
    free(means);
}

static char *to_base64(const uint8_t *bytes, size_t size)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = memory_zeroed((size + 2) / 3 * 4 + 1, 1);
    for (size_t at = 0, out = 0; at < size; at += 3) {
        size_t count = MIN_OF(size - at, (size_t)3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            text[out++] = (char)(i <= count ? letters[group >> (18 - 6 * i) & 63] : '=');
    }
    return text;
}

char *pack_finish(struct buffer *pack)
{
    /* Measurements are noise with runs of equal values: searching for longer matches only costs time. */
    z_stream stream = {.next_in = (Bytef *)pack->data, .avail_in = (uInt)pack->size};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS, 8, Z_RLE) != Z_OK)
        memory_exhausted();
    stream.avail_out = (uInt)deflateBound(&stream, pack->size);
    uint8_t *deflated = stream.next_out = memory_resize(NULL, stream.avail_out, 1);
    deflate(&stream, Z_FINISH);
    char *text = to_base64(deflated, stream.total_out);
    deflateEnd(&stream);
    free(deflated);
    free(buffer_take(pack));
    return text;
}

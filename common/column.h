/*
 * The lossless coding of one column of a block; docs/format.md specifies it.
 *
 * Values become 64-bit integers, and those become small residuals. The high part of each residual goes to
 * the main section, which zstd compresses. The low bits, which no compressor could shorten, go to the noise
 * section as they are, so a reader steps over those of the columns it does not want.
 */
#ifndef EARVIZ_COLUMN_H
#define EARVIZ_COLUMN_H

#include "common/annotate.h"
#include "common/record.h"
#include "common/wire.h"

enum column_form { FORM_INTEGER, FORM_DECIMAL, FORM_FLOAT32, FORM_FLOAT64, FORM_TEXT };
enum column_mode { MODE_CONSTANT, MODE_OFFSET, MODE_DELTA };

enum {
    COLUMN_HAS_HOLES = 0x20, /* in the first byte, above the form (3 bits) and the mode (2 bits) */
    COLUMN_MAX_LOW_BITS = 56,
    COLUMN_MAX_DECIMALS = 18,
    COLUMN_SLACK_BYTES = 8, /* writers and readers touch this much past the end of the noise section */
};

extern const double column_powers_of_ten[COLUMN_MAX_DECIMALS + 1];

/* Where the next column goes. */
struct column_sink {
    uint8_t *main, *noise;
};

/* One column of `rows` rows, `count` of which have a value. */
struct column_input {
    enum value_type type;
    size_t rows, count;
    const uint8_t *bitmap; /* a bit per row that has a value; read only if count < rows */
    union value *values;   /* overwritten while encoding. A text column holds its first text throughout */
    uint64_t *scratch;     /* room for 2 * count */
    bool quick; /* put all bits in the noise section where they fit, without seeking the shortest coding */
};

/* Appends at most 48 + rows / 8 + 10 * count bytes and a text to main, and 7 * count to noise. */
void column_encode(struct column_sink *sink, const struct column_input *input);

/* Decodes a column piece by piece. All zero bytes are a column of zeros without holes. */
struct column_reader {
    struct wire high;
    const uint8_t *low, *bitmap;
    uint64_t value, scale; /* the constant, the offset or the last value; the step of the residuals */
    uint32_t low_at, row;
    uint8_t form, mode, low_bits, decimals;
};

/* Takes the next column from the two sections. False if it is malformed. */
MUST_CHECK bool column_open(struct column_reader *reader, struct wire *main, struct wire *noise, size_t rows);

/* Whether the column can be read as a metric of this type. */
bool column_fits(const struct column_reader *reader, enum value_type type);

/* Whether every row has the same value. */
static inline bool column_is_constant(const struct column_reader *reader)
{
    return reader->mode == MODE_CONSTANT && !reader->bitmap;
}

enum { COLUMN_READ_MAX = 64 };

/* Rows go to every `stride`th element of `values` and `present`. */
struct column_output {
    union value *values;
    bool *present;
    size_t stride;
    enum value_type type; /* the metric's; it matters only with as_real */
    bool as_real;         /* whole numbers become reals, and a row without a value NaN instead of zero bits */
};

/*
 * Decodes the next `count` rows, at most COLUMN_READ_MAX and no more than remain. A column without holes sets
 * `present` in its first piece only. False if the column is malformed.
 */
MUST_CHECK bool column_read(struct column_reader *reader, size_t count, const struct column_output *output);

#endif

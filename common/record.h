/* One loop, application, event or context: a time, and a value for some of the catalogue's slots. */
#ifndef EARVIZ_RECORD_H
#define EARVIZ_RECORD_H

#include "common/slotset.h"

/* Step ids are the low 32 bits of EAR's, which arrive sign-extended. */
#define STEP_BATCH UINT32_C(4294967291)
#define STEP_INTERACTIVE UINT32_C(4294967290)
#define STEP_NONE UINT32_C(4294967294) /* also the batch step of PBS and old Slurm */

/* Times are Unix milliseconds from 0 up to this, the end of the year 9999. */
#define TIME_MAX_MS INT64_C(253402300799999)

/* Node names and texts are cut to this length, EAR's own limit. */
enum { TEXT_MAX_BYTES = 255 };

/* What a record is about. The app is EAR's APPID, and 0 where none is known. */
struct lane_key {
    uint64_t job;
    uint64_t app;
    uint32_t step;
    const char *node;
};

/* The metric's type says which member is meant. Text is borrowed. */
union value {
    double real;
    uint64_t natural;
    int64_t integer;
    const char *text;
};

struct record {
    int64_t time_ms; /* 0 in an application, a context and an event that came without a time */
    struct slotset present;
    union value values[SLOT_COUNT]; /* undefined where not present */
};

/* Empties the record. */
static inline void record_clear(struct record *record)
{
    record->time_ms = 0;
    record->present = (struct slotset){{0}};
}

static inline bool record_has(const struct record *record, unsigned slot)
{
    return slotset_has(&record->present, slot);
}

static inline void record_set(struct record *record, unsigned slot, union value value)
{
    slotset_add(&record->present, slot);
    record->values[slot] = value;
}

/* A numeric value as a double. */
static inline double value_number(union value value, enum value_type type)
{
    return type == TYPE_REAL      ? value.real
           : type == TYPE_NATURAL ? (double)value.natural
                                  : (double)value.integer;
}

/* Sets a numeric slot of any type; whole-number types take the nearest value they can hold. */
void record_set_number(struct record *record, unsigned slot, double number);

/* A numeric slot of any type, or NaN where it is not present. */
double record_number(const struct record *record, unsigned slot);

/* A text slot, or "" where it is not present. */
const char *record_text(const struct record *record, unsigned slot);

/* How many bytes of a text are stored: at most TEXT_MAX_BYTES, and no part of a UTF-8 character. */
size_t record_text_bytes(const char *text);

/* A record packed for waiting in a batch: only the values that are present, in the order of their slots. */
struct row {
    int64_t time_ms;
    struct slotset present;
    union value values[];
};

enum { ROW_HEAD_WORDS = sizeof(struct row) / 8, ROW_MAX_WORDS = ROW_HEAD_WORDS + SLOT_COUNT };

/* Packs the record into `row`, which has room for ROW_MAX_WORDS. Returns the 8-byte words used. */
size_t row_pack(struct row *row, const struct record *record);

/* The 8-byte words that a packed row takes. */
size_t row_words(const struct row *row);

#endif

/*
 * The metrics that records can hold; the rows are in metrics.def.
 *
 * A metric has one value per node, socket or GPU. Each value has a slot, its place in a record: GPU 2's
 * power is slot SLOT_GPU_POWER + 2. Slots change between releases; only ids are stored.
 */
#ifndef EARVIZ_CATALOGUE_H
#define EARVIZ_CATALOGUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum record_kind { RECORD_LOOP = 1, RECORD_APPLICATION, RECORD_EVENT, RECORD_CONTEXT, RECORD_KIND_END };

/* Sets of record kinds. */
enum {
    IN_LOOP = 1 << RECORD_LOOP,
    IN_APPLICATION = 1 << RECORD_APPLICATION,
    IN_EVENT = 1 << RECORD_EVENT,
    IN_CONTEXT = 1 << RECORD_CONTEXT,
    IN_SIGNATURE = IN_LOOP | IN_APPLICATION,
    IN_DESCRIPTION = IN_APPLICATION | IN_CONTEXT,
};

enum scope { SCOPE_NODE, SCOPE_SOCKET, SCOPE_GPU, SCOPE_EXTRA };

/* How many values a metric of each scope has. */
enum { WIDTH_NODE = 1, WIDTH_SOCKET = 4, WIDTH_GPU = 8, WIDTH_EXTRA = 256 };

/* Which member of union value holds the metric. */
enum value_type { TYPE_REAL, TYPE_NATURAL, TYPE_INTEGER, TYPE_TEXT };

enum nature {
    NATURE_RATE,  /* per second: adds up over devices, and times seconds gives a total */
    NATURE_LEVEL, /* only its mean and extremes mean something */
    NATURE_COUNT, /* a total over the sample's window */
    NATURE_LABEL, /* an id, flag, date or name: not a measurement */
};

enum slot {
#define METRIC(symbol, id, scope, ...) \
    SLOT_##symbol, SLOT_##symbol##_LAST = SLOT_##symbol + WIDTH_##scope - 1,
#include "common/metrics.def"
#undef METRIC
    SLOT_COUNT
};

struct metric {
    const char *name;       /* as users write it after -m */
    const char *column;     /* EAR 6's CSV column; '#' stands for the socket or GPU number */
    const char *app_column; /* the column in application files, or NULL where it is the same */
    const char *aliases;    /* the column's other spellings, separated by spaces, or NULL */
    const char *label;      /* for people, without the unit */
    const char *unit;       /* empty for a pure number */
    struct {
        double min, max, step; /* the default for -r; all 0 where none makes sense */
    } range;
    struct {
        bool frozen; /* users' views rely on the rest; without it the trace writer derives them */
        int id;
        const char *label; /* NULL: the column */
        int scale;
    } paraver;
    enum scope scope;
    enum value_type type;
    enum nature nature;
    unsigned records; /* the kinds that hold it, as IN_ bits */
    uint16_t id;
    uint16_t slot;  /* the first */
    uint16_t width; /* the number of slots */
    bool quiet;     /* bookkeeping: stored and exported, but left out of traces and statistics */
};

/* All metrics in the order of their ids, EXTRA last. */
extern const struct metric catalogue[];
extern const size_t catalogue_count;
extern const uint16_t catalogue_row_of_slot[];

/* The metric that a slot below SLOT_COUNT belongs to. Its socket or GPU number is slot - metric->slot. */
static inline const struct metric *catalogue_at(unsigned slot)
{
    return &catalogue[catalogue_row_of_slot[slot < SLOT_EXTRA ? slot : SLOT_EXTRA]];
}

/* These return NULL for what the catalogue lacks. Names are matched in any letter case. */
const struct metric *catalogue_by_id(unsigned id);
const struct metric *catalogue_by_name(const char *name);

/* The slot of a CSV column, by any of its spellings and in any letter case, or -1. */
int catalogue_find_column(const char *column);

enum { COLUMN_NAME_BYTES = 96 };

/* Writes the slot's column name in files of the given kind, and returns `name`. Not for extra slots. */
const char *catalogue_column(unsigned slot, enum record_kind kind, char name[COLUMN_NAME_BYTES]);

/* Whether loops hold the metric as a measurement that users plot and summarise. */
bool metric_is_measured(const struct metric *metric);

#endif

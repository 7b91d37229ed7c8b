/* The event types of a trace: their ids, labels and scales, and the .pcf file that lists them. */
#ifndef EARVIZ_PARAVER_TYPES_H
#define EARVIZ_PARAVER_TYPES_H

#include "common/event.h"
#include "replay/analysis/findings/finding.h"
#include "replay/model/job/regions.h"
#include "replay/output/paraver/paraver_objects.h"

/* Users' views hold these ids, so they never change. Those below 1000 are the catalogue's frozen ones. */
enum {
    PARAVER_ID_FINDING = 1000,     /* alone: the costliest finding; plus a finding's number: that one */
    PARAVER_ID_REGION = 9000,      /* the user's innermost region */
    PARAVER_ID_METRIC = 10000,     /* plus ten times the catalogue's id, plus the socket */
    PARAVER_ID_EAR_EVENT = 100000, /* plus EAR's type */
    PARAVER_ID_EXTRA = 1000000,    /* plus a hash of the column's name */
    PARAVER_ID_END = 9000000,
};

enum { PARAVER_PREFIX_BYTES = 16 };

struct paraver_type {
    char prefix[PARAVER_PREFIX_BYTES]; /* ":id:" */
    uint8_t prefix_size;
    bool scaled; /* values are in millionths */
    enum value_type value_type;
    uint32_t id;                    /* the files have it plus the frame's id_offset */
    const struct metric *metric;    /* NULL unless it comes from samples */
    const struct event_type *event; /* NULL unless it is an event of EAR's that has a name */
    const char *name;               /* what a view's template calls it, or NULL */
    char *label;                    /* in the .pcf, where no other type has it */
    char *title;                    /* of a window */
    bool shown;                     /* the trace holds something of it that is worth a window */
    uint64_t not_finite, clamped;   /* how many values could not be written as they were */
};

struct paraver_types {
    ARRAY(struct paraver_type *) all;
    struct hash_table by_id;
    struct paraver_type *of_slot[SLOT_COUNT][2]; /* scaled, then as an exact count; NULL where not written */
    struct slotset opening_only;                 /* always zero, so written once for views to find them */
    const struct findings *findings;
    const struct regions *regions;
    const struct paraver_frame *frame;
    bool coarse;
};

/* Makes the types of the job's metrics and findings. In a `coarse` trace all values are real. */
void paraver_types_open(struct paraver_types *types, const struct job *job, const struct slotset *slots,
                        const struct findings *findings, const struct paraver_frame *frame, bool coarse);
void paraver_types_add_regions(struct paraver_types *types, const struct regions *regions);
void paraver_types_close(struct paraver_types *types);

/* The type of one of EAR's events, which is made if it is new. NULL for a number too large to have an id. */
const struct paraver_type *paraver_types_event(struct paraver_types *types, uint64_t ear_type);

/* Puts `all` in the order of the ids. */
void paraver_types_sort(struct paraver_types *types);

/* Appends the text of the .pcf file: in a merged trace, the application's and then our types. */
void paraver_types_describe(const struct paraver_types *types, struct buffer *text);

/* Warns of the values that could not be written as they were. */
void paraver_types_warn(const struct paraver_types *types, struct reporter *reporter);

#endif

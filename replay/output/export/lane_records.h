/* A lane's records of one kind, whole and unchanged, for the outputs that copy them. */
#ifndef EARVIZ_LANE_RECORDS_H
#define EARVIZ_LANE_RECORDS_H

#include "replay/model/cursor.h"
#include "replay/model/event_cursor.h"

struct lane_records {
    struct record record; /* the current one */

    const struct lane *lane;
    enum record_kind kind;
    size_t index, slot_count;
    uint16_t slots[SLOT_COUNT];
    struct cursor *loops;
    struct event_cursor events;
};

/* Loops and events are those of the selected window. */
void lane_records_open(struct lane_records *records, const struct lane *lane, enum record_kind kind);
bool lane_records_next(struct lane_records *records);
void lane_records_close(struct lane_records *records);

#endif

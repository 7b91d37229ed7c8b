/* A lane's events in time order. */
#ifndef EARVIZ_EVENT_CURSOR_H
#define EARVIZ_EVENT_CURSOR_H

#include "common/event.h"
#include "replay/model/lane.h"
#include "replay/model/storage/scan.h"

struct event {
    int64_t time_ms; /* as reported: 0 for EARL's closing summaries */
    int64_t at_ms;   /* where to show it: within the lane's span, and at its end for the summaries */
    uint64_t type;
    int64_t value;
};

struct event_cursor {
    const struct lane *lane;
    struct scan scan;
    int64_t from_ms, to_ms;
    bool in_summaries;
    struct event event;
};

/* The events whose at_ms lies from from_ms to to_ms, both included. */
void event_cursor_open(struct event_cursor *cursor, const struct lane *lane, int64_t from_ms, int64_t to_ms);

/* The next event, or NULL at the end. The summaries come last. */
const struct event *event_cursor_next(struct event_cursor *cursor);
void event_cursor_close(struct event_cursor *cursor);

/* Makes the record that stores an event. */
void event_to_record(const struct event *event, struct record *record);

#endif

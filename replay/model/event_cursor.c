#include "replay/model/event_cursor.h"

void event_cursor_open(struct event_cursor *cursor, const struct lane *lane, int64_t from_ms, int64_t to_ms)
{
    static const uint16_t slots[] = {SLOT_EVENT_TYPE, SLOT_EVENT_VALUE};
    *cursor = (struct event_cursor){.lane = lane, .from_ms = from_ms, .to_ms = to_ms};
    scan_open(&cursor->scan, lane->store, lane->events.blocks.items, lane->events.blocks.count, slots,
              COUNT_OF(slots), false);
    if (from_ms > lane->start_ms)
        scan_seek(&cursor->scan, scan_find_block(&cursor->scan, from_ms));
}

static const struct event *current(struct event_cursor *cursor, int64_t at_ms)
{
    const struct scan *scan = &cursor->scan;
    cursor->event = (struct event){scan->time_ms, at_ms, scan->values[0].natural, scan->values[1].integer};
    return &cursor->event;
}

const struct event *event_cursor_next(struct event_cursor *cursor)
{
    const struct lane *lane = cursor->lane;
    struct scan *scan = &cursor->scan;
    while (!cursor->in_summaries && scan_next(scan)) {
        int64_t at_ms = MIN_OF(MAX_OF(scan->time_ms, lane->start_ms), lane->end_ms);
        if (scan->time_ms != 0 && at_ms > cursor->to_ms)
            break;
        if (scan->time_ms != 0 && at_ms >= cursor->from_ms)
            return current(cursor, at_ms);
    }
    if (lane->end_ms < cursor->from_ms || lane->end_ms > cursor->to_ms || scan->block_count == 0 ||
        scan->blocks[0].first_ms != 0)
        return NULL;
    /* Having no time, the summaries are stored first. */
    if (!cursor->in_summaries)
        scan_seek(scan, 0);
    cursor->in_summaries = true;
    return scan_next(scan) && scan->time_ms == 0 ? current(cursor, lane->end_ms) : NULL;
}

void event_cursor_close(struct event_cursor *cursor)
{
    scan_close(&cursor->scan);
}

void event_to_record(const struct event *event, struct record *record)
{
    record_clear(record);
    record->time_ms = event->time_ms;
    record_set(record, SLOT_EVENT_TYPE, (union value){.natural = event->type});
    record_set(record, SLOT_EVENT_VALUE, (union value){.integer = event->value});
}

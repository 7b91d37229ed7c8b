#include "replay/output/export/lane_records.h"

void lane_records_open(struct lane_records *records, const struct lane *lane, enum record_kind kind)
{
    records->lane = lane;
    records->kind = kind;
    records->index = 0;
    if (kind == RECORD_LOOP) {
        records->slot_count = slotset_list(&lane->loops.present, records->slots);
        records->loops = cursor_open(lane, records->slots, records->slot_count, CURSOR_EXACT);
    } else if (kind == RECORD_EVENT) {
        event_cursor_open(&records->events, lane, lane->from_ms, lane->to_ms);
    }
}

bool lane_records_next(struct lane_records *records)
{
    if (records->kind == RECORD_LOOP) {
        const struct sample *sample = cursor_next(records->loops);
        if (sample)
            record_assemble(&records->record, sample->time_ms, records->slots, records->slot_count,
                            sample->values, sample->present);
        return sample;
    }
    if (records->kind == RECORD_EVENT) {
        const struct event *event = event_cursor_next(&records->events);
        if (event)
            event_to_record(event, &records->record);
        return event;
    }
    if (records->kind == RECORD_APPLICATION)
        return lane_application(records->lane, records->index++, &records->record);
    return records->index++ == 0 && lane_context(records->lane, &records->record);
}

void lane_records_close(struct lane_records *records)
{
    if (records->kind == RECORD_LOOP)
        cursor_close(records->loops);
    else if (records->kind == RECORD_EVENT)
        event_cursor_close(&records->events);
}

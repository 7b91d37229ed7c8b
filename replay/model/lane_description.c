#include "replay/model/lane_description.h"

#include "replay/model/cursor.h"

#include <math.h>

static int64_t reported_duration_ms(const struct record *application)
{
    double seconds = record_number(application, SLOT_ITERATION_TIME);
    if (!(seconds > 0))
        seconds = record_number(application, SLOT_DAEMON_TIME);
    return seconds > 0 && seconds < 1e9 ? llround(seconds * 1000) : 0;
}

static void keep_text(const char **text, const struct record *record, unsigned slot)
{
    const char *candidate = record_text(record, slot);
    if (**text == '\0' && candidate[strspn(candidate, " ")] != '\0')
        *text = candidate;
}

static void keep_texts(struct lane *lane, const struct record *record)
{
    keep_text(&lane->name, record, SLOT_JOB_NAME);
    keep_text(&lane->user, record, SLOT_USER);
    keep_text(&lane->account, record, SLOT_ACCOUNT);
    keep_text(&lane->policy, record, SLOT_POLICY);
}

/* Widens the lane over the records of a series, leaving out the events that came without a time. */
static void cover(struct lane *lane, const struct series *series)
{
    for (size_t i = 0; i < series->blocks.count; i++) {
        const struct block_ref *block = &series->blocks.items[i];
        if (block->last_ms == 0 && series == &lane->events)
            continue;
        bool starts_untimed = block->first_ms == 0 && series == &lane->events;
        lane->start_ms = MIN_OF(lane->start_ms, starts_untimed ? block->last_ms : block->first_ms);
        lane->end_ms = MAX_OF(lane->end_ms, block->last_ms);
    }
}

void lane_describe(struct lane *lane)
{
    struct record record;
    int64_t duration_ms = 0;
    bool ended = false;
    lane->name = lane->user = lane->account = lane->policy = "";
    lane->start_ms = INT64_MAX;
    lane->end_ms = 0;
    for (size_t i = 0; lane_application(lane, i, &record); i++) {
        int64_t start_ms = application_start_ms(&record);
        int64_t end_ms = application_end_ms(&record);
        /* EAR 4.3 prints neither time. A start without an end is a step that never reported its end. */
        ended |= start_ms == 0 || end_ms >= start_ms;
        if (start_ms > 0)
            lane->start_ms = MIN_OF(lane->start_ms, start_ms);
        lane->end_ms = MAX_OF(lane->end_ms, MAX_OF(start_ms, end_ms));
        duration_ms = MAX_OF(duration_ms, reported_duration_ms(&record));
        keep_texts(lane, &record);
    }
    if (lane_context(lane, &record))
        keep_texts(lane, &record);

    bool has_start = lane->start_ms != INT64_MAX;
    int64_t reported_end_ms = lane->end_ms;
    cover(lane, &lane->loops);
    /* A requeued job may keep its lane, and the end of an earlier run says nothing of the last. */
    bool ran_again = reported_end_ms > 0 && lane->end_ms - reported_end_ms > lane->rule->least_ms &&
                     !lane_is_whole_node(lane);
    lane->unfinished = !ended || ran_again;
    if (!has_start && lane->loops.count > 0)
        lane->start_ms = MAX_OF(0, lane->start_ms - cursor_first_distance_ms(lane));
    if (!has_start && lane->loops.count == 0)
        cover(lane, &lane->events);
    lane->untimed = lane->start_ms == INT64_MAX && lane->end_ms == 0;
    if (lane->untimed)
        lane->end_ms = duration_ms;
    if (lane->start_ms == INT64_MAX)
        lane->start_ms = MAX_OF(0, lane->end_ms - duration_ms);
    lane->from_ms = lane->start_ms;
    lane->to_ms = lane->end_ms;
}

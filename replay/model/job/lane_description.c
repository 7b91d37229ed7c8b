#include "replay/model/job/lane_description.h"

#include "replay/model/cursor.h"
#include "replay/model/job/gpu_identity.h"

#include <math.h>

static const int64_t YEAR_MS = INT64_C(366) * 24 * 3600 * 1000;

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

/* What a lane's application records say, all taken together. */
struct reported {
    int64_t start_ms, end_ms, duration_ms;
    int64_t first_end_ms, last_start_ms;
    bool ended;
    struct slotset nonzero;
};

static void add_application(struct lane *lane, struct reported *reported, const struct record *record)
{
    int64_t start_ms = application_start_ms(record);
    int64_t end_ms = application_end_ms(record);
    /* EAR 4.3 prints neither time. A start without an end is a step that never reported its end. */
    reported->ended |= start_ms == 0 || end_ms >= start_ms;
    if (start_ms > 0) {
        reported->start_ms = MIN_OF(reported->start_ms, start_ms);
        reported->last_start_ms = MAX_OF(reported->last_start_ms, start_ms);
        reported->first_end_ms = MIN_OF(reported->first_end_ms, MAX_OF(start_ms, end_ms));
    }
    reported->end_ms = MAX_OF(reported->end_ms, MAX_OF(start_ms, end_ms));
    reported->duration_ms = MAX_OF(reported->duration_ms, reported_duration_ms(record));
    SLOTSET_EACH (slot, &record->present)
        if (catalogue_at(slot)->type != TYPE_TEXT && record->values[slot].natural != 0)
            slotset_add(&reported->nonzero, slot);
    lane->under_earl |= application_is_by_earl(lane, record);
    keep_texts(lane, record);
}

/*
 * A node whose clock is not yet set stamps a record with 1970, and one whose clock is wrong with any year.
 * Narrows the lane to the samples within a year of `anchor_ms`, a time at which it surely ran.
 */
static void leave_out_stray_samples(struct lane *lane, const struct reported *reported, int64_t anchor_ms)
{
    if (anchor_ms - lane->start_ms < YEAR_MS && lane->end_ms - anchor_ms < YEAR_MS)
        return;
    struct cursor *cursor = cursor_open_window(lane, NULL, 0, CURSOR_REAL, lane->start_ms, lane->end_ms);
    int64_t start_ms = reported->start_ms;
    int64_t end_ms = reported->end_ms;
    for (const struct sample *sample; (sample = cursor_next(cursor));) {
        if (llabs(sample->time_ms - anchor_ms) < YEAR_MS) {
            start_ms = MIN_OF(start_ms, sample->time_ms);
            end_ms = MAX_OF(end_ms, sample->time_ms);
        } else {
            lane->stray_samples++;
        }
    }
    cursor_close(cursor);
    if (start_ms <= end_ms) {
        lane->start_ms = start_ms;
        lane->end_ms = end_ms;
    }
}

/* The time of the sample in the middle, if the lane spans over a year; else of any. */
static int64_t middle_sample_ms(const struct lane *lane)
{
    int64_t time_ms = lane->start_ms;
    if (lane->end_ms - lane->start_ms < YEAR_MS)
        return time_ms;
    struct cursor *cursor = cursor_open_window(lane, NULL, 0, CURSOR_REAL, lane->start_ms, lane->end_ms);
    const struct sample *sample;
    for (uint64_t i = 0; i <= lane->loops.count / 2 && (sample = cursor_next(cursor)); i++)
        time_ms = sample->time_ms;
    cursor_close(cursor);
    return time_ms;
}

/* Without a reported start, the samples say when it ran and the record how long, if that is longer. */
static void place_by_samples(struct lane *lane, int64_t duration_ms)
{
    int64_t distance_ms = cursor_first_distance_ms(lane);
    lane->start_ms = MAX_OF(0, lane->start_ms - distance_ms);
    int64_t unsampled_ms = duration_ms - (lane->end_ms - lane->start_ms);
    if (unsampled_ms <= 0)
        return;
    lane->end_ms += MIN_OF(unsampled_ms, distance_ms);
    lane->start_ms = MAX_OF(0, lane->end_ms - duration_ms);
}

static void describe_times(struct lane *lane, const struct reported *reported)
{
    bool has_start = reported->start_ms != INT64_MAX;
    lane->start_ms = reported->start_ms;
    lane->end_ms = reported->end_ms;
    cover(lane, &lane->loops);
    lane->stray_samples = 0;
    if (lane->loops.count > 0)
        leave_out_stray_samples(lane, reported, has_start ? reported->last_start_ms : middle_sample_ms(lane));
    /* A requeued job may keep its lane, and the end of an earlier run says nothing of the last. */
    int64_t least_ms = lane->rule->least_ms;
    bool sampled = !lane_is_whole_node(lane);
    bool ran_again = sampled && reported->end_ms > 0 && lane->end_ms - reported->end_ms > least_ms;
    bool ran_before = sampled && has_start && reported->start_ms - lane->start_ms > least_ms;
    lane->unfinished = !reported->ended || ran_again;
    lane->ran_repeatedly =
        has_start && (ran_again || ran_before || reported->last_start_ms > reported->first_end_ms);
    if (!has_start && lane->loops.count > 0)
        place_by_samples(lane, reported->end_ms == 0 ? reported->duration_ms : 0);
    if (!has_start && lane->loops.count == 0)
        cover(lane, &lane->events);
    lane->untimed = lane->start_ms == INT64_MAX && lane->end_ms == 0;
    if (lane->untimed)
        lane->end_ms = reported->duration_ms;
    if (lane->start_ms == INT64_MAX)
        lane->start_ms = MAX_OF(0, lane->end_ms - reported->duration_ms);
    lane->from_ms = lane->start_ms;
    lane->to_ms = lane->end_ms;
}

static unsigned small_number(const struct record *record, unsigned slot)
{
    return record_has(record, slot) ? (unsigned)MIN_OF(record->values[slot].natural, UINT16_MAX) : 0;
}

static void describe_grant(struct lane *lane, const struct record *context, const struct slotset *nonzero)
{
    lane->grant = !record_has(context, SLOT_EXCLUSIVE)    ? GRANT_UNKNOWN
                  : small_number(context, SLOT_EXCLUSIVE) ? GRANT_WHOLE_NODE
                                                          : GRANT_PART_OF_NODE;
    lane->job_cpus = small_number(context, SLOT_JOB_CPUS);
    lane->restart_count = small_number(context, SLOT_RESTART_COUNT);
    lane->saw_other_jobs = slotset_has(nonzero, SLOT_OTHER_JOBS);
    unsigned busy = 0;
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        busy |= (unsigned)slotset_has(nonzero, SLOT_GPU_UTIL + gpu) << gpu;
    gpu_identity_describe(lane, context, slotset_devices(nonzero, SCOPE_GPU), busy);
}

/* EARL's user is whatever LOGNAME held, which a portal or sudo may have left from someone else. */
static void prefer_scheduled_user(struct lane *lane, const struct record *context)
{
    const char *user = record_text(context, SLOT_USER);
    if (*user && (record_has(context, SLOT_CLUSTER) || record_has(context, SLOT_JOB_CPUS)))
        lane->user = user;
}

void lane_describe(struct lane *lane)
{
    struct reported reported = {
        .start_ms = INT64_MAX, .first_end_ms = INT64_MAX, .nonzero = lane->loops.nonzero};
    struct record record;
    lane->name = lane->user = lane->account = lane->policy = "";
    lane->under_earl = lane->loops.count > 0 && !lane_is_whole_node(lane);
    for (size_t i = 0; lane_application(lane, i, &record); i++)
        add_application(lane, &reported, &record);
    lane_context(lane, &record);
    keep_texts(lane, &record);
    prefer_scheduled_user(lane, &record);
    describe_times(lane, &reported);
    describe_grant(lane, &record, &reported.nonzero);
}

struct lane *lane_part_create(const struct lane *lane, int64_t from_ms, int64_t to_ms)
{
    struct lane *part = memory_zeroed(1, sizeof *part);
    *part = *lane;
    memset(&part->applications, 0, sizeof part->applications);
    part->name = part->user = part->account = part->policy = "";
    part->start_ms = MAX_OF(lane->start_ms, from_ms);
    part->end_ms = MIN_OF(lane->end_ms, to_ms);
    struct record record;
    for (size_t i = 0; lane_application(lane, i, &record); i++) {
        if (application_start_ms(&record) < from_ms || application_start_ms(&record) > to_ms)
            continue;
        *ARRAY_PUSH(&part->applications) = lane->applications.items[i];
        keep_texts(part, &record);
    }
    part->unfinished = part->applications.count == 0 || (lane->unfinished && lane->end_ms <= to_ms);
    return part;
}

void lane_part_destroy(struct lane *part)
{
    free(part->applications.items);
    free(part);
}

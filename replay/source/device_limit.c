#include "replay/source/device_limit.h"

#include "replay/model/cursor.h"

#include <inttypes.h>

static const struct device_kind {
    const char *name;
    uint16_t count_slot, last_slot;
    int most;
} kinds[] = {{"GPUs", SLOT_GPU_COUNT, SLOT_GPU_POWER + WIDTH_GPU - 1, WIDTH_GPU},
             {"sockets", SLOT_SOCKET_COUNT, SLOT_TEMPERATURE + WIDTH_SOCKET - 1, WIDTH_SOCKET}};

/* Decodes a sample only where the loops fill the slots of the last device. */
static bool loops_exceed(const struct lane *lane, const struct device_kind *kind)
{
    if (!slotset_has(&lane->loops.nonzero, kind->count_slot) ||
        !slotset_has(&lane->loops.present, kind->last_slot))
        return false;
    struct cursor *cursor = cursor_open(lane, &kind->count_slot, 1, CURSOR_REAL);
    const struct sample *first = cursor_next(cursor);
    bool exceeds = first && first->values[0].real > kind->most;
    cursor_close(cursor);
    return exceeds;
}

static bool check_lane(const struct lane *lane, struct error *error)
{
    /* CSV files have no counts, and their reader sees the further columns. */
    if (lane->origin == ORIGIN_CSV || lane->origin == ORIGIN_EACCT)
        return true;
    struct record application;
    bool by_application = lane->loops.count == 0 && lane_application(lane, 0, &application);
    for (const struct device_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (by_application ? record_number(&application, kind->count_slot) > kind->most
                           : loops_exceed(lane, kind))
            return error_set(
                error, "cannot read job %" PRIu64 " from %s: %.200s is past the limit of %d %s on a node",
                lane->key.job, origin_name(lane->origin), lane->key.node, kind->most, kind->name);
    return true;
}

bool device_limit_check(const struct view *view, struct error *error)
{
    for (const struct job *job = view->jobs; job < view->jobs + view->job_count; job++)
        for (size_t i = 0; i < job->group.lane_count; i++)
            if (!check_lane(job->group.lanes[i], error))
                return false;
    return true;
}

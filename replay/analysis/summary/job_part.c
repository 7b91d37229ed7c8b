#include "replay/analysis/summary/job_part.h"

#include "replay/model/cursor.h"

static bool is_cut(const struct lane *lane)
{
    return lane->from_ms > lane->start_ms || lane->to_ms < lane->end_ms;
}

bool job_part_cuts_time(const struct group *group)
{
    for (size_t i = 0; i < group->lane_count; i++)
        if (is_cut(group->lanes[i]))
            return true;
    return false;
}

bool job_part_cuts_record(struct lane *const *lanes, size_t count)
{
    bool has_loops = false;
    for (size_t i = 0; i < count; i++)
        has_loops |= lanes[i]->loops.count > 0;
    /* Beside loops, the daemon's record gives no metrics. */
    for (size_t i = 0; i < count; i++)
        if (is_cut(lanes[i]) && lanes[i]->loops.count == 0 && (lanes[i]->under_earl || !has_loops))
            return true;
    return false;
}

static uint64_t count_loops(const struct lane *lane)
{
    if (!is_cut(lane))
        return lane->loops.count;
    uint64_t count = 0;
    struct cursor *cursor = cursor_open_window(lane, NULL, 0, CURSOR_REAL, lane->from_ms, lane->end_ms);
    for (const struct sample *sample; (sample = cursor_next(cursor)) && sample->end_ms <= lane->to_ms;)
        count++;
    cursor_close(cursor);
    return count;
}

uint64_t job_part_count_loops(const struct group *group)
{
    uint64_t count = 0;
    for (size_t i = 0; i < group->lane_count; i++)
        count += count_loops(group->lanes[i]);
    return count;
}

size_t job_part_count_runs(const struct job *job, const struct group *group)
{
    size_t count = 0;
    for (const struct run *run = job->runs.items; run < job->runs.items + job->runs.count; run++)
        count += run->from_ms <= group->to_ms && run->to_ms >= group->from_ms;
    return count;
}

#include "replay/source/joined_log.h"

#include <inttypes.h>

static int64_t shared_ms(const struct step *step, const struct darshan *log)
{
    return MIN_OF(step->group.to_ms, log->end_ms) - MAX_OF(step->group.from_ms, log->start_ms);
}

/* The step that ran for most of the log's time; a batch script spans it too, but did not do the I/O. */
static const struct step *step_of_log(const struct job *job, const struct darshan *log)
{
    const struct step *best = job->steps;
    int64_t best_ms = INT64_MIN;
    for (const struct step *step = job->steps; step < job->steps + job->step_count; step++) {
        if (shared_ms(step, log) > best_ms && (step->id < STEP_INTERACTIVE || best_ms < 0)) {
            best = step;
            best_ms = shared_ms(step, log);
        }
    }
    return best;
}

void joined_log_offer(struct joined_log *joined, const struct job *job)
{
    const struct step *step = job->id == joined->log.job ? step_of_log(job, &joined->log) : NULL;
    if (step && (!joined->step || shared_ms(step, &joined->log) > shared_ms(joined->step, &joined->log)))
        joined->step = step;
}

void joined_log_force(struct joined_log *joined, const struct job *job, struct reporter *reporter)
{
    joined->step = step_of_log(job, &joined->log);
    reporter_say(reporter, REPORT_WARNING,
                 "a Darshan log names job %" PRIu64 ", but is joined to job %" PRIu64 " as asked",
                 joined->log.job, job->id);
}

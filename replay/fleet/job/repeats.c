#include "replay/fleet/job/repeats.h"

#include "replay/fleet/job/measures.h"

#include <math.h>

static int compare_times(double a_s, double b_s)
{
    return COMPARE(fmax(a_s, 0), fmax(b_s, 0));
}

int repeats_compare(const void *a, const void *b)
{
    const struct fleet_job *x = a;
    const struct fleet_job *y = b;
    int order = x->id != y->id ? COMPARE(x->id, y->id) : COMPARE(x->step, y->step);
    order = order != 0 ? order : compare_times(x->start_s, y->start_s);
    order = order != 0 ? order : compare_times(x->log_start_s, y->log_start_s);
    return order != 0 ? order : COMPARE(x->read_order, y->read_order);
}

/* Also true where a time is unknown. */
static bool overlap(const struct fleet_job *x, const struct fleet_job *y)
{
    return x->start_s == y->start_s || !(x->end_s <= y->start_s || y->end_s <= x->start_s);
}

static void omit_repeats(struct fleet_job *jobs, size_t count)
{
    struct fleet_job *last = jobs;
    for (struct fleet_job *job = jobs + 1; job < jobs + count; job++) {
        bool same_step = job->step == last->step;
        bool same_start = same_step && compare_times(job->start_s, last->start_s) == 0;
        if (same_start && compare_times(job->log_start_s, last->log_start_s) != 0) {
            /* Each of a step's Darshan logs has a row, with all of the step's energy. */
            measures_scale_energy(job, NAN);
        } else if (same_step && job->states_quality != last->states_quality && overlap(job, last)) {
            /* Releases may differ on when a step began. The newer one's row counts. */
            (job->states_quality ? last : job)->omission = OMITTED_REPEAT;
        } else if (same_start) {
            job->omission = OMITTED_REPEAT;
        }
        last = job->omission == OMITTED_REPEAT ? last : job;
    }
}

static void settle_enclosing_step(struct fleet_job *enclosing, const struct fleet_job *numbered, size_t count)
{
    double steps_j = 0;
    for (const struct fleet_job *step = numbered; step < numbered + count; step++) {
        if (step->omission == OMITTED_REPEAT || !overlap(step, enclosing))
            continue;
        steps_j += fmax(step->energy_j, 0);
        if (step->omission == OMITTED_NOT && enclosing->omission == OMITTED_NOT)
            enclosing->omission = OMITTED_ENCLOSING;
    }
    if (!enclosing->states_quality)
        measures_scale_energy(enclosing, fmax(1 - steps_j / enclosing->energy_j, 0));
}

void repeats_resolve(struct fleet_job *jobs, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t numbered = 0;
        for (; end < count && jobs[end].id == jobs[first].id; end++)
            numbered += !step_is_allocation(jobs[end].step);
        omit_repeats(jobs + first, end - first);
        for (size_t i = first + numbered; i < end; i++)
            settle_enclosing_step(&jobs[i], jobs + first, numbered);
    }
}

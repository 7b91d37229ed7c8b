#include "replay/model/missing_loops.h"

#define TOO_SHORT "it ended before EARL's first measurement, after 10 to 30 s"
#define LOOPS_OFF "EARL_REPORT_LOOPS=0 kept its loops out of the database"
#define START_EARL \
    "use srun --ear=on or erun, and name a program without MPI, OpenMP or CUDA in EAR_LOADER_APPLICATION"

const char *missing_loops_cause(struct lane *const *lanes, size_t count, uint64_t job)
{
    bool with_earl = false;
    bool without_earl = false;
    bool only_timelines = true;
    for (size_t i = 0; i < count; i++) {
        struct record application;
        if (lanes[i]->key.job != job)
            continue;
        only_timelines &= lanes[i]->origin == ORIGIN_TIMELINE;
        /* Up to EAR 5.1, CSV files do not say whether EARL ran. */
        for (size_t k = 0; lane_application(lanes[i], k, &application); k++) {
            with_earl |= record_number(&application, SLOT_EARL_ENABLED) > 0;
            without_earl |= record_number(&application, SLOT_EARL_ENABLED) == 0;
        }
    }
    if (with_earl)
        return only_timelines ? TOO_SHORT : TOO_SHORT ", or " LOOPS_OFF;
    if (without_earl)
        return "it ran without EARL, as with --ear=off; " START_EARL;
    return TOO_SHORT ", or " LOOPS_OFF ", or it ran without EARL; " START_EARL;
}

/*
 * Prints the jobs of each batch of ended_jobs_read on a line, each with its number of lanes:
 * list-batches DATABASE AFTER_S UNTIL_S BATCH_LANES [USER [NAME_PATTERN]]. An empty USER is any.
 */
#include "replay/source/database/ended_jobs.h"

#include <inttypes.h>
#include <stdio.h>

static bool print_batch(void *context, const struct view *view, struct error *error)
{
    (void)context, (void)error;
    for (const struct job *job = view->jobs; job < view->jobs + view->job_count; job++)
        printf("%" PRIu64 ":%zu ", job->id, job->group.lane_count);
    putchar('\n');
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    struct ended_jobs_request request = {.after_ms = strtoll(argv[2], NULL, 10) * 1000,
                                         .until_ms = strtoll(argv[3], NULL, 10) * 1000,
                                         .batch_lanes = strtoul(argv[4], NULL, 10),
                                         .users = &(struct texts){argv + 5, .count = argc > 5 && *argv[5]},
                                         .name_patterns = &(struct texts){argv + argc - 1, .count = argc > 6},
                                         .receive = print_batch};
    struct error error = {0};
    bool done =
        ended_jobs_read(&(struct source_request){.database = argv[1]}, &request, &error) == SOURCE_READY;
    if (!done)
        fprintf(stderr, "%s\n", error.text);
    return !done;
}

/* A job followed while its timelines grow, for --serve and --watch. Use it from one thread at a time. */
#ifndef EARVIZ_LIVE_H
#define EARVIZ_LIVE_H

#include "replay/source/live/job_index.h"
#include "replay/source/load.h"

struct live;

/*
 * Starts following the selection and reads what there is. No record needs to exist yet, nor any
 * PATH. A job that has no timeline is taken from the other sources as it is, until it gets one.
 */
MUST_CHECK struct live *live_open(const struct source_request *request, const struct selection *selection,
                                  struct error *error);

/* The same for one job of an index, which must outlast it. It is silent, and only live_poll reads. */
NEVER_NULL struct live *live_open_indexed(const struct source_request *request,
                                          const struct selection *selection, const struct job_index *index,
                                          uint64_t job);
void live_close(struct live *live);

/*
 * Reads the bytes that the timelines have gained, or all of them again if one was deleted or replaced. If
 * that sets *changed, earlier jobs and cursors are void.
 */
MUST_CHECK bool live_poll(struct live *live, bool *changed, struct error *error);

/* From the next poll on, the job shares its nodes with these, which must last. Call it when they change. */
void live_set_neighbours(struct live *live, const struct tenancies *neighbours);

/* Closes the timelines that reading the job's samples has left open. */
void live_close_files(struct live *live);

/* NULL before the first record. Its lanes gain samples mostly after their last one. */
const struct job *live_job(const struct live *live);

/*
 * Gives the job the regions that the markers have recorded so far. While `job_runs`, marks that took long to
 * read are not read again for a while. Damage in them is passed over in silence.
 */
void live_read_regions(struct live *live, bool job_runs);

/* How often all was read again. Nothing that was worked out before then still holds. */
uint64_t live_restarts(const struct live *live);

/* The first message of damage in the timelines, or NULL. */
const char *live_damage(const struct live *live);

/* "job 1001 in /scratch/timelines", for free(). */
NEVER_NULL char *live_describe_awaited(const struct live *live);

#endif

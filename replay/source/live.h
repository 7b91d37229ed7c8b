/* A job followed while its timelines grow, for --serve and --watch. Use it from one thread at a time. */
#ifndef EARVIZ_LIVE_H
#define EARVIZ_LIVE_H

#include "replay/source/load.h"

struct live;

/*
 * Starts following the selection and reads what there is. No record needs to exist yet, nor any
 * PATH. A job that has no timeline is taken from the other sources as it is, until it gets one.
 */
MUST_CHECK struct live *live_open(const struct source_request *request, const struct selection *selection,
                                  struct error *error);
void live_close(struct live *live);

/* Reads the bytes that the timelines have gained. If that sets *changed, earlier jobs and cursors are void.
 */
MUST_CHECK bool live_poll(struct live *live, bool *changed, struct error *error);

/* NULL before the first record. Lanes keep their addresses, and gain samples mostly after their last one. */
const struct job *live_job(const struct live *live);

#endif

/* Work spread over a few threads. */
#ifndef EARVIZ_PARALLEL_H
#define EARVIZ_PARALLEL_H

#include <stddef.h>

enum { PARALLEL_MAX_THREADS = 64 };

/* The processors this process may use, but at most 4: login nodes are shared. */
unsigned parallel_default_threads(void);

/*
 * Calls work(context, index) for every index below `count`, on up to `threads` threads, the caller's among
 * them, and returns when all are done. Indexes start in rising order. So that results do not depend on the
 * number of threads, give each index a place of its own and combine the places in order afterwards.
 */
void parallel_for(unsigned threads, size_t count, void (*work)(void *context, size_t index), void *context);

#endif

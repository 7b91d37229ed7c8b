#include "replay/base/os/parallel.h"

#include "common/annotate.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { DEFAULT_MAX_THREADS = 4 };

unsigned parallel_default_threads(void)
{
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (unsigned)MIN_OF(count, DEFAULT_MAX_THREADS);
}

struct queue {
    atomic_size_t next;
    size_t count;
    void (*work)(void *context, size_t index);
    void *context;
};

static void *drain(void *argument)
{
    struct queue *queue = argument;
    for (size_t index; (index = atomic_fetch_add(&queue->next, 1)) < queue->count;)
        queue->work(queue->context, index);
    return NULL;
}

void parallel_for(unsigned threads, size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct queue queue = {.count = count, .work = work, .context = context};
    pthread_t helpers[PARALLEL_MAX_THREADS];
    size_t started = 0;
    /* A limit on processes only makes the work slower. */
    while (started + 1 < MIN_OF(threads, count) && started < COUNT_OF(helpers) &&
           pthread_create(&helpers[started], NULL, drain, &queue) == 0)
        started++;
    drain(&queue);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

/*
 * A job's lanes as Paraver's objects: an application for each step and APPID, a task for each lane, a thread
 * for each GPU. Each thread has a CPU of its own on its node, so node views add up lanes that overlap.
 */
#ifndef EARVIZ_PARAVER_OBJECTS_H
#define EARVIZ_PARAVER_OBJECTS_H

#include "replay/model/view.h"

/* Numbers count from 1, as in the trace. */
struct paraver_task {
    const struct lane *lane;
    size_t place; /* of the lane among the job's */
    size_t lead;  /* the place of its application's first lane */
    uint32_t application, number;
    unsigned gpus;         /* a bit for each that is there; GPU n is thread n + 1 */
    unsigned thread_count; /* thread 1 also holds the node's metrics, so there always is one */
    uint32_t first_cpu;
};

struct paraver_objects {
    const struct job *job;
    struct paraver_task *tasks; /* in the trace's order */
    size_t task_count, application_count, thread_count, cpu_count;
    uint32_t *node_cpus; /* how many each of the job's nodes has */
};

/* The arguments are those of paraver_request. */
void paraver_objects_open(struct paraver_objects *objects, const struct job *job, const struct slotset *slots,
                          bool classic);
void paraver_objects_close(struct paraver_objects *objects);

/* The CPU of a thread that counts from 0. It is 0 for one that only keeps the place of an absent GPU. */
uint32_t paraver_task_cpu(const struct paraver_task *task, unsigned thread);

/* A Unix time as the trace's microseconds. */
static inline uint64_t paraver_time(const struct job *job, int64_t time_ms)
{
    return (uint64_t)(time_ms - job->group.from_ms) * 1000;
}

/* These append the first line of the .prv file, and the text of the .row file. */
void paraver_objects_header(const struct paraver_objects *objects, struct buffer *text);
void paraver_objects_names(const struct paraver_objects *objects, struct buffer *text);

/* Warns of tasks without samples, and of more threads than Paraver can load. */
void paraver_objects_warn(const struct paraver_objects *objects, struct reporter *reporter);

#endif

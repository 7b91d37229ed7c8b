/*
 * A job's lanes as Paraver's objects: an application for each step and APPID, a task for each lane, a thread
 * for each GPU. Each thread has a CPU of its own on its node, so node views add up lanes that overlap.
 * In a merged trace the threads have none, since more CPUs would renumber those in the application's records.
 */
#ifndef EARVIZ_PARAVER_OBJECTS_H
#define EARVIZ_PARAVER_OBJECTS_H

#include "replay/model/app_trace.h"
#include "replay/model/view.h"

/* The time that a trace shows, and the application's trace that it is merged into, if any. */
struct paraver_frame {
    int64_t from_ms, to_ms; /* Unix time of the trace's time 0, and of its end */
    uint64_t ticks_per_ms;
    const struct app_trace *app; /* NULL, as the rest is 0, unless merging */
    const uint32_t *app_nodes;   /* the number there of each of the job's nodes, or 0 */
    uint32_t id_offset;          /* added to every event id */
};

/* The frame of a trace of the job alone, in microseconds from an instant that no selected lane precedes. */
static inline struct paraver_frame paraver_frame_of_job(const struct job *job, int64_t from_ms)
{
    return (struct paraver_frame){.from_ms = from_ms, .to_ms = job->group.to_ms, .ticks_per_ms = 1000};
}

/* Numbers count from 1, as in the trace. */
struct paraver_task {
    const struct lane *lane;
    size_t place;           /* of the lane among the job's */
    size_t lead;            /* the place of its application's first lane */
    int64_t from_ms, to_ms; /* the lane's selected time within the frame */
    uint32_t application, number, node;
    unsigned gpus;         /* a bit for each that is there; GPU n is thread n + 1 */
    unsigned thread_count; /* thread 1 also holds the node's metrics, so there always is one */
    uint32_t first_cpu;    /* 0 if it has none */
};

struct paraver_objects {
    const struct job *job;
    const struct paraver_frame *frame;
    struct paraver_task *tasks; /* in the trace's order */
    size_t task_count, application_count, thread_count, cpu_count;
    uint32_t *node_cpus; /* how many each of the job's nodes has */
};

/* The arguments are those of paraver_request. Lanes outside the frame get no task. */
void paraver_objects_open(struct paraver_objects *objects, const struct job *job,
                          const struct paraver_frame *frame, const struct slotset *slots, bool classic);
void paraver_objects_close(struct paraver_objects *objects);

/* The CPU of a thread that counts from 0. It is 0 for one that only keeps the place of an absent GPU. */
uint32_t paraver_task_cpu(const struct paraver_task *task, unsigned thread);

/* A Unix time within the frame, in the trace's unit. */
static inline uint64_t paraver_time(const struct paraver_frame *frame, int64_t time_ms)
{
    return (uint64_t)(time_ms - frame->from_ms) * frame->ticks_per_ms;
}

/* These append the first line of the .prv file, and the text of the .row file. */
void paraver_objects_header(const struct paraver_objects *objects, struct buffer *text);
void paraver_objects_names(const struct paraver_objects *objects, struct buffer *text);

/* The parts of those that a merged trace needs too: ":TASKS(THREADS:NODE,...)" for each application, and
 * names. */
enum paraver_level { LEVEL_APPLICATION, LEVEL_TASK, LEVEL_THREAD, LEVEL_COUNT };
extern const char *const paraver_level_names[LEVEL_COUNT];
void paraver_objects_applications(const struct paraver_objects *objects, struct buffer *text);
size_t paraver_objects_count(const struct paraver_objects *objects, enum paraver_level level);
void paraver_objects_name_level(const struct paraver_objects *objects, enum paraver_level level,
                                struct buffer *text);

/* Warns of tasks without samples, and of more threads than Paraver can load. */
void paraver_objects_warn(const struct paraver_objects *objects, struct reporter *reporter);

#endif

#include "replay/output/paraver/paraver_objects.h"

#include <inttypes.h>
#include <time.h>

/* Paraver's default build counts objects in 16 bits, and its loop over the CPUs needs one number to spare. */
enum { OBJECT_LIMIT = 65535 };

const char *const paraver_level_names[LEVEL_COUNT] = {"APPL", "TASK", "THREAD"};

static int compare_applications(const struct paraver_task *x, const struct paraver_task *y)
{
    const struct lane_key *a = &x->lane->key;
    const struct lane_key *b = &y->lane->key;
    return a->step != b->step ? COMPARE(a->step, b->step) : COMPARE(a->app, b->app);
}

static int compare_by_id(const void *a, const void *b)
{
    const struct paraver_task *x = a;
    const struct paraver_task *y = b;
    int order = compare_applications(x, y);
    return order ? order : COMPARE(x->place, y->place);
}

static int compare_by_lead(const void *a, const void *b)
{
    const struct paraver_task *x = a;
    const struct paraver_task *y = b;
    return x->lead != y->lead ? COMPARE(x->lead, y->lead) : COMPARE(x->place, y->place);
}

/*
 * An APPID is a process id, and often differs from node to node, so applications follow their first nodes.
 * COMPSs's merger, though, pairs them with its workers in the order of the ids.
 */
static void order_tasks(struct paraver_task *tasks, size_t count, bool by_id)
{
    memory_sort(tasks, count, sizeof *tasks, compare_by_id);
    for (size_t i = 0; i < count; i++) {
        bool follows = i > 0 && compare_applications(&tasks[i - 1], &tasks[i]) == 0;
        tasks[i].lead = follows ? tasks[i - 1].lead : tasks[i].place;
        tasks[i].number = follows ? tasks[i - 1].number + 1 : 1;
    }
    if (!by_id)
        memory_sort(tasks, count, sizeof *tasks, compare_by_lead);
}

static unsigned traced_gpus(const struct lane *lane, const struct slotset *traced)
{
    struct slotset slots = lane->loops.nonzero;
    slotset_intersect(&slots, traced);
    return slotset_devices(&slots, SCOPE_GPU);
}

/* A node's CPUs are numbered together, whichever tasks they belong to. */
static void number_cpus(struct paraver_objects *objects)
{
    size_t node_count = objects->job->group.node_count;
    objects->node_cpus = memory_zeroed(node_count, sizeof *objects->node_cpus);
    for (struct paraver_task *task = objects->tasks; task < objects->tasks + objects->task_count; task++) {
        task->first_cpu = objects->node_cpus[task->lane->node_index] + 1;
        objects->node_cpus[task->lane->node_index] += (uint32_t)__builtin_popcount(task->gpus | 1);
    }
    uint32_t *earlier = memory_zeroed(node_count, sizeof *earlier);
    for (size_t node = 0; node < node_count; node++) {
        earlier[node] = (uint32_t)objects->cpu_count;
        objects->cpu_count += objects->node_cpus[node];
    }
    for (size_t i = 0; i < objects->task_count; i++)
        objects->tasks[i].first_cpu += earlier[objects->tasks[i].lane->node_index];
    free(earlier);
}

static void list_tasks(struct paraver_objects *objects)
{
    const struct group *group = &objects->job->group;
    const struct paraver_frame *frame = objects->frame;
    objects->tasks = memory_zeroed(group->lane_count, sizeof *objects->tasks);
    for (size_t i = 0; i < group->lane_count; i++) {
        const struct lane *lane = group->lanes[i];
        struct paraver_task task = {.lane = lane,
                                    .place = i,
                                    .from_ms = MAX_OF(lane->from_ms, frame->from_ms),
                                    .to_ms = MIN_OF(lane->to_ms, frame->to_ms),
                                    .node = frame->app ? frame->app_nodes[lane->node_index]
                                                       : (uint32_t)lane->node_index + 1};
        bool in_frame =
            task.from_ms < task.to_ms || (task.from_ms == task.to_ms && lane->from_ms == lane->to_ms);
        if (task.node != 0 && in_frame)
            objects->tasks[objects->task_count++] = task;
    }
}

void paraver_objects_open(struct paraver_objects *objects, const struct job *job,
                          const struct paraver_frame *frame, const struct slotset *slots, bool classic)
{
    *objects = (struct paraver_objects){.job = job, .frame = frame};
    list_tasks(objects);
    order_tasks(objects->tasks, objects->task_count, classic);
    size_t earlier = frame->app ? frame->app->application_count : 0;
    for (struct paraver_task *task = objects->tasks; task < objects->tasks + objects->task_count; task++) {
        objects->application_count += task->number == 1;
        task->application = (uint32_t)(earlier + objects->application_count);
        task->gpus = traced_gpus(task->lane, slots);
        task->thread_count = 1;
        while (task->gpus >> task->thread_count)
            task->thread_count++;
        objects->thread_count += task->thread_count;
    }
    if (!frame->app)
        number_cpus(objects);
}

void paraver_objects_close(struct paraver_objects *objects)
{
    free(objects->tasks);
    free(objects->node_cpus);
}

uint32_t paraver_task_cpu(const struct paraver_task *task, unsigned thread)
{
    unsigned used = task->gpus | 1;
    if (task->first_cpu == 0 || !(used >> thread & 1))
        return 0;
    return task->first_cpu + (uint32_t)__builtin_popcount(used & ((1U << thread) - 1));
}

/* How many tasks the application has whose first task is number `first`. */
static size_t application_size(const struct paraver_objects *objects, size_t first)
{
    size_t end = first + 1;
    while (end < objects->task_count && objects->tasks[end].number > 1)
        end++;
    return end - first;
}

void paraver_objects_applications(const struct paraver_objects *objects, struct buffer *text)
{
    for (size_t first = 0, count; first < objects->task_count; first += count) {
        count = application_size(objects, first);
        buffer_format(text, ":%zu", count);
        for (size_t i = first; i < first + count; i++)
            buffer_format(text, "%c%u:%" PRIu32, i == first ? '(' : ',', objects->tasks[i].thread_count,
                          objects->tasks[i].node);
        buffer_put(text, ")");
    }
}

void paraver_objects_header(const struct paraver_objects *objects, struct buffer *text)
{
    const struct group *group = &objects->job->group;
    struct tm start = {0};
    localtime_r(&(time_t){(time_t)(objects->frame->from_ms / 1000)}, &start);
    buffer_format(text, "#Paraver (%02d/%02d/%04d at %02d:%02d):%" PRIu64 ":%zu", start.tm_mday,
                  start.tm_mon + 1, start.tm_year + 1900, start.tm_hour, start.tm_min,
                  MAX_OF(paraver_time(objects->frame, objects->frame->to_ms), 1), group->node_count);
    for (size_t node = 0; node < group->node_count; node++)
        buffer_format(text, "%c%" PRIu32, node == 0 ? '(' : ',', objects->node_cpus[node]);
    buffer_format(text, "):%zu", objects->application_count);
    paraver_objects_applications(objects, text);
    buffer_put(text, "\n");
}

/* A line feed in a user's text would shift every later name to the wrong row. */
static void put_name(struct buffer *text, const char *name)
{
    char *printable = text_printable(name, false);
    buffer_put(text, printable);
    free(printable);
}

static void put_key(struct buffer *text, const struct lane *lane)
{
    buffer_format(text, "(%" PRIu64 ".%s.%" PRIu64 ")", lane->key.job, step_name(lane->key.step).text,
                  lane->key.app);
}

static void name_application(struct buffer *text, const struct paraver_task *tasks, size_t count)
{
    const char *name = "";
    for (size_t i = 0; i < count && *name == '\0'; i++)
        name = tasks[i].lane->name;
    put_key(text, tasks->lane);
    buffer_put(text, *name ? " " : "");
    put_name(text, name);
    buffer_put(text, lane_is_whole_node(tasks->lane) ? " [whole node]\n" : "\n");
}

/* Names a thread, which counts from 0, or with -1 the task. */
static void name_row(struct buffer *text, const struct paraver_task *task, int thread)
{
    const struct lane *lane = task->lane;
    put_key(text, lane);
    if (thread >= 0 && (task->gpus >> thread & 1))
        buffer_format(text, " GPU %d", thread);
    else if (thread > 0)
        buffer_put(text, " unused");
    buffer_put(text, " @ ");
    put_name(text, lane->key.node);
    buffer_format(text, "%s%s%s\n", lane_is_whole_node(lane) ? " [whole node]" : "",
                  lane->loops.count == 0 ? " [no samples]" : "", lane->unfinished ? " [unfinished]" : "");
}

static void name_resources(const struct paraver_objects *objects, struct buffer *text)
{
    const struct job *job = objects->job;
    buffer_format(text, "\nLEVEL NODE SIZE %zu\n", job->group.node_count);
    for (size_t node = 0; node < job->group.node_count; node++) {
        put_name(text, job->nodes[node]);
        buffer_put(text, "\n");
    }
    buffer_format(text, "\nLEVEL CPU SIZE %zu\n", objects->cpu_count);
    for (size_t node = 0; node < job->group.node_count; node++) {
        for (uint32_t cpu = 1; cpu <= objects->node_cpus[node]; cpu++) {
            put_name(text, job->nodes[node]);
            buffer_format(text, ".%" PRIu32 "\n", cpu);
        }
    }
}

size_t paraver_objects_count(const struct paraver_objects *objects, enum paraver_level level)
{
    const size_t counts[LEVEL_COUNT] = {objects->application_count, objects->task_count,
                                        objects->thread_count};
    return counts[level];
}

void paraver_objects_name_level(const struct paraver_objects *objects, enum paraver_level level,
                                struct buffer *text)
{
    for (size_t i = 0; i < objects->task_count; i++) {
        const struct paraver_task *task = &objects->tasks[i];
        if (level == LEVEL_APPLICATION && task->number == 1)
            name_application(text, task, application_size(objects, i));
        if (level == LEVEL_TASK)
            name_row(text, task, -1);
        for (unsigned thread = 0; level == LEVEL_THREAD && thread < task->thread_count; thread++)
            name_row(text, task, (int)thread);
    }
}

void paraver_objects_names(const struct paraver_objects *objects, struct buffer *text)
{
    for (enum paraver_level level = 0; level < LEVEL_COUNT; level++) {
        buffer_format(text, "%sLEVEL %s SIZE %zu\n", level > 0 ? "\n" : "", paraver_level_names[level],
                      paraver_objects_count(objects, level));
        paraver_objects_name_level(objects, level, text);
    }
    name_resources(objects, text);
    buffer_format(text, "\nLEVEL WORKLOAD SIZE 1\njob %" PRIu64 "\n", objects->job->id);
}

void paraver_objects_warn(const struct paraver_objects *objects, struct reporter *reporter)
{
    /* Short child processes and batch scripts have no loops either, so warn only of nodes with none at all.
     */
    char *silent = job_list_nodes(objects->job, lane_lacks_loops, true);
    if (silent)
        reporter_say(reporter, REPORT_WARNING, "no loop records, so the trace shows only when it ran: %s",
                     silent);
    free(silent);
    size_t threads = objects->thread_count + (objects->frame->app ? objects->frame->app->thread_count : 0);
    if (threads > OBJECT_LIMIT || objects->cpu_count == OBJECT_LIMIT)
        reporter_say(reporter, REPORT_WARNING,
                     "the trace has %zu threads, and Paraver's default build crashes from %d on; select less "
                     "with --nodes, -s or --app-id, or build Paraver with --enable-extended-objects",
                     threads, OBJECT_LIMIT);
}

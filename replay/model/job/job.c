#include "replay/model/job/job.h"

#include "replay/base/hostlist.h"
#include "replay/model/selection.h"

/* The nodes of a step report their starts and ends within this time of each other. */
enum { START_SPREAD_MS = 15000 };

/* Fills in a new group from its lanes, except for its nodes and durations. */
static void group_describe(struct group *group)
{
    group->from_ms = INT64_MAX;
    group->name = group->user = group->account = group->policy = "";
    const char **texts[] = {&group->name, &group->user, &group->account, &group->policy};
    int64_t best[COUNT_OF(texts)] = {0};
    for (size_t i = 0; i < group->lane_count; i++) {
        const struct lane *lane = group->lanes[i];
        group->from_ms = MIN_OF(group->from_ms, lane->from_ms);
        group->to_ms = MAX_OF(group->to_ms, lane->to_ms);
        group->loop_count += lane->loops.count;
        slotset_merge(&group->present, &lane->loops.present);
        slotset_merge(&group->nonzero, &lane->loops.nonzero);
        group->unfinished |= lane->unfinished;
        group->whole_node |= lane_is_whole_node(lane);
        /* The batch script outlasts its steps, but they name what the job does. */
        int64_t rank = step_is_allocation(lane->key.step) ? 1 : 2 + lane->end_ms - lane->start_ms;
        const char *own[] = {lane->name, lane->user, lane->account, lane->policy};
        for (size_t text = 0; text < COUNT_OF(texts); text++) {
            if (*own[text] && rank > best[text]) {
                best[text] = rank;
                *texts[text] = own[text];
            }
        }
    }
}

struct held_time {
    int64_t from_ms, to_ms; /* 0 and 0 if the node was not held */
};

/* Adds one run's part of the group to its durations. `nodes` is empty, with a place for each of the job's. */
static void add_run(struct group *group, const struct run *run, struct held_time *nodes,
                    struct holdings *holdings)
{
    struct held_time all = {INT64_MAX, 0};
    for (size_t i = 0; i < group->lane_count; i++) {
        const struct lane *lane = group->lanes[i];
        struct held_time own = {MAX_OF(lane->from_ms, run->from_ms), MIN_OF(lane->to_ms, run->to_ms)};
        if (own.to_ms < own.from_ms || own.to_ms == 0)
            continue;
        all = (struct held_time){MIN_OF(all.from_ms, own.from_ms), MAX_OF(all.to_ms, own.to_ms)};
        struct held_time *node = &nodes[lane->node_index];
        node->from_ms = node->to_ms ? MIN_OF(node->from_ms, own.from_ms) : own.from_ms;
        node->to_ms = lane->unfinished ? INT64_MAX : MAX_OF(node->to_ms, own.to_ms);
    }
    group->duration_ms += MAX_OF(0, all.to_ms - all.from_ms);
    for (size_t i = 0; i < group->lane_count; i++) {
        struct held_time *node = &nodes[group->lanes[i]->node_index];
        if (node->to_ms == 0)
            continue;
        int64_t from_ms = node->from_ms - all.from_ms > START_SPREAD_MS ? node->from_ms : all.from_ms;
        int64_t to_ms = all.to_ms - node->to_ms > START_SPREAD_MS ? node->to_ms : all.to_ms;
        group->node_s += (double)(all.to_ms - all.from_ms) / 1000;
        group->held_s += (double)(to_ms - from_ms) / 1000;
        if (holdings)
            *ARRAY_PUSH(holdings) =
                (struct holding){group->lanes[i]->node_index, all.from_ms, all.to_ms, from_ms, to_ms};
        *node = (struct held_time){0};
    }
}

static void group_add_runs(struct group *group, struct job *job, struct held_time *nodes)
{
    for (size_t i = 0; i < job->runs.count; i++)
        add_run(group, &job->runs.items[i], nodes, group == &job->group ? &job->holdings : NULL);
}

/* Lists the nodes that have a selected lane. */
static void list_nodes(struct job *job, struct lane **lanes, size_t count, const struct tenancies *tenancies)
{
    size_t most = MIN_OF(count, job->group.lane_count);
    job->nodes = memory_zeroed(most, sizeof(char *));
    job->on_node = memory_zeroed(most, sizeof *job->on_node);
    for (size_t first = 0, end; first < count; first = end) {
        bool selected = false;
        int64_t to_ms = 0;
        for (end = first; end < count && lanes[end]->key.node == lanes[first]->key.node; end++) {
            selected |= lanes[end]->selected;
            to_ms = MAX_OF(to_ms, lanes[end]->end_ms);
            lanes[end]->node_index = job->group.node_count;
            lanes[end]->node_place = end - first;
            job->origins |= (unsigned)lanes[end]->selected << lanes[end]->origin;
        }
        if (!selected)
            continue;
        struct job_node *node = &job->on_node[job->group.node_count];
        *node = (struct job_node){.lanes = lanes + first, .lane_count = end - first};
        if (!lanes[first]->untimed)
            node->tenancy_count = tenancies_find(tenancies, lanes[first]->key.node, lanes[first]->start_ms,
                                                 to_ms, &node->tenancies);
        job->nodes[job->group.node_count++] = lanes[first]->key.node;
    }
}

static void list_steps(struct job *job)
{
    struct lane **lanes = job->group.lanes;
    size_t capacity = 0;
    for (size_t first = 0, end; first < job->group.lane_count; first = end) {
        job->steps = memory_reserve(job->steps, &capacity, job->step_count + 1, sizeof *job->steps);
        struct step *step = &job->steps[job->step_count++];
        *step = (struct step){job, lanes[first]->key.step, {.lanes = lanes + first}};
        for (end = first; end < job->group.lane_count && lanes[end]->key.step == step->id; end++)
            step->group.node_count += end == first || lanes[end]->key.node != lanes[end - 1]->key.node;
        step->group.lane_count = end - first;
        group_describe(&step->group);
    }
}

static void find_array_task(struct job *job, struct lane *const *lanes, size_t count)
{
    struct record context;
    size_t at = 0;
    while (at < count && !lane_context(lanes[at], &context))
        at++;
    job->in_array =
        at < count && record_has(&context, SLOT_ARRAY_JOB) && record_has(&context, SLOT_ARRAY_TASK);
    job->array_job = job->in_array ? context.values[SLOT_ARRAY_JOB].natural : 0;
    job->array_task = job->in_array ? context.values[SLOT_ARRAY_TASK].natural : 0;
}

/* Also after --format stream: only the plug-in gives a timeline a context. */
static bool is_from_csv(const struct lane *lane)
{
    return lane->origin == ORIGIN_CSV || (lane->origin == ORIGIN_TIMELINE && !lane->context.bytes);
}

static bool has_application(const struct job_node *node)
{
    for (size_t i = 0; i < node->lane_count; i++)
        if (node->lanes[i]->applications.count > 0)
            return true;
    return false;
}

static enum ending ending_of(const struct job *job, const struct group *step, bool step_has_end,
                             bool node_has_application, const struct lane *lane)
{
    bool is_job = lane->under_earl || job->id != 0; /* the daemon files a node's idle time under job 0 */
    if (!lane->unfinished || !is_job || lane->end_ms < job->runs.items[job->runs.count - 1].from_ms)
        return ENDING_PAST;
    /* Loops and ends are in separate CSV files, so an end may be absent only because its file was left out.
     */
    if (!is_from_csv(lane) || node_has_application)
        return ENDING_MISSING;
    /* The nodes of an MPI program end together, and unrelated tasks need not. */
    bool ends_with_others = step_has_end || slotset_has(&lane->loops.nonzero, SLOT_PERC_MPI);
    return ends_with_others && lane_is_overdue(lane, step->to_ms) ? ENDING_MISSING : ENDING_UNKNOWN;
}

static void describe_endings(struct job *job)
{
    bool *with_application = memory_zeroed(job->group.node_count, sizeof(bool));
    for (size_t node = 0; node < job->group.node_count; node++)
        with_application[node] = has_application(&job->on_node[node]);
    for (struct step *step = job->steps; step < job->steps + job->step_count; step++) {
        struct group *group = &step->group;
        bool has_end = false;
        for (size_t i = 0; i < group->lane_count; i++)
            has_end |= !group->lanes[i]->unfinished;
        for (size_t i = 0; i < group->lane_count; i++) {
            struct lane *lane = group->lanes[i];
            lane->ending = ending_of(job, group, has_end, with_application[lane->node_index], lane);
            group->ending = MAX_OF(group->ending, lane->ending);
        }
        job->group.ending = MAX_OF(job->group.ending, group->ending);
    }
    free(with_application);
}

void job_describe(struct job *job, struct lane **by_node, size_t count, const struct tenancies *tenancies)
{
    list_nodes(job, by_node, count, tenancies);
    list_steps(job);
    find_array_task(job, by_node, count);
    group_describe(&job->group);
    struct held_time *nodes = memory_zeroed(job->group.node_count, sizeof *nodes);
    group_add_runs(&job->group, job, nodes);
    for (size_t i = 0; i < job->step_count; i++)
        group_add_runs(&job->steps[i].group, job, nodes);
    free(nodes);
    describe_endings(job);
}

void job_destroy(struct job *job)
{
    free(job->steps);
    free(job->nodes);
    free(job->on_node);
    free(job->runs.items);
    free(job->holdings.items);
}

static int compare_step(const void *id, const void *step)
{
    return COMPARE(*(const uint32_t *)id, ((const struct step *)step)->id);
}

const struct step *job_step_of(const struct job *job, const struct lane *lane)
{
    return bsearch(&lane->key.step, job->steps, job->step_count, sizeof *job->steps, compare_step);
}

struct phrase job_name(const struct job *job)
{
    return job_spec_name(&(struct job_spec){
        .job = job->in_array ? job->array_job : job->id, .task = job->array_task, .has_task = job->in_array});
}

struct phrase job_label(const struct job *job)
{
    return job_spec_name(
        &(struct job_spec){.job = job->id, .step = job->steps[0].id, .has_step = job->step_count == 1});
}

char *job_list_nodes(const struct job *job, bool (*applies)(const struct lane *lane), bool every)
{
    bool *deciding = memory_zeroed(job->group.node_count, sizeof *deciding);
    for (size_t i = 0; i < job->group.lane_count; i++)
        deciding[job->group.lanes[i]->node_index] |= applies(job->group.lanes[i]) != every;
    ARRAY(const char *) names = {0};
    for (size_t node = 0; node < job->group.node_count; node++)
        if (deciding[node] != every)
            *ARRAY_PUSH(&names) = job->nodes[node];
    char *list = names.count > 0 ? hostlist_brief(names.items, names.count) : NULL;
    free(names.items);
    free(deciding);
    return list;
}

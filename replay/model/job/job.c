#include "replay/model/job/job.h"

#include "replay/base/hostlist.h"
#include "replay/model/selection.h"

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

static void time_group(struct group *group, struct holding_finder *finder, struct holdings *holdings)
{
    struct held_time held = holding_finder_sum(finder, group->lanes, group->lane_count, holdings);
    group->duration_ms = held.duration_ms;
    group->node_s = held.node_s;
    group->held_s = held.held_s;
}

static void time_groups(struct job *job)
{
    struct holding_finder *finder =
        holding_finder_create(&job->runs, job->group.node_count, job->group.lane_count);
    time_group(&job->group, finder, &job->holdings);
    for (size_t i = 0; i < job->step_count; i++)
        time_group(&job->steps[i].group, finder, NULL);
    holding_finder_destroy(finder);
}

/* Lists the nodes that have a selected lane. */
static void list_nodes(struct job *job, struct lane **lanes, size_t count)
{
    size_t most = MIN_OF(count, job->group.lane_count);
    job->nodes = memory_zeroed(most, sizeof(char *));
    job->on_node = memory_zeroed(most, sizeof *job->on_node);
    for (size_t first = 0, end; first < count; first = end) {
        bool selected = false;
        for (end = first; end < count && lanes[end]->key.node == lanes[first]->key.node; end++) {
            selected |= lanes[end]->selected;
            lanes[end]->node_index = job->group.node_count;
            lanes[end]->node_place = end - first;
            job->origins |= (unsigned)lanes[end]->selected << lanes[end]->origin;
        }
        if (!selected)
            continue;
        struct job_node *node = &job->on_node[job->group.node_count];
        *node = (struct job_node){.lanes = lanes + first, .lane_count = end - first};
        job->nodes[job->group.node_count++] = lanes[first]->key.node;
    }
}

void job_find_tenancies(struct job *job, const struct tenancies *tenancies)
{
    for (struct job_node *node = job->on_node; node < job->on_node + job->group.node_count; node++) {
        const struct lane *first = node->lanes[0];
        int64_t to_ms = 0;
        for (size_t i = 0; i < node->lane_count; i++)
            to_ms = MAX_OF(to_ms, node->lanes[i]->end_ms);
        if (!first->untimed)
            node->tenancy_count =
                tenancies_find(tenancies, first->key.node, first->start_ms, to_ms, &node->tenancies);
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
    list_nodes(job, by_node, count);
    job_find_tenancies(job, tenancies);
    list_steps(job);
    find_array_task(job, by_node, count);
    group_describe(&job->group);
    time_groups(job);
    describe_endings(job);
}

void job_list_tenancies(const struct job *job, size_t node_index, struct hash_table *names,
                        struct tenancies *list)
{
    const struct job_node *node = &job->on_node[node_index];
    for (size_t i = 0; i < node->tenancy_count; i++) {
        struct tenancy tenancy = node->tenancies[i];
        if (tenancy.job != job->number)
            continue;
        tenancy.job = job->id;
        tenancy.node = hash_table_intern(names, tenancy.node);
        tenancy.user = hash_table_intern(names, tenancy.user);
        *ARRAY_PUSH(list) = tenancy;
    }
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

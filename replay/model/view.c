#include "replay/model/view.h"

#include "replay/base/hostlist.h"
#include "replay/model/node_lanes.h"
#include "replay/model/selection_error.h"

static int compare_keys(const void *a, const void *b)
{
    const struct lane *x = *(const struct lane *const *)a;
    const struct lane *y = *(const struct lane *const *)b;
    if (x->key.job != y->key.job)
        return COMPARE(x->key.job, y->key.job);
    if (x->key.step != y->key.step)
        return COMPARE(x->key.step, y->key.step);
    if (x->key.node != y->key.node)
        return text_compare_natural(x->key.node, y->key.node);
    return COMPARE(x->key.app, y->key.app);
}

/* The end of the run of lanes from `first` that share a job, a step, or a step and a node. */
enum run { SAME_JOB, SAME_STEP, SAME_NODE };
static size_t run_end(struct lane *const *lanes, size_t count, size_t first, enum run run)
{
    const struct lane_key *key = &lanes[first]->key;
    size_t end = first + 1;
    while (end < count && lanes[end]->key.job == key->job &&
           (run < SAME_STEP || lanes[end]->key.step == key->step) &&
           (run < SAME_NODE || lanes[end]->key.node == key->node))
        end++;
    return end;
}

static bool wants_step(const struct selection *selection, const struct dataset_job *job, uint32_t step)
{
    for (size_t i = 0; i < selection->jobs.count; i++) {
        if (!dataset_job_matches(job, &selection->jobs.items[i]))
            continue;
        struct job_spec spec = selection_job(selection, i);
        if (!spec.has_step || spec.step == step)
            return true;
    }
    return selection->jobs.count == 0 && (!selection->has_step || selection->step == step);
}

/* Prepares the lanes of one job and appends the selected ones to the view. Returns the job's start. */
static int64_t select_lanes(struct view *view, struct dataset *dataset, const struct selection *selection,
                            struct lane **lanes, size_t count, struct selection_counts *counts)
{
    const struct dataset_job *job = dataset_job(dataset, lanes[0]->key.job);
    bool windowed = selection_has_window(selection);
    int64_t start_ms = INT64_MAX;
    size_t first_selected = view->lane_count;
    bool step_wanted = false;
    for (size_t first = 0, end, step_end = 0; first < count; first = end) {
        if (first == step_end) {
            step_end = run_end(lanes, count, first, SAME_STEP);
            step_wanted = wants_step(selection, job, lanes[first]->key.step);
        }
        end = run_end(lanes, count, first, SAME_NODE);
        bool wanted = step_wanted && selection_wants_node(selection, lanes[first]->key.node);
        counts->of_step += step_wanted;
        counts->of_node += wanted;
        /* A window counts from the start of the whole job, so then the other lanes matter too. */
        size_t kept =
            wanted || windowed ? node_lanes_prepare(lanes + first, end - first, &dataset->builder) : 0;
        for (struct lane **lane = lanes + first; lane < lanes + first + kept; lane++) {
            if (!(*lane)->untimed)
                start_ms = MIN_OF(start_ms, (*lane)->start_ms);
            if (wanted && (!selection->has_app || (*lane)->key.app == selection->app))
                view->lanes[view->lane_count++] = *lane;
        }
    }
    counts->of_app += view->lane_count - first_selected;
    return start_ms == INT64_MAX ? 0 : start_ms;
}

/* Cuts the view's lanes from `first` on to the window, and drops those outside it. */
static void apply_window(struct view *view, size_t first, const struct selection *selection, int64_t start_ms,
                         struct selection_counts *counts)
{
    int64_t from_ms = moment_resolve(selection->from, start_ms, INT64_MIN);
    int64_t to_ms = moment_resolve(selection->to, start_ms, INT64_MAX);
    size_t kept = first;
    for (size_t i = first; i < view->lane_count; i++) {
        struct lane *lane = view->lanes[i];
        if (lane->untimed) {
            lane->start_ms += start_ms;
            lane->end_ms += start_ms;
        }
        counts->start_ms = start_ms;
        counts->end_ms = MAX_OF(counts->end_ms, lane->end_ms);
        lane->from_ms = MAX_OF(lane->start_ms, from_ms);
        lane->to_ms = MIN_OF(lane->end_ms, to_ms);
        if (lane->from_ms < lane->to_ms || (lane->from_ms == lane->to_ms && lane->start_ms == lane->end_ms))
            view->lanes[kept++] = lane;
    }
    view->lane_count = kept;
}

/* Fills in a new group from its lanes, except for node_count. */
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
        int64_t rank = lane->key.step >= STEP_INTERACTIVE ? 1 : 2 + lane->end_ms - lane->start_ms;
        const char *own[] = {lane->name, lane->user, lane->account, lane->policy};
        for (size_t text = 0; text < COUNT_OF(texts); text++) {
            if (*own[text] && rank > best[text]) {
                best[text] = rank;
                *texts[text] = own[text];
            }
        }
    }
}

static void list_nodes(struct job *job)
{
    struct group *group = &job->group;
    job->nodes = memory_zeroed(group->lane_count, sizeof(char *));
    for (size_t i = 0; i < group->lane_count; i++)
        job->nodes[i] = group->lanes[i]->key.node;
    group->node_count = text_sort_distinct(job->nodes, group->lane_count);
    for (size_t i = 0; i < group->lane_count; i++) {
        struct lane *lane = group->lanes[i];
        const char **place =
            bsearch(&lane->key.node, job->nodes, group->node_count, sizeof(char *), text_compare_items);
        lane->node_index = (size_t)(place - job->nodes);
        job->origins |= 1U << lane->origin;
    }
}

static void list_steps(struct job *job)
{
    struct lane **lanes = job->group.lanes;
    size_t count = job->group.lane_count;
    size_t capacity = 0;
    for (size_t first = 0, end; first < count; first = end) {
        end = run_end(lanes, count, first, SAME_STEP);
        job->steps = memory_reserve(job->steps, &capacity, job->step_count + 1, sizeof *job->steps);
        struct step *step = &job->steps[job->step_count++];
        *step =
            (struct step){job, lanes[first]->key.step, {.lanes = lanes + first, .lane_count = end - first}};
        for (size_t node = first; node < end; node = run_end(lanes, end, node, SAME_NODE))
            step->group.node_count++;
        group_describe(&step->group);
    }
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

bool view_open(struct view *view, struct dataset *dataset, const struct selection *selection,
               struct error *error)
{
    dataset_flush(dataset);
    struct lane **lanes = dataset->lanes.items;
    size_t count = dataset->lanes.count;
    memory_sort(lanes, count, sizeof(struct lane *), compare_keys);
    *view = (struct view){.jobs = memory_zeroed(dataset->job_table.count, sizeof *view->jobs),
                          .lanes = memory_zeroed(count, sizeof(struct lane *))};

    struct selection_counts counts = {0};
    for (size_t first = 0, end; first < count; first = end) {
        end = run_end(lanes, count, first, SAME_JOB);
        size_t selected = view->lane_count;
        int64_t start_ms = select_lanes(view, dataset, selection, lanes + first, end - first, &counts);
        apply_window(view, selected, selection, start_ms, &counts);
        if (view->lane_count == selected)
            continue;
        struct job *job = &view->jobs[view->job_count++];
        *job = (struct job){
            .id = lanes[first]->key.job,
            .extras = dataset_extras(dataset),
            .group = {.lanes = view->lanes + selected, .lane_count = view->lane_count - selected}};
        list_nodes(job);
        list_steps(job);
        group_describe(&job->group);
        job->zero_ms = selection_has_window(selection) ? start_ms : job->group.from_ms;
    }
    if (view->job_count > 0)
        return true;
    selection_error_explain(&counts, dataset, selection, error);
    view_close(view);
    return false;
}

void view_close(struct view *view)
{
    for (size_t i = 0; i < view->job_count; i++) {
        free(view->jobs[i].steps);
        free(view->jobs[i].nodes);
    }
    free(view->jobs);
    free(view->lanes);
    *view = (struct view){0};
}

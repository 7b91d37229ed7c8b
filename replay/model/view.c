#include "replay/model/view.h"

#include "replay/base/hostlist.h"

#include <inttypes.h>

static int compare_places(const struct lane *x, const struct lane *y)
{
    if (x->key.job != y->key.job)
        return COMPARE(x->key.job, y->key.job);
    if (x->key.step != y->key.step)
        return COMPARE(x->key.step, y->key.step);
    return x->key.node == y->key.node ? 0 : text_compare_natural(x->key.node, y->key.node);
}

static int compare_keys(const void *a, const void *b)
{
    const struct lane *x = *(const struct lane *const *)a;
    const struct lane *y = *(const struct lane *const *)b;
    int order = compare_places(x, y);
    return order ? order : COMPARE(x->key.app, y->key.app);
}

static int compare_starts(const void *a, const void *b)
{
    const struct lane *x = *(const struct lane *const *)a;
    const struct lane *y = *(const struct lane *const *)b;
    return x->start_ms != y->start_ms ? COMPARE(x->start_ms, y->start_ms) : COMPARE(x->key.app, y->key.app);
}

static int compare_names(const void *a, const void *b)
{
    return text_compare_natural(*(const char *const *)a, *(const char *const *)b);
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

static bool has_measurements(const struct lane *lane)
{
    return lane->loops.count > 0 || lane->applications.count > 0;
}

/* A process that ends in _exit or exec sends no application record, though its parent finishes. */
static void excuse_children(struct lane *const *lanes, size_t count)
{
    int64_t finished_until_ms = -1;
    for (size_t i = 0, next = 0; i < count; i++) {
        struct lane *lane = lanes[i];
        int64_t first_ms = lane->loops.count > 0 ? lane->loops.blocks.items[0].first_ms : lane->start_ms;
        for (; next < count && lanes[next]->start_ms <= first_ms; next++)
            if (!lanes[next]->unfinished && lanes[next]->applications.count > 0)
                finished_until_ms = MAX_OF(finished_until_ms, lanes[next]->end_ms);
        /* EAR cuts the end to a whole second. */
        if (lane->applications.count == 0 && lane->end_ms < finished_until_ms + 1000)
            lane->unfinished = false;
    }
}

/* Prepares the lanes of one step on one node, moves those worth showing to the front and counts them. */
static size_t prepare_node(struct dataset *dataset, struct lane **lanes, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct lane *lane = lanes[i];
        series_settle(&lane->loops, &dataset->workshop);
        if (!has_measurements(lane))
            continue;
        lanes[i] = lanes[kept];
        lanes[kept++] = lane;
        lane_describe(lane);
    }
    memory_sort(lanes, kept, sizeof(struct lane *), compare_starts);
    for (size_t i = MAX_OF(kept, 1); i < count; i++) {
        /* A less trusted origin would only repeat the events that came with the lane. */
        if (lanes[i]->origin <= lanes[0]->origin)
            series_take(&lanes[0]->events, &lanes[i]->events, &dataset->workshop);
    }
    for (size_t i = 0; i < MAX_OF(kept, 1); i++)
        series_settle(&lanes[i]->events, &dataset->workshop);
    if (kept == 0 && lanes[0]->events.count > 0)
        lane_describe(lanes[kept++]);
    excuse_children(lanes, kept);
    return kept;
}

static bool wants_step(const struct selection *selection, struct lane *const *lanes, size_t count,
                       uint32_t step)
{
    bool by_default = !selection->has_step || selection->step == step;
    for (size_t i = 0; i < selection->jobs.count; i++) {
        const struct job_spec *spec = &selection->jobs.items[i];
        struct job_spec whole = *spec;
        whole.has_step = false;
        /* An array task is known by its timelines alone, but all lanes of its job belong to it. */
        for (size_t lane = 0; lane < (spec->has_task ? count : 1); lane++)
            if ((spec->has_step ? spec->step == step : by_default) && lane_matches(lanes[lane], &whole))
                return true;
    }
    return selection->jobs.count == 0 && by_default;
}

/* How many lanes each test of the selection let through, to explain an empty view. */
struct funnel {
    size_t of_step, of_node, of_app;
    int64_t start_ms, end_ms;
};

/* Prepares the lanes of one job and appends the selected ones to the view. Returns the job's start. */
static int64_t select_lanes(struct view *view, struct dataset *dataset, const struct selection *selection,
                            struct lane **lanes, size_t count, struct funnel *funnel)
{
    bool windowed = selection->from.kind != MOMENT_UNSET || selection->to.kind != MOMENT_UNSET;
    int64_t start_ms = INT64_MAX;
    size_t first_selected = view->lane_count;
    bool step_wanted = false;
    for (size_t first = 0, end, step_end = 0; first < count; first = end) {
        if (first == step_end) {
            step_end = run_end(lanes, count, first, SAME_STEP);
            step_wanted = wants_step(selection, lanes, count, lanes[first]->key.step);
        }
        end = run_end(lanes, count, first, SAME_NODE);
        bool wanted = step_wanted && selection_wants_node(selection, lanes[first]->key.node);
        funnel->of_step += step_wanted;
        funnel->of_node += wanted;
        /* A window counts from the start of the whole job, so then the other lanes matter too. */
        size_t kept = wanted || windowed ? prepare_node(dataset, lanes + first, end - first) : 0;
        for (struct lane **lane = lanes + first; lane < lanes + first + kept; lane++) {
            if (!(*lane)->untimed)
                start_ms = MIN_OF(start_ms, (*lane)->start_ms);
            if (wanted && (!selection->has_app || (*lane)->key.app == selection->app))
                view->lanes[view->lane_count++] = *lane;
        }
    }
    funnel->of_app += view->lane_count - first_selected;
    return start_ms == INT64_MAX ? 0 : start_ms;
}

/* Cuts the view's lanes from `first` on to the window, and drops those outside it. */
static void apply_window(struct view *view, size_t first, const struct selection *selection, int64_t start_ms,
                         struct funnel *funnel)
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
        funnel->start_ms = start_ms;
        funnel->end_ms = MAX_OF(funnel->end_ms, lane->end_ms);
        lane->from_ms = MAX_OF(lane->start_ms, from_ms);
        lane->to_ms = MIN_OF(lane->end_ms, to_ms);
        if (lane->from_ms < lane->to_ms || (lane->from_ms == lane->to_ms && lane->start_ms == lane->end_ms))
            view->lanes[kept++] = lane;
    }
    view->lane_count = kept;
}

void group_describe(struct group *group)
{
    *group = (struct group){.lanes = group->lanes,
                            .lane_count = group->lane_count,
                            .node_count = group->node_count,
                            .from_ms = INT64_MAX,
                            .name = "",
                            .user = "",
                            .account = "",
                            .policy = ""};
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
            bsearch(&lane->key.node, job->nodes, group->node_count, sizeof(char *), compare_names);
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

static void list_all_nodes(struct lane *const *lanes, size_t count, struct buffer *text)
{
    struct job job = {.group = {.lanes = (struct lane **)lanes, .lane_count = count}};
    list_nodes(&job);
    char *list = hostlist_brief(job.nodes, job.group.node_count);
    buffer_put(text, list);
    free(list);
    free(job.nodes);
}

static void list_apps(struct lane *const *lanes, size_t count, struct buffer *text)
{
    uint64_t listed[12];
    size_t listed_count = 0;
    for (size_t i = 0; i < count && listed_count < COUNT_OF(listed); i++) {
        size_t at = 0;
        while (at < listed_count && listed[at] != lanes[i]->key.app)
            at++;
        if (at == listed_count && has_measurements(lanes[i])) {
            listed[listed_count++] = lanes[i]->key.app;
            buffer_format(text, "%s%" PRIu64, at > 0 ? ", " : "", lanes[i]->key.app);
        }
    }
}

static void explain_empty(const struct dataset *dataset, const struct selection *selection,
                          const struct funnel *funnel, struct error *error)
{
    struct buffer text = {0};
    if (funnel->of_app > 0) {
        buffer_format(&text, "no records between --from and --to; the job ran for %s from %s",
                      quantity_duration(funnel->end_ms - funnel->start_ms).text,
                      quantity_date(funnel->start_ms).text);
    } else if (funnel->of_node > 0 && selection->has_app) {
        buffer_format(&text, "no records of application %" PRIu64 "; found application ids ", selection->app);
        list_apps(dataset->lanes.items, dataset->lanes.count, &text);
    } else if (funnel->of_step > 0 && funnel->of_node == 0) {
        buffer_put(&text, "no records of the nodes in --nodes; found ");
        list_all_nodes(dataset->lanes.items, dataset->lanes.count, &text);
    } else {
        buffer_put(&text, "no records");
        for (size_t i = 0; i < MIN_OF(selection->jobs.count, (size_t)20); i++)
            buffer_format(&text, "%s %s", i > 0 ? "," : " of job",
                          job_spec_name(&selection->jobs.items[i]).text);
        if (selection->has_step)
            buffer_format(&text, "%s step %s", selection->jobs.count ? "," : " of",
                          step_name(selection->step).text);
        if (dataset->lanes.count + dataset->passed.count > 0)
            buffer_put(&text, "; found ");
        dataset_list_jobs(dataset, &text);
    }
    error_format(error, "%s", text.data);
    free(text.data);
}

bool view_open(struct view *view, struct dataset *dataset, const struct selection *selection,
               struct error *error)
{
    dataset_flush(dataset);
    struct lane **lanes = dataset->lanes.items;
    size_t count = dataset->lanes.count;
    memory_sort(lanes, count, sizeof(struct lane *), compare_keys);
    size_t most_jobs = 0;
    for (size_t first = 0; first < count; first = run_end(lanes, count, first, SAME_JOB))
        most_jobs++;
    *view = (struct view){.jobs = memory_zeroed(most_jobs, sizeof *view->jobs),
                          .lanes = memory_zeroed(count, sizeof(struct lane *))};

    struct funnel funnel = {0};
    for (size_t first = 0, end; first < count; first = end) {
        end = run_end(lanes, count, first, SAME_JOB);
        size_t selected = view->lane_count;
        int64_t start_ms = select_lanes(view, dataset, selection, lanes + first, end - first, &funnel);
        apply_window(view, selected, selection, start_ms, &funnel);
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
        job->zero_ms = selection->from.kind != MOMENT_UNSET || selection->to.kind != MOMENT_UNSET
                           ? start_ms
                           : job->group.from_ms;
    }
    if (view->job_count > 0)
        return true;
    explain_empty(dataset, selection, &funnel, error);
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

#include "replay/model/view.h"

#include "replay/model/job/gpu_identity.h"
#include "replay/model/job/lane_description.h"
#include "replay/model/job/node_lanes.h"
#include "replay/model/selection_error.h"

/* The lanes of a job in the view's by_node, until the job is described. */
struct lane_range {
    size_t first, count;
};

struct view_builder {
    struct view *view;
    struct dataset *dataset;
    const struct selection *selection;
    struct selection_counts counts;
    size_t job_capacity, lane_capacity, by_node_capacity, jobs_met, by_node_count;
    ARRAY(struct lane_range) ranges;           /* for each of the view's jobs */
    ARRAY(struct lane *) prepared;             /* of the job id at hand, by step and node */
    struct runs runs;                          /* likewise */
    bool lacks_steps, lacks_nodes, lacks_apps; /* of that job id, as in struct job */
};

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

static int compare_nodes_and_starts(const void *a, const void *b)
{
    const struct lane *x = *(const struct lane *const *)a;
    const struct lane *y = *(const struct lane *const *)b;
    return x->key.node != y->key.node   ? text_compare_natural(x->key.node, y->key.node)
           : x->start_ms != y->start_ms ? COMPARE(x->start_ms, y->start_ms)
                                        : compare_keys(a, b);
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

static bool wants_job(const struct selection *selection, const struct dataset_job *job)
{
    for (size_t i = 0; i < selection->jobs.count; i++)
        if (dataset_job_matches(job, &selection->jobs.items[i]))
            return true;
    return selection->jobs.count == 0;
}

/* Prepares the lanes of one job id, and marks those that the selection names, whatever their times. */
static void prepare_lanes(struct view_builder *builder, struct lane **lanes, size_t count)
{
    const struct selection *selection = builder->selection;
    const struct dataset_job *job = dataset_job(builder->dataset, lanes[0]->key.job);
    bool step_wanted = false;
    builder->prepared.count = 0;
    builder->lacks_steps = builder->lacks_nodes = builder->lacks_apps = false;
    for (size_t first = 0, end; first < count; first = end) {
        const struct lane_key key = lanes[first]->key;
        for (end = first;
             end < count && lanes[end]->key.step == key.step && lanes[end]->key.node == key.node;)
            end++;
        if (first == 0 || lanes[first - 1]->key.step != key.step)
            step_wanted = wants_step(selection, job, key.step);
        bool node_wanted = selection_wants_node(selection, key.node);
        builder->counts.of_step += step_wanted;
        builder->counts.of_node += step_wanted && node_wanted;
        builder->lacks_steps |= !step_wanted;
        builder->lacks_nodes |= step_wanted && !node_wanted;
        /* A window counts from the start of the whole job, so then the other nodes matter too. */
        if (!node_wanted && !selection_has_window(selection))
            continue;
        size_t kept = node_lanes_prepare(lanes + first, end - first, &builder->dataset->builder);
        for (struct lane **lane = lanes + first; lane < lanes + first + kept; lane++) {
            (*lane)->selected =
                step_wanted && node_wanted && (!selection->has_app || (*lane)->key.app == selection->app);
            builder->lacks_apps |= step_wanted && node_wanted && !(*lane)->selected;
            builder->counts.of_app += (*lane)->selected;
            *ARRAY_PUSH(&builder->prepared) = *lane;
        }
    }
}

/* Cuts a lane to the job's window, and leaves it selected only if it reaches into that. */
static void apply_window(struct view_builder *builder, struct job *job, struct lane *lane)
{
    lane->from_ms = MAX_OF(lane->start_ms, job->window_from_ms);
    lane->to_ms = MIN_OF(lane->end_ms, job->window_to_ms);
    if (!lane->selected)
        return;
    builder->counts.start_ms = job->zero_ms;
    builder->counts.end_ms = MAX_OF(builder->counts.end_ms, lane->end_ms);
    job->lacks_time |= lane->from_ms > lane->start_ms || lane->to_ms < lane->end_ms;
    lane->selected =
        lane->from_ms < lane->to_ms || (lane->from_ms == lane->to_ms && lane->start_ms == lane->end_ms);
}

/* Orders a job's lanes by node, and notes what they tell together about each node. */
static void study_nodes(struct view *view, const struct job *job, struct lane **lanes, size_t count)
{
    memory_sort(lanes, count, sizeof(struct lane *), compare_nodes_and_starts);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first; end < count && lanes[end]->key.node == lanes[first]->key.node;)
            end++;
        gpu_identity_separate(lanes + first, end - first);
        tenancies_add(&view->tenancies, job->number, lanes + first, end - first, job->runs.items,
                      job->runs.count);
    }
}

struct users {
    const char **items;
    size_t count, capacity;
};

/* The place of a lane's user in the list, or the list's length. */
static size_t find_user(const struct users *users, const struct lane *lane)
{
    size_t at = 0;
    while (at < users->count && strcmp(users->items[at], lane->user) != 0)
        at++;
    return at;
}

/* Without a scheduler every run has the same id, so several users may have it at once. */
static void list_users(const struct view_builder *builder, size_t first, size_t end, struct users *users)
{
    users->count = 0;
    for (size_t i = 0; i < builder->prepared.count; i++) {
        const struct lane *lane = builder->prepared.items[i];
        if (lane->under_earl && user_is_known(lane->user) &&
            lane->start_ms >= builder->runs.items[first].from_ms &&
            lane->end_ms <= builder->runs.items[end - 1].to_ms && find_user(users, lane) == users->count)
            *ARRAY_PUSH(users) = lane->user;
    }
}

/*
 * Makes a job of one user's prepared lanes that start in the runs from `first` up to `end`. The first user
 * also gets the lanes of none of them.
 */
static void add_job(struct view_builder *builder, size_t first, size_t end, const struct users *users,
                    size_t user)
{
    struct view *view = builder->view;
    const struct run *runs = builder->runs.items;
    int64_t start_ms = runs[first].from_ms;
    struct job job = {.id = builder->prepared.items[0]->key.job,
                      .number = builder->jobs_met++,
                      .window_from_ms = moment_resolve(builder->selection->from, start_ms, INT64_MIN),
                      .window_to_ms = moment_resolve(builder->selection->to, start_ms, INT64_MAX),
                      .zero_ms = start_ms,
                      .lacks_steps = builder->lacks_steps,
                      .lacks_nodes = builder->lacks_nodes,
                      .lacks_apps = builder->lacks_apps,
                      .selection = view->selection,
                      .extras = dataset_extras(builder->dataset)};
    for (size_t run = first; run < end; run++)
        *ARRAY_PUSH(&job.runs) = runs[run];
    struct lane_range range = {builder->by_node_count, 0};
    size_t room = builder->prepared.count;
    view->lanes =
        memory_reserve(view->lanes, &builder->lane_capacity, view->lane_count + room, sizeof(struct lane *));
    view->by_node =
        memory_reserve(view->by_node, &builder->by_node_capacity, range.first + room, sizeof(struct lane *));
    for (size_t i = 0; i < builder->prepared.count; i++) {
        struct lane *lane = builder->prepared.items[i];
        bool is_earlier = first > 0 && lane->start_ms <= runs[first - 1].to_ms;
        bool is_later = end < builder->runs.count && lane->end_ms >= runs[end].from_ms;
        if ((is_earlier && lane->end_ms < start_ms) || (is_later && lane->start_ms > runs[end - 1].to_ms))
            continue;
        if (is_earlier || is_later)
            lane = *ARRAY_PUSH(&view->lane_parts) = lane_part_create(lane, start_ms, runs[end - 1].to_ms);
        if (users->count > 1 && find_user(users, lane) % users->count != user)
            continue;
        view->by_node[range.first + range.count++] = lane;
        apply_window(builder, &job, lane);
        if (lane->selected)
            view->lanes[view->lane_count + job.group.lane_count++] = lane;
    }
    builder->by_node_count += range.count;
    study_nodes(view, &job, view->by_node + range.first, range.count);
    if (job.group.lane_count == 0) {
        job_destroy(&job);
        return;
    }
    view->lane_count += job.group.lane_count;
    view->jobs = memory_reserve(view->jobs, &builder->job_capacity, view->job_count + 1, sizeof job);
    view->jobs[view->job_count++] = job;
    *ARRAY_PUSH(&builder->ranges) = range;
}

static void add_jobs_of_id(struct view_builder *builder, struct lane **lanes, size_t count)
{
    prepare_lanes(builder, lanes, count);
    runs_find(&builder->runs, builder->prepared.items, builder->prepared.count);
    struct users users = {0};
    for (size_t first = 0, end; first < builder->runs.count; first = end) {
        for (end = first + 1; end < builder->runs.count && !builder->runs.items[end].starts_job;)
            end++;
        list_users(builder, first, end, &users);
        for (size_t user = 0; user < MAX_OF(users.count, 1); user++)
            add_job(builder, first, end, &users, user);
    }
    free(users.items);
}

/* Jobs outside the view are numbered from the top down. */
static size_t outside_number(uint64_t id)
{
    return SIZE_MAX - (uint32_t)id;
}

static void add_neighbours(struct view *view, struct dataset *dataset, const struct tenancies *neighbours)
{
    for (size_t i = 0; i < neighbours->count; i++) {
        struct tenancy tenancy = neighbours->items[i];
        tenancy.node = hash_table_intern(&dataset->node_table, tenancy.node);
        tenancy.job = outside_number(tenancy.job);
        *ARRAY_PUSH(&view->tenancies) = tenancy;
    }
}

void view_add_neighbour(struct view *view, struct dataset *dataset, const struct job *other)
{
    bool is_known = false;
    for (size_t i = 0; i < view->job_count; i++)
        is_known |= view->jobs[i].id == other->id;
    for (size_t i = 0; i < view->tenancies.count; i++)
        is_known |= view->tenancies.items[i].job == outside_number(other->id);
    if (is_known)
        return;
    struct tenancies its_own = {0};
    for (size_t node = 0; node < other->group.node_count; node++)
        job_list_tenancies(other, node, &dataset->neighbour_names, &its_own);
    add_neighbours(view, dataset, &its_own);
    free(its_own.items);
    tenancies_sort(&view->tenancies);
    for (size_t i = 0; i < view->job_count; i++)
        job_find_tenancies(&view->jobs[i], &view->tenancies);
}

bool view_open(struct view *view, struct dataset *dataset, const struct selection *selection,
               struct error *error)
{
    dataset_flush(dataset);
    struct lane **lanes = dataset->lanes.items;
    size_t count = dataset->lanes.count;
    memory_sort(lanes, count, sizeof(struct lane *), compare_keys);
    *view = (struct view){.selection = selection_describe(selection)};
    struct view_builder builder = {.view = view, .dataset = dataset, .selection = selection};
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first; end < count && lanes[end]->key.job == lanes[first]->key.job;)
            end++;
        if (wants_job(selection, dataset_job(dataset, lanes[first]->key.job)))
            add_jobs_of_id(&builder, lanes + first, end - first);
    }
    add_neighbours(view, dataset, &dataset->passed_neighbours);
    if (dataset->neighbours)
        add_neighbours(view, dataset, dataset->neighbours);
    tenancies_sort(&view->tenancies);
    for (size_t i = 0, first = 0; i < builder.ranges.count; first += view->jobs[i++].group.lane_count) {
        struct job *job = &view->jobs[i];
        job->group.lanes = view->lanes + first;
        struct lane_range range = builder.ranges.items[i];
        job_describe(job, view->by_node + range.first, range.count, &view->tenancies);
    }
    free(builder.ranges.items);
    free(builder.prepared.items);
    free(builder.runs.items);
    if (view->job_count > 0)
        return true;
    selection_error_explain(&builder.counts, dataset, selection, error);
    view_close(view);
    return false;
}

void view_close(struct view *view)
{
    for (size_t i = 0; i < view->job_count; i++)
        job_destroy(&view->jobs[i]);
    free(view->jobs);
    free(view->lanes);
    free(view->by_node);
    for (size_t i = 0; i < view->lane_parts.count; i++)
        lane_part_destroy(view->lane_parts.items[i]);
    free(view->lane_parts.items);
    free(view->selection);
    free(view->tenancies.items);
    *view = (struct view){0};
}

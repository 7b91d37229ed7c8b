#include "replay/analysis/live/job_neighbours.h"

static bool are_equal(const struct tenancy *x, const struct tenancy *y)
{
    return x->node == y->node && x->user == y->user && x->from_ms == y->from_ms && x->to_ms == y->to_ms &&
           x->cpus == y->cpus && x->under_earl == y->under_earl && x->gpus == y->gpus;
}

static bool lists_differ(const struct tenancies *x, const struct tenancies *y)
{
    bool differ = x->count != y->count;
    for (size_t i = 0; i < x->count && !differ; i++)
        differ = !are_equal(&x->items[i], &y->items[i]);
    return differ;
}

void job_neighbours_renew_own(struct job_neighbours *neighbours, const struct job *job,
                              const struct job_status *status, struct hash_table *names)
{
    struct tenancies *own = &neighbours->own;
    own->count = 0;
    for (size_t i = 0; i < job->group.node_count; i++) {
        size_t first = own->count;
        job_list_tenancies(job, i, names, own);
        if (own->count > first)
            own->items[own->count - 1].goes_on = status->state == JOB_RUNNING && status->nodes[i].reporting;
    }
    tenancies_sort(own);
}

bool job_neighbours_end_own(struct job_neighbours *neighbours)
{
    bool changed = false;
    for (size_t i = 0; i < neighbours->own.count; i++) {
        changed |= neighbours->own.items[i].goes_on;
        neighbours->own.items[i].goes_on = false;
    }
    return changed;
}

/*
 * A neighbour that goes on keeps its part after its last record, or else whichever job reported last would
 * have the node to itself. It must have been seen beside the job: one that was killed just before also seems
 * to go on for a while.
 */
static void add_if_beside(struct tenancies *found, const struct tenancies *own, struct tenancy other)
{
    const struct tenancy *first;
    if (tenancies_find(own, other.node, other.from_ms, other.to_ms, &first) == 0)
        return;
    if (other.goes_on &&
        tenancies_find(own, other.node, other.from_ms, other.to_ms - CLOCK_ROUNDING_MS, &first) > 0)
        other.to_ms = TIME_MAX_MS;
    *ARRAY_PUSH(found) = other;
}

bool job_neighbours_meet(struct job_neighbours *neighbours, const struct job_neighbours *other,
                         uint64_t other_id)
{
    struct tenancies *others = &neighbours->others;
    struct tenancies before = {0};
    size_t kept = 0;
    for (size_t i = 0; i < others->count; i++) {
        if (others->items[i].job == other_id)
            *ARRAY_PUSH(&before) = others->items[i];
        else
            others->items[kept++] = others->items[i];
    }
    others->count = kept;
    struct tenancies after = {0};
    for (size_t i = 0; i < other->own.count; i++)
        add_if_beside(&after, &neighbours->own, other->own.items[i]);
    for (size_t i = 0; i < after.count; i++)
        *ARRAY_PUSH(others) = after.items[i];
    bool changed = lists_differ(&before, &after);
    free(before.items);
    free(after.items);
    return changed;
}

void job_neighbours_destroy(struct job_neighbours *neighbours)
{
    free(neighbours->own.items);
    free(neighbours->others.items);
}

#include "replay/fleet/fleet.h"

#include "replay/fleet/profile.h"

#include <math.h>
#include <string.h>

static void compute_coordinates(struct fleet *fleet)
{
    fleet->coordinates = memory_zeroed(fleet->job_count * fleet->axes.count, sizeof(double));
    double *coordinate = fleet->coordinates;
    for (size_t i = 0; i < fleet->job_count; i++) {
        for (size_t axis = 0; axis < fleet->axes.count; axis++) {
            size_t feature = fleet->axes.items[axis];
            *coordinate++ = feature_coordinate(fleet_jobs_feature(fleet->fleet_jobs, feature),
                                               fleet->jobs[i].values[feature]);
        }
    }
}

/* Lists the jobs so that those of any branch are adjacent. Returns the index at which each branch starts. */
static size_t *order_by_home(const struct clustering *tree, uint32_t *jobs)
{
    size_t *starts = memory_zeroed(tree->branches.count + 2, sizeof *starts);
    for (size_t i = 0; i < tree->point_count; i++)
        starts[tree->homes[i] + 2]++;
    for (size_t i = 2; i < tree->branches.count + 2; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < tree->point_count; i++)
        jobs[starts[tree->homes[i] + 1]++] = (uint32_t)i;
    return starts;
}

static void form_clusters(struct fleet *fleet, const struct clustering *whole)
{
    fleet->cluster_count = whole->cluster_count;
    fleet->clusters = memory_zeroed(whole->cluster_count, sizeof(struct cluster));
    fleet->members = memory_zeroed(fleet->job_count, sizeof(uint32_t));
    fleet->placements = memory_zeroed(fleet->job_count, sizeof(struct placement));
    size_t *starts = order_by_home(whole, fleet->members);
    for (size_t i = 0; i < whole->branches.count; i++) {
        const struct branch *branch = &whole->branches.items[i];
        if (branch->selected)
            fleet->clusters[branch->cluster] = (struct cluster){
                .id = branch->cluster, .members = fleet->members + starts[i], .sums.jobs = branch->size};
    }
    free(starts);
    for (size_t i = 0; i < fleet->job_count; i++)
        fleet->placements[i] = (struct placement){clustering_label(whole, i), 0, NAN, NAN, NAN};
}

static void describe_groups(struct fleet *fleet)
{
    struct profile *overall = profile_features(fleet->fleet_jobs, fleet->members);
    for (size_t i = 0; i < fleet->cluster_count; i++) {
        struct cluster *cluster = &fleet->clusters[i];
        cluster->description =
            profile_describe(fleet->fleet_jobs, overall, cluster->members, cluster->sums.jobs);
    }
    uint32_t *jobs = memory_zeroed(fleet->job_count, sizeof *jobs);
    size_t *starts = order_by_home(&fleet->tree, jobs);
    texts_add(&fleet->branch_descriptions, "The whole fleet");
    for (size_t i = 1; i < fleet->tree.branches.count; i++) {
        const struct branch *branch = &fleet->tree.branches.items[i];
        *ARRAY_PUSH(&fleet->branch_descriptions) =
            branch->selected ? text_copy(fleet->clusters[branch->cluster].description)
                             : profile_describe(fleet->fleet_jobs, overall, jobs + starts[i], branch->size);
    }
    free(starts);
    free(jobs);
    free(overall);
}

struct job_efficiency {
    double efficiency;
    uint32_t job;
};

static int compare_efficiencies(const void *a, const void *b)
{
    return COMPARE(((const struct job_efficiency *)b)->efficiency,
                   ((const struct job_efficiency *)a)->efficiency);
}

/* Those with the kind of efficiency and the energy basis of most of the cluster, the most efficient first. */
static size_t list_comparable_jobs(const struct fleet *fleet, struct cluster *cluster,
                                   struct job_efficiency *comparable)
{
    size_t metered = 0;
    size_t votes[ENERGY_BASIS_COUNT] = {0};
    enum energy_basis basis = ENERGY_OF_NODE;
    size_t uncounted = 0;
    for (size_t i = 0; i < cluster->sums.jobs; i++) {
        const struct fleet_job *job = &fleet->jobs[cluster->members[i]];
        if (isnan(job->energy_j))
            continue;
        metered++;
        if (++votes[job->basis] > votes[basis])
            basis = job->basis;
        uncounted += job->uncounted_gpu_work;
    }
    cluster->efficiency_kind = 2 * uncounted > metered ? EFFICIENCY_GPU_USE : EFFICIENCY_FLOPS;
    size_t count = 0;
    for (size_t i = 0; i < cluster->sums.jobs; i++) {
        const struct fleet_job *job = &fleet->jobs[cluster->members[i]];
        double efficiency = job->efficiencies[cluster->efficiency_kind];
        if (!isnan(efficiency) && job->basis == basis)
            comparable[count++] = (struct job_efficiency){efficiency, cluster->members[i]};
    }
    memory_sort(comparable, count, sizeof *comparable, compare_efficiencies);
    return count;
}

static void rank_cluster(struct fleet *fleet, struct cluster *cluster)
{
    struct job_efficiency *sorted = memory_zeroed(cluster->sums.jobs, sizeof *sorted);
    size_t count = list_comparable_jobs(fleet, cluster, sorted);
    double median = count >= FLEET_LEAST_RANKED
                        ? sorted[(count - 1) / 2].efficiency / 2 + sorted[count / 2].efficiency / 2
                        : 0;
    cluster->median_efficiency = median > 0 ? median : NAN;
    for (size_t first = 0, end = 0; first < count && median > 0; first = end) {
        double efficiency = sorted[first].efficiency;
        while (end < count && sorted[end].efficiency == efficiency)
            end++;
        double beaten = (double)(count - end) + (double)(end - first - 1) / 2;
        for (size_t i = first; i < end; i++)
            fleet->placements[sorted[i].job] = (struct placement){
                cluster->id, (uint32_t)first + 1, efficiency, 100 * beaten / (double)(count - 1),
                fleet->jobs[sorted[i].job].energy_j * fmax(1 - efficiency / median, 0)};
    }
    free(sorted);
}

static struct fleet_sums sum_jobs(const struct fleet *fleet, const uint32_t *jobs, size_t count)
{
    struct fleet_sums sums = {.jobs = count};
    for (size_t i = 0; i < count; i++) {
        const struct fleet_job *job = &fleet->jobs[jobs[i]];
        sums.implausible += job->implausible != NULL;
        sums.energy_j += fmax(job->energy_j, 0);
        if (fleet->placements[jobs[i]].rank > 0) {
            sums.ranked++;
            sums.ranked_energy_j += job->energy_j;
            sums.saving_j += fleet->placements[jobs[i]].saving_j;
        }
    }
    return sums;
}

static int compare_sums(const struct fleet_sums *x, const struct fleet_sums *y)
{
    return x->saving_j != y->saving_j ? COMPARE(y->saving_j, x->saving_j) : COMPARE(y->energy_j, x->energy_j);
}

static int compare_clusters(const void *a, const void *b)
{
    const struct cluster *x = *(const struct cluster *const *)a;
    const struct cluster *y = *(const struct cluster *const *)b;
    int order = compare_sums(&x->sums, &y->sums);
    return order != 0 ? order : COMPARE(x->id, y->id);
}

static int compare_users(const void *a, const void *b)
{
    const struct fleet_user *x = a;
    const struct fleet_user *y = b;
    int order = compare_sums(&x->sums, &y->sums);
    return order != 0 ? order : text_compare_natural(x->name, y->name);
}

static int compare_by_user(const void *a, const void *b, void *context)
{
    const struct fleet_job *jobs = context;
    uint32_t x = *(const uint32_t *)a;
    uint32_t y = *(const uint32_t *)b;
    return jobs[x].user != jobs[y].user ? strcmp(jobs[x].user, jobs[y].user) : COMPARE(x, y);
}

static void rank_users(struct fleet *fleet)
{
    uint32_t *jobs = memory_zeroed(fleet->job_count, sizeof *jobs);
    memcpy(jobs, fleet->members, fleet->job_count * sizeof *jobs);
    qsort_r(jobs, fleet->job_count, sizeof *jobs, compare_by_user, (void *)fleet->jobs);
    for (size_t first = 0, end = 0; first < fleet->job_count; first = end) {
        const char *user = fleet->jobs[jobs[first]].user;
        while (end < fleet->job_count && fleet->jobs[jobs[end]].user == user)
            end++;
        *ARRAY_PUSH(&fleet->users) = (struct fleet_user){user, sum_jobs(fleet, jobs + first, end - first)};
    }
    memory_sort(fleet->users.items, fleet->users.count, sizeof(struct fleet_user), compare_users);
    free(jobs);
}

static void rank_all(struct fleet *fleet)
{
    fleet->cluster_ranking = memory_zeroed(fleet->cluster_count, sizeof(const struct cluster *));
    for (size_t i = 0; i < fleet->cluster_count; i++) {
        struct cluster *cluster = &fleet->clusters[i];
        rank_cluster(fleet, cluster);
        cluster->sums = sum_jobs(fleet, cluster->members, cluster->sums.jobs);
        fleet->cluster_ranking[i] = cluster;
    }
    memory_sort(fleet->cluster_ranking, fleet->cluster_count, sizeof(const struct cluster *),
                compare_clusters);
    rank_users(fleet);
    fleet->total = sum_jobs(fleet, fleet->members, fleet->job_count);
}

bool fleet_compute(struct fleet *fleet, const struct fleet_jobs *fleet_jobs,
                   const struct fleet_settings *settings)
{
    *fleet = (struct fleet){.fleet_jobs = fleet_jobs,
                            .jobs = fleet_jobs->jobs.items,
                            .job_count = fleet_jobs->kept,
                            .settings = *settings};
    for (size_t i = 0; i < fleet_jobs->settings.set->features.count; i++)
        if (fleet_jobs_is_axis(fleet_jobs, i))
            *ARRAY_PUSH(&fleet->axes) = i;
    if (fleet->axes.count == 0)
        return false;
    compute_coordinates(fleet);
    struct clustering whole;
    hdbscan_run(&whole, fleet->coordinates, fleet->job_count, fleet->axes.count, &settings->hdbscan);
    form_clusters(fleet, &whole);
    clustering_prune(&whole, (size_t)ceil(settings->display_share * (double)fleet->job_count), &fleet->tree);
    clustering_destroy(&whole);
    describe_groups(fleet);
    rank_all(fleet);
    return true;
}

void fleet_destroy(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->cluster_count; i++)
        free(fleet->clusters[i].description);
    free(fleet->clusters);
    free(fleet->cluster_ranking);
    free(fleet->members);
    free(fleet->axes.items);
    free(fleet->coordinates);
    free(fleet->placements);
    free(fleet->users.items);
    clustering_destroy(&fleet->tree);
    texts_destroy(&fleet->branch_descriptions);
}

enum efficiency_kind fleet_efficiency_kind(const struct fleet *fleet, size_t job)
{
    if (fleet->placements[job].rank > 0)
        return fleet->clusters[fleet->placements[job].cluster].efficiency_kind;
    return fleet->jobs[job].uncounted_gpu_work ? EFFICIENCY_GPU_USE : EFFICIENCY_FLOPS;
}

const char *fleet_why_unranked(const struct fleet *fleet, size_t job)
{
    const struct placement *placement = &fleet->placements[job];
    if (placement->rank > 0)
        return NULL;
    if (fleet->jobs[job].implausible)
        return "has implausible values";
    if (isnan(fleet->jobs[job].energy_j))
        return "has no measured energy";
    if (placement->cluster == HDBSCAN_NOISE)
        return "is in no cluster";
    if (isnan(fleet->clusters[placement->cluster].median_efficiency))
        return "is in a cluster with too little measured work to compare";
    return "was not measured in the same way as the rest of its cluster";
}

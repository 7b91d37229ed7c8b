#include "replay/fleet/fleet.h"

#include "replay/fleet/cluster/alike.h"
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
        fleet->placements[i] = ranking_begin(fleet->fleet_jobs, i, clustering_label(whole, i));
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

static struct fleet_sums sum_jobs(const struct fleet *fleet, const uint32_t *jobs, size_t count)
{
    struct fleet_sums sums = {.jobs = count};
    for (size_t i = 0; i < count; i++) {
        const struct fleet_job *job = &fleet->jobs[jobs[i]];
        sums.implausible += job->implausible != NULL;
        sums.energy_j += fmax(job->energy_j, 0);
        if (fleet->placements[jobs[i]].rank > 0) {
            sums.ranked++;
            sums.ranked_energy_j += fmax(job->energy_j, 0);
            sums.saving_j += fmax(fleet->placements[jobs[i]].saving_j, 0);
            sums.ranked_io_s += fmax(job->io_time_s, 0);
            sums.saving_s += fmax(fleet->placements[jobs[i]].saving_s, 0);
        }
    }
    return sums;
}

static int compare_sums(const struct fleet_sums *x, const struct fleet_sums *y)
{
    if (x->saving_s != y->saving_s)
        return COMPARE(y->saving_s, x->saving_s);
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
        cluster->ranking =
            ranking_of(fleet->fleet_jobs, cluster->members, cluster->sums.jobs, fleet->placements);
        cluster->sums = sum_jobs(fleet, cluster->members, cluster->sums.jobs);
        if (cluster->ranking.quality != QUALITY_MEASURED)
            fleet->unmeasured_saving_j += cluster->sums.saving_j;
        fleet->cluster_ranking[i] = cluster;
    }
    memory_sort(fleet->cluster_ranking, fleet->cluster_count, sizeof(const struct cluster *),
                compare_clusters);
    rank_users(fleet);
    fleet->total = sum_jobs(fleet, fleet->members, fleet->job_count);
    for (size_t i = 0; i < fleet->job_count; i++)
        fleet->unranked[fleet->placements[i].unranked]++;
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
    alike_add_cluster(&whole, fleet->coordinates, fleet->axes.count, settings->alike_distance,
                      settings->hdbscan.min_cluster_size);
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

double fleet_all_energy_j(const struct fleet *fleet)
{
    return fleet->total.energy_j + fleet->fleet_jobs->left_out.energy_j;
}

enum efficiency_measure fleet_measure(const struct fleet *fleet, size_t job)
{
    if (fleet->placements[job].rank > 0)
        return fleet->clusters[fleet->placements[job].cluster].ranking.measure;
    return ranking_obstacle(fleet->fleet_jobs, job) == UNRANKED_NOT ? measures_own(&fleet->jobs[job])
                                                                    : MEASURE_NONE;
}

bool fleet_access_shares(const struct fleet *fleet, const uint32_t *jobs, size_t count,
                         double shares[ACCESS_BINS])
{
    bool any = false;
    for (size_t bin = 0; bin < ACCESS_BINS; bin++) {
        double sum = 0;
        size_t known = 0;
        for (size_t i = 0; i < count; i++) {
            const float *own = fleet->jobs[jobs[i]].access_shares;
            if (own && !isnan(own[bin])) {
                sum += own[bin];
                known++;
            }
        }
        shares[bin] = known > 0 ? sum / (double)known : NAN;
        any |= known > 0;
    }
    return any;
}

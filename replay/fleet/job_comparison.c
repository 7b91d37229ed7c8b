#include "replay/fleet/job_comparison.h"

#include "replay/fleet/profile.h"

#include <math.h>

enum { MOST_DIFFERENCES = 4 };

/* A difference is worth telling from this many of the cluster's standard deviations, and this share. */
static const double least_score = 0.5, least_change = 0.03;

static void find_nearest(struct job_comparison *mark, const struct fleet *fleet)
{
    size_t axes = fleet->axes.count;
    const double *own = fleet->coordinates + mark->job * axes;
    for (size_t job = 0; job < fleet->job_count; job++) {
        if (job == mark->job)
            continue;
        double distance = 0;
        for (size_t axis = 0; axis < axes; axis++)
            distance += fabs(fleet->coordinates[job * axes + axis] - own[axis]);
        size_t at = mark->nearest_count;
        mark->nearest_count += at < COMPARISON_MOST_NEAREST;
        for (; at > 0 && mark->nearest[at - 1].distance > distance; at--)
            if (at < COMPARISON_MOST_NEAREST)
                mark->nearest[at] = mark->nearest[at - 1];
        if (at < COMPARISON_MOST_NEAREST)
            mark->nearest[at] = (struct neighbour){(uint32_t)job, distance};
    }
}

struct difference {
    const struct feature *feature;
    double own, theirs, score;
};

static int compare_differences(const void *a, const void *b)
{
    const struct difference *x = a;
    const struct difference *y = b;
    return x->score != y->score ? COMPARE(y->score, x->score) : COMPARE(x->feature, y->feature);
}

static void compare_features(struct job_comparison *mark, const struct fleet *fleet,
                             const struct cluster *cluster, const uint32_t *better)
{
    ARRAY(struct difference) found = {0};
    for (size_t i = 0; i < fleet->fleet_jobs->settings.set->features.count; i++) {
        const struct feature *feature = fleet_feature(fleet, i);
        double own = fleet->jobs[mark->job].values[i];
        double theirs = profile_of(fleet, i, better, mark->better_count).median;
        double gap = fabs(feature_coordinate(feature, theirs) - feature_coordinate(feature, own));
        double score = gap / profile_of(fleet, i, cluster->members, cluster->sums.jobs).deviation;
        double change = fabs(theirs - own) / (feature->is_share ? 1 : fmax(own, theirs));
        if (score >= least_score && change >= least_change)
            *ARRAY_PUSH(&found) = (struct difference){feature, own, theirs, score};
    }
    memory_sort(found.items, found.count, sizeof *found.items, compare_differences);
    for (size_t i = 0; i < MIN_OF(found.count, MOST_DIFFERENCES); i++) {
        const struct difference *difference = &found.items[i];
        *ARRAY_PUSH(&mark->differences) =
            text_format("%s: %s against its %s", difference->feature->label,
                        feature_phrase(difference->feature, difference->theirs).text,
                        feature_phrase(difference->feature, difference->own).text);
    }
    free(found.items);
}

/* Tells of a policy that most of the better ones share and the job does not, by Boyer and Moore's vote. */
static void compare_policies(struct job_comparison *mark, const struct fleet *fleet, const uint32_t *better)
{
    const char *own = fleet->jobs[mark->job].policy;
    const char *leader = own;
    size_t votes = 0;
    for (size_t i = 0; i < mark->better_count; i++) {
        leader = votes == 0 ? fleet->jobs[better[i]].policy : leader;
        votes = fleet->jobs[better[i]].policy == leader ? votes + 1 : votes - 1;
    }
    votes = 0;
    for (size_t i = 0; i < mark->better_count; i++)
        votes += fleet->jobs[better[i]].policy == leader;
    if (leader != own && *leader && *own && 2 * votes > mark->better_count)
        *ARRAY_PUSH(&mark->differences) = text_format("EAR policy: %s against its %s", leader, own);
}

void job_comparison_compute(struct job_comparison *mark, const struct fleet *fleet, size_t job)
{
    *mark = (struct job_comparison){.job = (uint32_t)job, .better_efficiency = NAN};
    find_nearest(mark, fleet);
    const struct placement *own = &fleet->placements[job];
    if (own->rank == 0)
        return;
    const struct cluster *cluster = &fleet->clusters[own->cluster];
    uint32_t *better = memory_zeroed(cluster->sums.jobs, sizeof *better);
    double *efficiencies = memory_zeroed(cluster->sums.jobs, sizeof *efficiencies);
    for (size_t i = 0; i < cluster->sums.jobs; i++) {
        const struct placement *other = &fleet->placements[cluster->members[i]];
        if (other->rank > 0 && other->rank < own->rank && other->rank <= (cluster->sums.ranked + 3) / 4) {
            efficiencies[mark->better_count] = other->efficiency;
            better[mark->better_count++] = cluster->members[i];
        }
    }
    if (mark->better_count > 0) {
        mark->better_efficiency = profile_median(efficiencies, mark->better_count);
        compare_features(mark, fleet, cluster, better);
        compare_policies(mark, fleet, better);
    }
    free(efficiencies);
    free(better);
}

void job_comparison_destroy(struct job_comparison *mark)
{
    texts_destroy(&mark->differences);
}

#include "replay/fleet/job_comparison.h"

#include "replay/fleet/median.h"
#include "replay/fleet/profile.h"

#include <math.h>

enum { MOST_DIFFERENCES = 4 };

/* A difference is listed from this many of the cluster's standard deviations, and this relative change. */
static const double least_score = 0.5, least_change = 0.03;

static void find_nearest(struct job_comparison *comparison, const struct fleet *fleet)
{
    size_t axes = fleet->axes.count;
    const double *own = fleet->coordinates + comparison->job * axes;
    for (size_t job = 0; job < fleet->job_count; job++) {
        if (job == comparison->job)
            continue;
        double distance = 0;
        for (size_t axis = 0; axis < axes; axis++)
            distance += fabs(fleet->coordinates[job * axes + axis] - own[axis]);
        size_t at = comparison->nearest_count;
        comparison->nearest_count += at < COMPARISON_MOST_NEAREST;
        for (; at > 0 && comparison->nearest[at - 1].distance > distance; at--)
            if (at < COMPARISON_MOST_NEAREST)
                comparison->nearest[at] = comparison->nearest[at - 1];
        if (at < COMPARISON_MOST_NEAREST)
            comparison->nearest[at] = (struct neighbour){(uint32_t)job, distance};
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

static void compare_features(struct job_comparison *comparison, const struct fleet *fleet,
                             const struct cluster *cluster, const uint32_t *better)
{
    ARRAY(struct difference) found = {0};
    for (size_t i = 0; i < fleet->fleet_jobs->settings.set->features.count; i++) {
        const struct feature *feature = fleet_jobs_feature(fleet->fleet_jobs, i);
        double own = fleet->jobs[comparison->job].values[i];
        double theirs = profile_of(fleet->fleet_jobs, i, better, comparison->better_count).median;
        double gap = fabs(feature_coordinate(feature, theirs) - feature_coordinate(feature, own));
        double score = gap / profile_of(fleet->fleet_jobs, i, cluster->members, cluster->sums.jobs).deviation;
        double change = fabs(theirs - own) / (feature->is_share ? 1 : fmax(own, theirs));
        if (score >= least_score && change >= least_change)
            *ARRAY_PUSH(&found) = (struct difference){feature, own, theirs, score};
    }
    memory_sort(found.items, found.count, sizeof *found.items, compare_differences);
    for (size_t i = 0; i < MIN_OF(found.count, MOST_DIFFERENCES); i++) {
        const struct difference *difference = &found.items[i];
        *ARRAY_PUSH(&comparison->differences) =
            text_format("%s: %s against its %s", difference->feature->label,
                        feature_phrase(difference->feature, difference->theirs).text,
                        feature_phrase(difference->feature, difference->own).text);
    }
    free(found.items);
}

/* Names a policy that most of the better ones share and the job does not, by Boyer and Moore's vote. */
static void compare_policies(struct job_comparison *comparison, const struct fleet *fleet,
                             const uint32_t *better)
{
    const char *own = fleet->jobs[comparison->job].policy;
    const char *leader = own;
    size_t votes = 0;
    for (size_t i = 0; i < comparison->better_count; i++) {
        leader = votes == 0 ? fleet->jobs[better[i]].policy : leader;
        votes = fleet->jobs[better[i]].policy == leader ? votes + 1 : votes - 1;
    }
    votes = 0;
    for (size_t i = 0; i < comparison->better_count; i++)
        votes += fleet->jobs[better[i]].policy == leader;
    if (leader != own && *leader && *own && 2 * votes > comparison->better_count)
        *ARRAY_PUSH(&comparison->differences) = text_format("EAR policy: %s against its %s", leader, own);
}

static void compare_job(struct job_comparison *comparison, const struct fleet *fleet, size_t job)
{
    *comparison = (struct job_comparison){.job = (uint32_t)job, .better_efficiency = NAN};
    find_nearest(comparison, fleet);
    const struct placement *own = &fleet->placements[job];
    if (own->rank == 0)
        return;
    const struct cluster *cluster = &fleet->clusters[own->cluster];
    uint32_t *better = memory_zeroed(cluster->sums.jobs, sizeof *better);
    double *efficiencies = memory_zeroed(cluster->sums.jobs, sizeof *efficiencies);
    for (size_t i = 0; i < cluster->sums.jobs; i++) {
        const struct placement *other = &fleet->placements[cluster->members[i]];
        if (other->rank > 0 && other->rank < own->rank && other->rank <= (cluster->sums.ranked + 3) / 4) {
            efficiencies[comparison->better_count] = other->efficiency;
            better[comparison->better_count++] = cluster->members[i];
        }
    }
    if (comparison->better_count > 0) {
        comparison->better_efficiency = median_of(efficiencies, comparison->better_count);
        compare_features(comparison, fleet, cluster, better);
        compare_policies(comparison, fleet, better);
    }
    free(efficiencies);
    free(better);
}

/* False if the job is not one of the selected ones, kept or not. */
static bool compare_steps(struct fleet_report *report, const struct job_spec *spec)
{
    const struct fleet_jobs *fleet_jobs = report->fleet->fleet_jobs;
    size_t before = report->comparisons.count;
    enum omission why = OMITTED_NOT;
    for (size_t i = 0; i < fleet_jobs->jobs.count; i++) {
        if (!fleet_job_matches(&fleet_jobs->jobs.items[i], spec))
            continue;
        if (i < fleet_jobs->kept)
            compare_job(ARRAY_PUSH(&report->comparisons), report->fleet, i);
        else if (why <= OMITTED_REPEAT)
            why = fleet_jobs->jobs.items[i].omission;
    }
    if (report->comparisons.count > before)
        return true;
    *ARRAY_PUSH(&report->unmarked) =
        why == OMITTED_NOT ? text_format("job %s is not in this fleet", job_spec_name(spec).text)
                           : text_format("job %s was left out of the fleet, with the jobs %s",
                                         job_spec_name(spec).text, omission_terms[why].text);
    return why != OMITTED_NOT && is_selected(why);
}

bool fleet_report_compare(struct fleet_report *report, const struct selection *selection, struct error *error)
{
    bool any = selection->jobs.count == 0;
    for (size_t i = 0; i < selection->jobs.count; i++) {
        struct job_spec spec = selection_job(selection, i);
        any |= compare_steps(report, &spec);
    }
    return any || error_set(error, "%s", report->unmarked.items[0]);
}

void fleet_report_destroy(struct fleet_report *report)
{
    for (size_t i = 0; i < report->comparisons.count; i++)
        texts_destroy(&report->comparisons.items[i].differences);
    free(report->comparisons.items);
    texts_destroy(&report->unmarked);
    facts_destroy(&report->carbon);
}

#include "replay/fleet/profile.h"

#include "replay/fleet/median.h"

#include <ctype.h>
#include <math.h>

/* Evenly spaced jobs are enough to tell what sets a group apart. */
enum { MOST_SAMPLED = 2000, MOST_TRAITS = 3 };

/* A feature is named if the group's median is this many standard deviations from the fleet's mean. */
static const double least_trait = 0.4;

/* A group in which a smaller share of the jobs has GPUs counts as having none. */
static const double least_presence = 0.1;

/* Having GPUs at all sets a group apart if a smaller share of the fleet has. */
static const double most_rarity = 0.4;

static struct profile sample_profile(const struct fleet_jobs *fleet_jobs, size_t feature,
                                     const uint32_t *jobs, size_t count, double least_share)
{
    size_t sampled = MIN_OF(count, MOST_SAMPLED);
    double values[MOST_SAMPLED];
    size_t known = 0;
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < sampled; i++) {
        double value = fleet_jobs->jobs.items[jobs[i * count / sampled]].values[feature];
        if (isnan(value) || feature_is_absent(value))
            continue;
        double coordinate = feature_coordinate(fleet_jobs_feature(fleet_jobs, feature), value);
        sum += coordinate;
        squares += coordinate * coordinate;
        values[known++] = value;
    }
    double share = (double)known / (double)sampled;
    if (known == 0 || share <= least_share)
        return (struct profile){share, NAN, NAN, NAN};
    double mean = sum / (double)known;
    return (struct profile){share, median_of(values, known), mean,
                            sqrt(fmax(squares / (double)known - mean * mean, 0))};
}

struct profile profile_of(const struct fleet_jobs *fleet_jobs, size_t feature, const uint32_t *jobs,
                          size_t count)
{
    return sample_profile(fleet_jobs, feature, jobs, count, 0.5);
}

struct profile *profile_features(const struct fleet_jobs *fleet_jobs, const uint32_t *jobs)
{
    size_t count = fleet_jobs->settings.set->features.count;
    struct profile *profiles = memory_zeroed(count, sizeof *profiles);
    for (size_t i = 0; i < count; i++)
        profiles[i] = sample_profile(fleet_jobs, i, jobs, fleet_jobs->kept, 0);
    return profiles;
}

struct trait {
    const struct feature *feature;
    const char *words;
    double median, strength;
};

static int compare_traits(const void *a, const void *b)
{
    const struct trait *x = a;
    const struct trait *y = b;
    return x->strength != y->strength ? COMPARE(y->strength, x->strength) : COMPARE(x->feature, y->feature);
}

/* The floor keeps tiny differences in a feature that hardly varies from scoring high. */
static double standard_score(const struct profile *overall, double coordinate)
{
    return (coordinate - overall->mean) / fmax(overall->deviation, 0.1);
}

/* Of all the jobs, so that it is the median that the page shows beside it. */
static double exact_median(const struct fleet_jobs *fleet_jobs, size_t feature, const uint32_t *jobs,
                           size_t count)
{
    double *values = memory_zeroed(count, sizeof *values);
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        double value = fleet_jobs->jobs.items[jobs[i]].values[feature];
        if (!isnan(value) && !feature_is_absent(value))
            values[known++] = value;
    }
    double median = median_of(values, known);
    free(values);
    return median;
}

char *profile_describe(const struct fleet_jobs *fleet_jobs, const struct profile *overall,
                       const uint32_t *jobs, size_t count)
{
    ARRAY(struct trait) traits = {0};
    for (size_t i = 0; i < fleet_jobs->settings.set->features.count; i++) {
        if (!fleet_jobs_is_axis(fleet_jobs, i))
            continue;
        const struct feature *feature = fleet_jobs_feature(fleet_jobs, i);
        struct profile profile = profile_of(fleet_jobs, i, jobs, count);
        double median = profile.median;
        if (profile.share < least_presence && feature->none && overall[i].share >= 2 * least_presence)
            *ARRAY_PUSH(&traits) = (struct trait){feature, feature->none, NAN, 2 * overall[i].share};
        double score = standard_score(&overall[i], feature_coordinate(feature, median));
        const char *words = score > 0 ? feature->high : feature->low;
        if (fabs(score) >= least_trait && (!words || *words))
            *ARRAY_PUSH(&traits) = (struct trait){feature, words, median, fabs(score)};
        else if (profile.share > 1 - least_presence && feature->none && overall[i].share < most_rarity)
            *ARRAY_PUSH(&traits) = (struct trait){feature, NULL, median, 2 * (1 - overall[i].share)};
    }
    memory_sort(traits.items, traits.count, sizeof *traits.items, compare_traits);
    struct buffer text = {0};
    for (size_t i = 0; i < MIN_OF(traits.count, MOST_TRAITS); i++) {
        const struct trait *trait = &traits.items[i];
        buffer_format(&text, "%s%s", i > 0 ? ", " : "", trait->words ? trait->words : trait->feature->label);
        size_t feature = (size_t)(trait->feature - fleet_jobs_feature(fleet_jobs, 0));
        if (!isnan(trait->median))
            buffer_format(
                &text, " (%s)",
                feature_phrase(trait->feature, exact_median(fleet_jobs, feature, jobs, count)).text);
    }
    if (traits.count == 0)
        buffer_put(&text, "close to the fleet's average");
    free(traits.items);
    char *description = buffer_take(&text);
    *description = (char)toupper((unsigned char)*description);
    return description;
}

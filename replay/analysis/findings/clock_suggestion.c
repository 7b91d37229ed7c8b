#include "replay/analysis/findings/clock_suggestion.h"

#include <inttypes.h>
#include <strings.h>

/* EAR writes turbo as 1 MHz above the nominal clock, which is a multiple of 10 MHz. */
enum { TURBO_MARK_KHZ = 1000, NOMINAL_STEP_KHZ = 10000, SETTING_STEP_KHZ = 100000 };
/* A mean clock is above the set one from this factor on. */
static const double ABOVE = 1.03;
/* The share of the present setting that is worth a first try. */
static const double LOWER = 0.9;

static double mean_of(const struct rule_input *input, enum trend trend)
{
    struct interval_sum sum = {0};
    EACH_NODE (node)
        for (const struct bin *bin = node->bins; bin < node->bins + input->binning.count; bin++)
            if (!isnan(bin->means[trend]))
                interval_sum_add(&sum, 0, 0, bin->seconds, 0, bin->means[trend]);
    return mean_evidence(&sum);
}

/* Says why a lower clock may pay, and returns the one to try. NaN if there is no reason. */
static double put_reason(struct buffer *text, const struct rule_input *input)
{
    double khz = mean_of(input, TREND_FREQUENCY);
    double set_khz = 1000 * round(mean_of(input, TREND_SET_FREQUENCY) / 1000);
    double lower_khz = SETTING_STEP_KHZ * round(LOWER * fmin(khz, set_khz) / SETTING_STEP_KHZ);
    if (khz > ABOVE * set_khz) {
        bool turbo = fmod(set_khz, NOMINAL_STEP_KHZ) == TURBO_MARK_KHZ;
        buffer_format(text, "The CPUs ran in turbo, at %s against the %s %s.", quantity_si(khz, "kHz").text,
                      turbo ? "nominal" : "set", quantity_si(set_khz, "kHz").text);
        return turbo ? set_khz - TURBO_MARK_KHZ : lower_khz;
    }
    /* Any other policy chooses the clock itself. */
    const char *policy = input->step->group.policy;
    if (*policy && strcasecmp(policy, "monitoring") != 0)
        return NAN;
    double all_s = 0;
    double memory_s = 0;
    EACH_NODE (node) {
        all_s += node->all.seconds + node->gap_s;
        memory_s += node->memory_bound.seconds;
    }
    double mpi = mean_of(input, TREND_MPI);
    if (memory_s >= input->limits->memory_share * all_s)
        buffer_format(text, "The CPUs waited for memory for %.0f%% of the time.", 100 * memory_s / all_s);
    else if (mpi / 100 >= input->limits->mpi_share)
        buffer_format(text, "The CPUs spent %.0f%% of the time in MPI.", mpi);
    return text->size > 0 ? lower_khz : NAN;
}

void clock_suggestion_add(const struct rule_input *input, struct facts *facts)
{
    /* Among neighbours, a second run would measure them as much as the clock. */
    EACH_NODE (node)
        if (use_of(input, node)->has_neighbours)
            return;
    struct buffer text = {0};
    double khz = put_reason(&text, input);
    if (khz > 0) {
        buffer_format(&text,
                      " A lower clock may save energy, and only a second run can tell. Run it with 'srun "
                      "--ear-policy=monitoring --ear-cpufreq=%.0f', if the site allows you, or with 'srun "
                      "--ear-policy=min_energy'. Then compare: 'earviz-replay -j %" PRIu64
                      ",NEW_JOB --format compare'.",
                      khz, input->step->job->id);
        facts_add_text(facts, KEY_SUGGESTION, text.data);
    }
    free(text.data);
}

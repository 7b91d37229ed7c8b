#include "replay/analysis/summary/job_means.h"

#include <math.h>

struct weighted_sum {
    double total, seconds;
};

bool step_did_work(const struct step_summary *step, const struct facts *job_facts)
{
    if (!step_is_allocation(step->step->id) || step_is_allocation(step->step->job->steps[0].id))
        return true;
    return facts_number(&step->facts, KEY_ENERGY_J) > facts_number(job_facts, KEY_ENERGY_J) / 2;
}

/* EAR writes 0 for what it did not measure. No clock, power, temperature or CPI is 0, but a rate may be. */
static bool zero_is_value(enum key key, bool under_earl)
{
    static const char *const never_zero[] = {"kHz", "W", "°C"};
    for (size_t i = 0; i < COUNT_OF(never_zero); i++)
        if (strcmp(key_table[key].unit, never_zero[i]) == 0)
            return false;
    return under_earl && key != KEY_CPI_MEAN;
}

static void add_step(const struct step_summary *step, struct weighted_sum *sums)
{
    const struct group *group = &step->step->group;
    bool under_earl = false;
    for (size_t i = 0; i < group->lane_count; i++)
        under_earl |= group->lanes[i]->under_earl;
    for (const struct fact *fact = step->facts.items; fact < step->facts.items + step->facts.count; fact++) {
        enum key key = fact->key;
        if (key_table[key].combine != COMBINE_MEAN || (fact->number == 0 && !zero_is_value(key, under_earl)))
            continue;
        sums[key].total += fact->number * step->own_node_s;
        sums[key].seconds += step->own_node_s;
    }
}

static void add_mean(struct facts *facts, const struct weighted_sum *sums, enum key key)
{
    facts_add_figure(facts, key, sums[key].total / sums[key].seconds);
}

static void add_policies(const struct group *group, struct texts *policies)
{
    for (size_t i = 0; i < group->lane_count; i++)
        if (*group->lanes[i]->policy)
            (void)texts_add_once(policies, group->lanes[i]->policy);
}

void job_means_add_facts(const struct step_summary *steps, size_t count, struct facts *job_facts)
{
    struct weighted_sum *sums = memory_zeroed(KEY_END, sizeof *sums);
    struct texts policies = {0};
    for (const struct step_summary *step = steps; step < steps + count; step++) {
        if (step_did_work(step, job_facts)) {
            add_step(step, sums);
            add_policies(&step->step->group, &policies);
        }
    }
    struct buffer list = {0};
    for (size_t i = 0; i < policies.count; i++)
        buffer_format(&list, "%s%s", i > 0 ? ", " : "", policies.items[i]);
    if (list.data)
        facts_add_text(job_facts, KEY_POLICIES, list.data);
    for (enum key key = KEY_EST_ENERGY_SAVING_PCT; key <= KEY_PHASE_MIXED_FRAC; key++)
        add_mean(job_facts, sums, key);
    for (size_t i = 0; i < catalogue_count; i++)
        add_mean(job_facts, sums, key_of_statistic(&catalogue[i], STAT_MEAN));
    free(list.data);
    texts_destroy(&policies);
    free(sums);
}

#include "replay/analysis/ledger/energy.h"

#include "replay/base/text.h"

#include <math.h>

static const struct {
    enum energy_quality quality;
    const char *reason;
} doubts[DOUBT_COUNT] = {
    [DOUBT_SPLIT_APPS] = {QUALITY_SHARE, "applications side by side divide a node"},
    [DOUBT_SPLIT_STEPS] = {QUALITY_SHARE, "steps side by side divide a node"},
    [DOUBT_SPLIT_JOBS] = {QUALITY_SHARE, "another of these jobs was on the same node, and they divide it"},
    [DOUBT_EARL_SHARE] = {QUALITY_SHARE, "EARL gave the job only its share of a node"},
    [DOUBT_DAEMON_SHARE] = {QUALITY_SHARE, "the node was shared, and this is the daemon's share for the job"},
    [DOUBT_DAEMON_STEPS] = {QUALITY_SHARE,
                            "the daemon's figures for steps side by side are taken as shares and added"},
    [DOUBT_MAYBE_SHARED] = {QUALITY_SHARED_NODE,
                            "the job seems to have had only part of a node, which was probably "
                            "shared, and the figure takes in any other jobs on it"},
    [DOUBT_WHOLE_NODE] = {QUALITY_SHARED_NODE, "the daemon's samples take in all that ran on the node"},
    [DOUBT_NEIGHBOURS] = {QUALITY_SHARED_NODE, "the node was shared, and the figure takes in the other jobs"},
    [DOUBT_ASSUMED] = {QUALITY_ESTIMATED, "for time that EARL did not measure, the nearest power is assumed"},
    [DOUBT_BRIEF] = {QUALITY_ESTIMATED, "a program ran for too few seconds for the meter"},
    [DOUBT_CLOCK] = {QUALITY_ESTIMATED, "a node's clock jumped while the job ran"},
    [DOUBT_CONTRADICTED] = {QUALITY_ESTIMATED, "an application record contradicts the loops, which are used"},
    [DOUBT_STUCK] = {QUALITY_ESTIMATED, "a meter stood still"},
    [DOUBT_NO_METER] = {QUALITY_ESTIMATED,
                        "without a working meter, EAR gave the sum of the parts as DC power"},
    [DOUBT_REGION_EDGES] = {QUALITY_ESTIMATED, "the samples at the region's edges hold other regions too"},
    [DOUBT_REGION_FITTED] = {QUALITY_ESTIMATED,
                             "the region's power is fitted to all samples by least squares"},
    [DOUBT_REGION_BY_TIME] = {QUALITY_ESTIMATED,
                              "the energy of its samples could only be shared out by time"},
    [DOUBT_DISPUTED] = {QUALITY_LOWER_BOUND,
                        "another of EAR's records gives much more, so this is a lower bound"},
    [DOUBT_CLAMPED] = {QUALITY_LOWER_BOUND, "EAR cut a node's power to its limit, so this is a lower bound"},
    [DOUBT_PARTS_ONLY] = {QUALITY_LOWER_BOUND, "a node draws more than its parts, so this is a lower bound"},
    [DOUBT_UNSEEN] = {QUALITY_LOWER_BOUND,
                      "the job has run for longer than its records show, so this is a lower bound"},
    [DOUBT_MISSING] = {QUALITY_LOWER_BOUND, "no record covers some of the time, so this is a lower bound"},
};

void energy_add(struct energy *energy, const struct ledger_entry *entry)
{
    const double parts[ENERGY_SCOPES] = {1, entry->step_part, entry->job_part};
    if (entry->end_ms == entry->begin_ms) {
        for (unsigned scope = 0; scope < ENERGY_SCOPES; scope++) {
            energy->times[scope].rounding_s += entry->rounding_s * parts[scope];
            energy->times[scope].unseen_s += entry->unseen_s * parts[scope];
        }
        energy->yielded_s += entry->yielded_s;
        energy->doubts_j[DOUBT_DISPUTED] += entry->disputed_j;
        energy->doubts_j[DOUBT_CONTRADICTED] += entry->contradicted_j;
        return;
    }
    double seconds = (double)(entry->end_ms - entry->begin_ms) / 1000;
    double energy_j = entry->power_w * seconds;
    energy->total_j += energy_j;
    for (unsigned domain = 0; domain < ENERGY_DOMAINS; domain++)
        energy->domains_j[domain] += entry->domains_w[domain] * seconds;
    energy->gflop += entry->gflops * seconds;
    for (unsigned rest = entry->doubts; rest; rest &= rest - 1)
        energy->doubts_j[__builtin_ctz(rest)] +=
            energy_j * ((rest & -rest) == DOUBT_BIT(ASSUMED) ? entry->assumed_error : 1);
    if (entry->basis & BASIS_LOOPS) {
        energy->loops_j += energy_j;
        energy->loops_s += seconds * entry->step_part;
    }
    for (unsigned scope = 0; scope < ENERGY_SCOPES; scope++)
        energy->times[scope].covered_s += seconds * parts[scope];
    energy->first_ms = energy->last_ms ? MIN_OF(energy->first_ms, entry->begin_ms) : entry->begin_ms;
    energy->last_ms = MAX_OF(energy->last_ms, entry->end_ms);
    energy->bases |= energy_j > 0 ? entry->basis : 0;
}

void energy_merge(struct energy *energy, const struct energy *other)
{
    energy->total_j += other->total_j;
    for (unsigned domain = 0; domain < ENERGY_DOMAINS; domain++)
        energy->domains_j[domain] += other->domains_j[domain];
    energy->gflop += other->gflop;
    for (unsigned doubt = 0; doubt < DOUBT_COUNT; doubt++)
        energy->doubts_j[doubt] += other->doubts_j[doubt];
    energy->loops_j += other->loops_j;
    energy->loops_s += other->loops_s;
    for (unsigned scope = 0; scope < ENERGY_SCOPES; scope++) {
        energy->times[scope].covered_s += other->times[scope].covered_s;
        energy->times[scope].rounding_s += other->times[scope].rounding_s;
        energy->times[scope].unseen_s += other->times[scope].unseen_s;
    }
    energy->yielded_s += other->yielded_s;
    if (other->last_ms) {
        energy->first_ms = energy->last_ms ? MIN_OF(energy->first_ms, other->first_ms) : other->first_ms;
        energy->last_ms = MAX_OF(energy->last_ms, other->last_ms);
    }
    energy->bases |= other->bases;
}

const char *energy_quality_name(enum energy_quality quality)
{
    static const char *const names[] = {"measured", "share", "shared-node", "estimated", "lower-bound"};
    return names[quality];
}

/* A batch step does not lack the time that it left to the other steps. */
static double accounted_s(const struct energy *energy, enum energy_scope scope)
{
    return energy->times[scope].covered_s + (scope == SCOPE_OF_JOBS ? 0 : energy->yielded_s);
}

/* Rounding excuses the ends of a node's time. Between its steps, the node did wait for those seconds. */
static double excused_s(const struct energy *energy, const struct energy_extent *extent)
{
    return fmin(energy->times[extent->scope].rounding_s, (double)extent->nodes * MOST_ROUNDING_MS / 1000);
}

double energy_coverage(const struct energy *energy, const struct energy_extent *extent)
{
    double seconds = accounted_s(energy, extent->scope);
    return seconds > 0 ? fmin(1, (seconds + excused_s(energy, extent)) / extent->node_s) : 0;
}

/* For each doubt, the share of the sum that it may have got wrong. */
static void weigh_doubts(const struct energy *energy, const struct energy_extent *extent,
                         double shares[DOUBT_COUNT])
{
    for (unsigned doubt = 0; doubt < DOUBT_COUNT; doubt++)
        shares[doubt] = energy->total_j > 0 ? energy->doubts_j[doubt] / energy->total_j : 0;
    shares[DOUBT_SPLIT_APPS] *= extent->scope == SCOPE_OF_APPS;
    shares[DOUBT_SPLIT_STEPS] *= extent->scope != SCOPE_OF_JOBS;
    /* The nodes of a step start and end a second or two apart. */
    double missing_s = extent->node_s - accounted_s(energy, extent->scope) - excused_s(energy, extent) -
                       (double)extent->nodes * CLOCK_ROUNDING_MS / 1000;
    double unseen_s = energy->times[extent->scope].unseen_s;
    double lost_s = fmax(0, missing_s) + unseen_s;
    shares[missing_s >= unseen_s ? DOUBT_MISSING : DOUBT_UNSEEN] =
        lost_s > 0 ? lost_s / (lost_s + accounted_s(energy, extent->scope)) : 0;
}

static enum energy_quality quality_of(const double shares[DOUBT_COUNT])
{
    double by_quality[QUALITY_LOWER_BOUND + 1] = {0};
    for (unsigned doubt = 0; doubt < DOUBT_COUNT; doubt++)
        by_quality[doubts[doubt].quality] += shares[doubt];
    double all = 0;
    enum energy_quality largest = QUALITY_MEASURED;
    for (enum energy_quality quality = QUALITY_LOWER_BOUND; quality > QUALITY_MEASURED; quality--) {
        if (by_quality[quality] >= LEAST_DOUBT_SHARE)
            return quality;
        all += by_quality[quality];
        largest = by_quality[quality] > by_quality[largest] ? quality : largest;
    }
    return all >= LEAST_DOUBT_SHARE ? largest : QUALITY_MEASURED;
}

enum energy_quality energy_quality(const struct energy *energy, const struct energy_extent *extent)
{
    double shares[DOUBT_COUNT];
    weigh_doubts(energy, extent, shares);
    return quality_of(shares);
}

/* A weaker quality hides this, and it matters to any comparison of jobs. */
static bool node_was_shared(const double shares[DOUBT_COUNT])
{
    double share = 0;
    for (unsigned doubt = DOUBT_SPLIT_JOBS; doubt <= DOUBT_NEIGHBOURS; doubt++)
        share += shares[doubt];
    return share >= LEAST_DOUBT_SHARE;
}

static void put_names(struct buffer *text, unsigned bits, const char *const *names, const char *joint)
{
    for (; bits; bits &= bits - 1)
        buffer_format(text, "%s%s", names[__builtin_ctz(bits)], bits & (bits - 1) ? joint : "");
}

static void put_sensors(struct buffer *text, const struct energy *energy)
{
    static const char *const names[ENERGY_DOMAINS] = {"DC node", "package", "DRAM", "GPU"};
    unsigned domains = energy->domains_j[ENERGY_NODE] > 0 || energy->total_j == 0 ? 1U << ENERGY_NODE : 0;
    for (unsigned domain = ENERGY_PACKAGE; domain < ENERGY_DOMAINS && energy->doubts_j[DOUBT_PARTS_ONLY] > 0;
         domain++)
        domains |= energy->domains_j[domain] > 0 ? 1U << domain : 0;
    put_names(text, domains, names, " + ");
    buffer_put(text, domains == 1U << ENERGY_NODE  ? " power"
                     : domains & 1U << ENERGY_NODE ? " power (parts where a node has no DC power)"
                                                   : " power only");
}

static char *describe_method(const struct energy *energy, const double shares[DOUBT_COUNT])
{
    static const char *const bases[] = {"loop records", "application records",
                                        "the daemon's whole-node data"};
    enum energy_quality quality = quality_of(shares);
    struct buffer text = {0};
    buffer_format(&text, "%s: ", quality == QUALITY_SHARE ? "modelled" : energy_quality_name(quality));
    put_sensors(&text, energy);
    buffer_put(&text, ", from ");
    put_names(&text, energy->bases ? energy->bases : BASIS_WHOLE_NODE, bases, " and ");
    for (unsigned doubt = DOUBT_COUNT; doubt-- > 0 && quality != QUALITY_MEASURED;)
        if (shares[doubt] >= LEAST_DOUBT_SHARE / 4)
            buffer_format(&text, "; %s", doubts[doubt].reason);
    return buffer_take(&text);
}

void energy_add_facts(const struct energy *energy, const struct energy_extent *extent, struct facts *facts)
{
    static const enum key keys[] = {KEY_ENERGY_NODE_J, KEY_ENERGY_PACKAGE_J, KEY_ENERGY_DRAM_J,
                                    KEY_ENERGY_GPU_J};
    if (!(accounted_s(energy, extent->scope) > 0 && isfinite(energy->total_j))) {
        facts_add_number(facts, KEY_ENERGY_J, NAN);
        facts_add_text(facts, KEY_ENERGY_METHOD, "none: the records hold no plausible power");
        facts_add_figure(facts, KEY_ENERGY_COVERAGE, 0);
        return;
    }
    double shares[DOUBT_COUNT];
    weigh_doubts(energy, extent, shares);
    facts_add_figure(facts, KEY_ENERGY_J, energy->total_j);
    facts_add_text(facts, KEY_ENERGY_QUALITY, energy_quality_name(quality_of(shares)));
    if (node_was_shared(shares))
        facts_add_flag(facts, KEY_NODE_SHARED, true);
    char *method = describe_method(energy, shares);
    facts_add_text(facts, KEY_ENERGY_METHOD, method);
    free(method);
    for (unsigned domain = 0; domain < ENERGY_DOMAINS; domain++)
        if (energy->domains_j[domain] > 0)
            facts_add_figure(facts, keys[domain], energy->domains_j[domain]);
    facts_add_figure(facts, KEY_ENERGY_COVERAGE, energy_coverage(energy, extent));
    /* Time without data, while a node was held, counts as average time. */
    double node_w = energy->total_j /
                    fmin(energy->times[extent->scope].covered_s, extent->node_s + 3 * (double)extent->nodes);
    facts_add_figure(facts, KEY_POWER_MEAN_W, node_w * extent->held_s / extent->duration_s);
    facts_add_figure(facts, KEY_NODE_POWER_MEAN_W, node_w);
    if (energy->gflop > 0)
        facts_add_figure(facts, KEY_WORK_GFLOP, energy->gflop);
    /* Without the power of the CPUs, their work would seem to be free. */
    if (energy->gflop > 0 && energy->domains_j[ENERGY_NODE] + energy->domains_j[ENERGY_PACKAGE] > 0)
        facts_add_figure(facts, KEY_GFLOPS_PER_WATT, energy->gflop / energy->total_j);
}

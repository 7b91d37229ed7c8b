#include "replay/analysis/ledger/energy.h"

#include "replay/base/text.h"

struct slotset energy_slots(void)
{
    static const uint16_t firsts[] = {SLOT_DC_POWER,  SLOT_PCK_POWER, SLOT_DRAM_POWER,
                                      SLOT_GPU_POWER, SLOT_GFLOPS,    SLOT_GPU_GFLOPS};
    struct slotset slots = {{0}};
    for (size_t i = 0; i < COUNT_OF(firsts); i++)
        slotset_add_metric(&slots, catalogue_at(firsts[i]));
    return slots;
}

/* Where a node has DC power, a sample without it is a failed reading, and its parts are no substitute. */
static double add_span(struct energy *energy, const struct span *span, const double watts[ENERGY_DOMAINS],
                       double gflops, bool has_dc)
{
    double power_w = 0;
    for (unsigned domain = 0; domain < ENERGY_DOMAINS; domain++) {
        energy->domains_j[domain] += watts[domain] * span->seconds;
        if (has_dc == (domain == ENERGY_NODE) && watts[domain] > 0) {
            power_w += watts[domain];
            energy->domains |= 1U << domain;
        }
    }
    energy->gap_s += (double)span->gap_ms / 1000;
    if (power_w == 0 || span->seconds == 0)
        return power_w;
    energy->total_j += power_w * span->seconds;
    energy->covered_s += span->seconds;
    energy->bridged_s += span->bridged_s;
    energy->shared_s += span->shared ? span->seconds : 0;
    energy->peak_w = MAX_OF(energy->peak_w, power_w);
    energy->bases |= span->basis & BASIS_WHOLE_NODE ? BASIS_WHOLE_NODE : span->basis;
    energy->gflop += span->seconds * gflops;
    if (span->basis & BASIS_LOOPS) {
        energy->loops_j += power_w * span->seconds;
        energy->loops_s += span->seconds;
    }
    return power_w;
}

void energy_add(struct energy *energy, const struct span_block *spans, double power_w[SAMPLE_BLOCK_ROWS])
{
    const double *const *values = spans->values;
    bool has_dc = slotset_has(&spans->nonzero, SLOT_DC_POWER);
    double gpu_w[SAMPLE_BLOCK_ROWS];
    double gpu_gflops[SAMPLE_BLOCK_ROWS];
    span_block_sum_gpus(spans, SLOT_GPU_POWER, gpu_w);
    span_block_sum_gpus(spans, SLOT_GPU_GFLOPS, gpu_gflops);
    for (size_t row = 0; row < spans->rows; row++) {
        const double watts[] = {known(values[SLOT_DC_POWER][row]), known(values[SLOT_PCK_POWER][row]),
                                known(values[SLOT_DRAM_POWER][row]), gpu_w[row]};
        double gflops = known(values[SLOT_GFLOPS][row]) + gpu_gflops[row];
        power_w[row] = add_span(energy, &spans->items[row], watts, gflops, has_dc);
    }
}

void energy_merge(struct energy *energy, const struct energy *other)
{
    for (unsigned domain = 0; domain < ENERGY_DOMAINS; domain++)
        energy->domains_j[domain] += other->domains_j[domain];
    energy->total_j += other->total_j;
    energy->loops_j += other->loops_j;
    energy->peak_w = MAX_OF(energy->peak_w, other->peak_w);
    energy->gflop += other->gflop;
    energy->covered_s += other->covered_s;
    energy->loops_s += other->loops_s;
    energy->shared_s += other->shared_s;
    energy->bridged_s += other->bridged_s;
    energy->gap_s += other->gap_s;
    energy->bases |= other->bases;
    energy->domains |= other->domains;
}

struct energy energy_of_lanes(struct lane *const *lanes, size_t count, bool applications_only,
                              const struct thresholds *thresholds)
{
    struct energy energy = {0};
    struct slotset slots = energy_slots();
    struct lane_feed feed = {.thresholds = thresholds, .from_ms = INT64_MIN, .to_ms = INT64_MAX};
    struct node_cursor *cursor = node_cursor_open(&feed, lanes, count, &slots, applications_only);
    for (double power_w[SAMPLE_BLOCK_ROWS]; node_cursor_next(cursor);)
        energy_add(&energy, node_cursor_spans(cursor), power_w);
    node_cursor_close(cursor);
    return energy;
}

static void put_names(struct buffer *text, unsigned bits, const char *const *names, const char *joint)
{
    for (; bits; bits &= bits - 1)
        buffer_format(text, "%s%s", names[__builtin_ctz(bits)], bits & (bits - 1) ? joint : "");
}

static char *describe_method(const struct energy *energy, enum overlap overlap)
{
    static const char *const domains[] = {"DC node", "package", "DRAM", "GPU"};
    static const char *const bases[] = {"loop records", "application records",
                                        "the daemon's whole-node data"};
    if (energy->covered_s == 0)
        return text_copy("none: the records hold no plausible power");
    /* Applications that follow each other may overlap by EAR's rounding to seconds. */
    bool modelled = energy->shared_s > 0.005 * energy->covered_s || overlap == OVERLAP_UNDER_EARL;
    struct buffer text = {0};
    buffer_put(&text, modelled ? "modelled: " : "measured: ");
    put_names(&text, energy->domains, domains, " + ");
    buffer_put(&text, energy->domains == 1U << ENERGY_NODE  ? " power"
                      : energy->domains & 1U << ENERGY_NODE ? " power (parts where a node has no DC power)"
                                                            : " power only");
    buffer_put(&text, ", from ");
    put_names(&text, energy->bases, bases, " and ");
    if (modelled)
        buffer_put(&text, "; EARL's shares of overlapping applications, each GPU counted once");
    if (overlap != OVERLAP_NONE)
        buffer_put(&text, "; overlaps another step on a node, so do not add the steps");
    return buffer_take(&text);
}

void energy_add_facts(const struct energy *energy, size_t nodes, double duration_s, enum overlap overlap,
                      struct facts *facts)
{
    static const enum key keys[] = {KEY_ENERGY_NODE_J, KEY_ENERGY_PACKAGE_J, KEY_ENERGY_DRAM_J,
                                    KEY_ENERGY_GPU_J};
    if (energy->covered_s > 0 && isfinite(energy->total_j))
        facts_add_figure(facts, KEY_ENERGY_J, energy->total_j);
    else
        facts_add_number(facts, KEY_ENERGY_J, NAN);
    char *method = describe_method(energy, overlap);
    facts_add_text(facts, KEY_ENERGY_METHOD, method);
    free(method);
    for (unsigned domain = 0; domain < ENERGY_DOMAINS; domain++)
        if (energy->domains_j[domain] > 0)
            facts_add_figure(facts, keys[domain], energy->domains_j[domain]);
    double node_s = (double)nodes * duration_s;
    facts_add_figure(facts, KEY_ENERGY_COVERAGE,
                     energy->covered_s > 0 ? fmin(1, energy->covered_s / node_s) : 0);
    facts_add_figure(facts, KEY_INTERPOLATED_S, energy->bridged_s);
    facts_add_figure(facts, KEY_GAP_S, energy->gap_s);
    if (energy->covered_s == 0)
        return;
    facts_add_figure(facts, KEY_POWER_MEAN_W, energy->total_j / energy->covered_s * (double)nodes);
    facts_add_figure(facts, KEY_NODE_POWER_MEAN_W, energy->total_j / energy->covered_s);
    facts_add_figure(facts, KEY_NODE_POWER_PEAK_W, energy->peak_w);
    if (energy->gflop > 0)
        facts_add_figure(facts, KEY_WORK_GFLOP, energy->gflop);
    /* Without the power of the CPUs, their work would seem to be free. */
    if (energy->gflop > 0 && energy->domains & (1U << ENERGY_NODE | 1U << ENERGY_PACKAGE))
        facts_add_figure(facts, KEY_GFLOPS_PER_WATT, energy->gflop / energy->total_j);
}

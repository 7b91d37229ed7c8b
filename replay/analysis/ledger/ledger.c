#include "replay/analysis/ledger/ledger.h"

#include "replay/analysis/ledger/claim_reader.h"
#include "replay/analysis/ledger/reconcile.h"

#include <math.h>

static const uint16_t corrected_slots[] = {
    [ENERGY_NODE] = SLOT_DC_POWER, [ENERGY_PACKAGE] = SLOT_PCK_POWER, [ENERGY_DRAM] = SLOT_DRAM_POWER};

struct ledger {
    struct ledger_request request;
    bool studied;
    struct claims claims;
    struct sharing sharing;
    struct claim_context context;
    bool *is_read; /* by claim */
};

/* A lane whose blocks come through the stage. */
struct staged_lane {
    struct ledger *ledger;
    const struct claim *end; /* of its claims that have samples; the reader has the current one */
    struct claim_reader reader;
    double corrected[COUNT_OF(corrected_slots)][SAMPLE_BLOCK_ROWS];
};

struct ledger *ledger_open(const struct ledger_request *request)
{
    struct ledger *ledger = memory_zeroed(1, sizeof *ledger);
    ledger->request = *request;
    ledger->context = (struct claim_context){&ledger->sharing,
                                             request->thresholds,
                                             MAX_OF(request->from_ms, request->job->window_from_ms),
                                             MIN_OF(request->to_ms, request->job->window_to_ms),
                                             request->receive,
                                             request->receiver,
                                             request->receive_run,
                                             request->held_ms};
    return ledger;
}

static void study(struct ledger *ledger)
{
    const struct ledger_request *request = &ledger->request;
    if (ledger->studied)
        return;
    ledger->studied = true;
    claims_gather(&ledger->claims, &request->job->on_node[request->node_index], request->thresholds);
    sharing_open(&ledger->sharing, &ledger->claims, request->job, request->node_index, request->thresholds);
    reconcile(&ledger->claims, &ledger->sharing, request->thresholds);
    ledger->is_read = memory_zeroed(ledger->claims.count, sizeof(bool));
}

static bool gets_entries(const struct ledger *ledger, const struct lane *lane)
{
    return ledger->request.receive && lane->selected && lane->key.step >= ledger->request.first_step &&
           lane->key.step <= ledger->request.last_step;
}

/* Whether a lane that is alone had the whole node from its start, so that a picture need not decode more. */
static bool is_plain(const struct ledger *ledger, const struct claim *claim)
{
    struct reading first;
    return ledger->claims.count == 1 && ledger->sharing.neighbours.count == 0 &&
           !claim->lane->saw_other_jobs &&
           (!slotset_has_metric(&claim->lane->loops.nonzero, catalogue_at(SLOT_SOCKET_POWER)) ||
            !claim_first_reading(claim, ledger->request.thresholds, &first) || !(first.share < 1));
}

static void open_claim(struct staged_lane *staged, const struct claim *claim)
{
    struct ledger *ledger = staged->ledger;
    struct claim_context context = ledger->context;
    context.receive = gets_entries(ledger, claim->lane) ? context.receive : NULL;
    ledger->is_read[claim - ledger->claims.items] = true;
    claim_reader_open(&staged->reader, claim, &context);
}

static void *open_lane(void *context, const struct lane *lane, struct slotset *wanted)
{
    struct ledger *ledger = context;
    bool wants_power = false;
    for (size_t i = 0; i < COUNT_OF(corrected_slots); i++)
        wants_power |= slotset_has(wanted, corrected_slots[i]);
    if (!gets_entries(ledger, lane) && (!wants_power || lane_is_whole_node(lane)))
        return NULL;
    study(ledger);
    const struct claim *first = ledger->claims.items + ledger->claims.first_of_lane[lane->node_place];
    const struct claim *last = ledger->claims.items + ledger->claims.first_of_lane[lane->node_place + 1];
    const struct claim *end = first;
    while (end < last && end->samples != SAMPLES_NONE && end->by_earl == first->by_earl)
        end++;
    if (end == first || (!ledger->request.receive && is_plain(ledger, first)))
        return NULL;
    struct staged_lane *staged = memory_resize(NULL, 1, sizeof *staged);
    staged->ledger = ledger;
    staged->end = end;
    open_claim(staged, first);
    claim_add_slots(first, wanted);
    return staged;
}

static void correct(struct staged_lane *staged, struct lane_block *block, size_t row, const double *domains_w)
{
    for (size_t i = 0; i < COUNT_OF(corrected_slots); i++) {
        unsigned slot = corrected_slots[i];
        if (!slotset_has(&staged->reader.claim->lane->loops.nonzero, slot))
            continue;
        if (block->values[slot] != staged->corrected[i]) {
            memcpy(staged->corrected[i], block->values[slot], block->samples.rows * sizeof(double));
            block->values[slot] = staged->corrected[i];
        }
        if (staged->corrected[i][row] > 0)
            staged->corrected[i][row] = domains_w[i];
    }
    block->divided_rows |= UINT64_C(1) << row;
}

static void take_block(void *state, struct lane_block *block)
{
    struct staged_lane *staged = state;
    const struct sample_block *samples = &block->samples;
    struct divided_powers divided;
    divided.rows = 0;
    /* A sample that reaches beyond its claim also goes to the next, whose part stands for it. */
    for (size_t first = 0, last = 0;; first = last) {
        const struct claim *claim = staged->reader.claim;
        last = claim + 1 < staged->end ? last : samples->rows;
        while (last < samples->rows && samples->time_ms[last] <= claim->end_ms)
            last++;
        claim_reader_add(&staged->reader, block, first, MIN_OF(last + 1, samples->rows), &divided);
        if (last == samples->rows)
            break;
        divided.rows &= ~(UINT64_C(1) << last);
        claim_reader_close(&staged->reader);
        open_claim(staged, claim + 1);
    }
    for (uint64_t rest = lane_is_whole_node(staged->reader.claim->lane) ? 0 : divided.rows; rest;
         rest &= rest - 1)
        correct(staged, block, (size_t)__builtin_ctzll(rest), divided.domains_w[__builtin_ctzll(rest)]);
}

static void close_lane(void *state)
{
    struct staged_lane *staged = state;
    claim_reader_close(&staged->reader);
    free(staged);
}

struct mean_power {
    double domains_j[ENERGY_DOMAINS], seconds;
};

static void add_to_mean(void *context, const struct ledger_entry *entry)
{
    struct mean_power *mean = context;
    double seconds = (double)(entry->end_ms - entry->begin_ms) / 1000;
    mean->seconds += seconds;
    for (unsigned domain = 0; domain < ENERGY_DOMAINS; domain++)
        mean->domains_j[domain] += entry->domains_w[domain] * seconds;
}

static bool correct_record(void *context, const struct lane *lane, int64_t time_ms, double *values)
{
    struct ledger *ledger = context;
    study(ledger);
    const size_t *places = ledger->claims.first_of_lane + lane->node_place;
    for (const struct claim *claim = ledger->claims.items + places[0];
         claim < ledger->claims.items + places[1]; claim++) {
        if (!claim->by_earl || claim->samples != SAMPLES_NONE || claim->end_ms <= time_ms)
            continue;
        struct mean_power mean = {0};
        struct claim_context whole = {.sharing = &ledger->sharing,
                                      .thresholds = ledger->request.thresholds,
                                      .from_ms = INT64_MIN,
                                      .to_ms = INT64_MAX,
                                      .receive = add_to_mean,
                                      .receiver = &mean};
        claim_read(claim, &whole);
        bool divided = false;
        for (size_t i = 0; i < COUNT_OF(corrected_slots) && mean.seconds > 0; i++) {
            double *value = &values[corrected_slots[i]];
            double power_w = mean.domains_j[i] / mean.seconds;
            if (*value > 0 && fabs(power_w - *value) > 1e-9 * *value) {
                *value = power_w;
                divided = true;
            }
        }
        return divided;
    }
    return false;
}

struct lane_stage ledger_stage(struct ledger *ledger)
{
    return (struct lane_stage){ledger, open_lane, take_block, close_lane, correct_record};
}

void ledger_close(struct ledger *ledger)
{
    if (ledger->request.receive)
        study(ledger);
    struct claim_context recorded = ledger->context;
    recorded.receive = ledger->request.receive_recorded;
    recorded.receive_run = NULL;
    for (size_t i = 0; i < ledger->claims.count; i++) {
        const struct claim *claim = &ledger->claims.items[i];
        if (!gets_entries(ledger, claim->lane))
            continue;
        if (!ledger->is_read[i])
            claim_read(claim, &ledger->context);
        if (recorded.receive && claim->has_record && claim->rank != RANK_STEP)
            claim_read_record(claim, &recorded);
    }
    sharing_close(&ledger->sharing);
    claims_destroy(&ledger->claims);
    free(ledger->is_read);
    free(ledger);
}

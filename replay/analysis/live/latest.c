#include "replay/analysis/live/latest.h"

#include "replay/analysis/ledger/ledger.h"

#include <math.h>

/* Enough samples for the ledger to see that a meter stands still. */
enum { SAMPLES_READ = 12 };

/* A power is summed as the energy of this time, which is long against the rounding of EAR's clocks. */
enum { HELD_S = 100000 };

struct entries {
    struct ledger_entry *items;
    size_t count, capacity;
};

static void keep_entry(void *context, const struct ledger_entry *entry)
{
    if (entry->begin_ms < entry->end_ms)
        *ARRAY_PUSH((struct entries *)context) = *entry;
}

static struct ledger_request request_of(const struct job *job, size_t node_index,
                                        const struct thresholds *thresholds, int64_t from_ms, int64_t to_ms)
{
    return (struct ledger_request){.job = job,
                                   .node_index = node_index,
                                   .thresholds = thresholds,
                                   .from_ms = from_ms,
                                   .to_ms = to_ms,
                                   .last_step = UINT32_MAX};
}

/* Adds the entries that reach to the last moment which any of them covers. Returns their power, or NaN. */
static double add_last_entries(struct energy *energy, const struct entries *entries)
{
    int64_t last_ms = 0;
    for (size_t i = 0; i < entries->count; i++)
        last_ms = MAX_OF(last_ms, entries->items[i].end_ms);
    double power_w = 0;
    for (size_t i = 0; i < entries->count; i++) {
        struct ledger_entry entry = entries->items[i];
        if (entry.end_ms < last_ms)
            continue;
        entry.begin_ms = entry.end_ms - (int64_t)HELD_S * 1000;
        energy_add(energy, &entry);
        power_w += entry.power_w;
    }
    return power_w > 0 ? power_w : NAN;
}

void latest_power_compute(struct latest_power *power, const struct job *job, const struct job_status *status,
                          const struct thresholds *thresholds)
{
    latest_power_destroy(power);
    power->nodes_w = memory_zeroed(job->group.node_count, sizeof *power->nodes_w);
    struct energy energy = {0};
    struct entries entries = {0};
    for (size_t i = 0; i < job->group.node_count; i++) {
        const struct node_status *node = &status->nodes[i];
        entries.count = 0;
        if (node->known_ms > 0) {
            struct ledger_request request = request_of(
                job, i, thresholds, node->known_ms - SAMPLES_READ * node->usual_ms, node->known_ms);
            request.receive = keep_entry;
            request.receiver = &entries;
            ledger_close(ledger_open(&request));
        }
        power->nodes_w[i] = add_last_entries(&energy, &entries);
        power->power_w += isnan(power->nodes_w[i]) ? 0 : power->nodes_w[i];
    }
    free(entries.items);
    size_t nodes = status->reporting + status->quiet;
    struct energy_extent extent = {.scope = job->lacks_apps    ? SCOPE_OF_APPS
                                            : job->lacks_steps ? SCOPE_OF_STEPS
                                                               : SCOPE_OF_JOBS,
                                   .duration_s = HELD_S,
                                   .node_s = (double)nodes * HELD_S,
                                   .held_s = (double)nodes * HELD_S,
                                   .nodes = nodes};
    power->quality = energy_quality(&energy, &extent);
    power->power_w = power->power_w > 0 ? power->power_w : NAN;
}

void latest_power_destroy(struct latest_power *power)
{
    free(power->nodes_w);
    *power = (struct latest_power){0};
}

int64_t latest_sample_ms(const struct lane *lane)
{
    return MIN_OF(lane->loops.blocks.items[lane->loops.blocks.count - 1].last_ms, lane->to_ms);
}

void latest_values_read(const struct job *job, const struct lane *lane, const struct thresholds *thresholds,
                        const uint16_t *slots, size_t count, double *values)
{
    struct slotset wanted = {{0}};
    for (size_t i = 0; i < count; i++) {
        slotset_add(&wanted, slots[i]);
        values[i] = NAN;
    }
    int64_t time_ms = latest_sample_ms(lane);
    struct ledger_request request = request_of(job, lane->node_index, thresholds, time_ms - 1, time_ms);
    struct ledger *ledger = ledger_open(&request);
    struct lane_feed feed = {
        .thresholds = thresholds, .from_ms = time_ms - 1, .to_ms = time_ms, .stage = ledger_stage(ledger)};
    struct lane_reader *reader =
        lane_reader_open(&feed, &job->on_node[lane->node_index].lanes[lane->node_place], &wanted);
    for (const struct lane_block *block; (block = lane_reader_next(reader));)
        for (size_t i = 0; i < count && block->samples.rows > 0; i++)
            values[i] = block->values[slots[i]][block->samples.rows - 1];
    lane_reader_close(reader);
    ledger_close(ledger);
}

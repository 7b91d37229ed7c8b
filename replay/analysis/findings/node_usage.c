#include "replay/analysis/findings/node_usage.h"

#include "replay/analysis/ledger/reading.h"

/* A job with this share of a node's CPUs has the node. */
static const double MOST_CPUS = 0.9;

/* The slots in which a lane's application records have a value above zero. */
static struct slotset recorded_slots(const struct lane *lane)
{
    struct slotset slots = {{0}};
    struct record record;
    for (size_t i = 0; lane_application(lane, i, &record); i++)
        SLOTSET_EACH (slot, &record.present)
            if (catalogue_at(slot)->type != TYPE_TEXT && record_number(&record, slot) > 0)
                slotset_add(&slots, slot);
    return slots;
}

/* Turns a set of GPUs from the lane's numbers to the node's. */
static unsigned on_node(const struct lane *lane, unsigned gpus)
{
    unsigned devices = 0;
    for (; gpus; gpus &= gpus - 1)
        devices |= 1U << lane->gpus.devices[__builtin_ctz(gpus)];
    return devices;
}

static unsigned gpus_with(const struct lane *lane, const struct slotset *slots, unsigned first_slot)
{
    unsigned gpus = 0;
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        gpus |= (unsigned)slotset_has(slots, first_slot + gpu) << gpu;
    return on_node(lane, gpus);
}

/* Memory and link traffic are left out: an idle GPU has some. */
static unsigned gpus_with_work(const struct lane *lane, const struct slotset *slots)
{
    static const uint16_t signs[] = {
        SLOT_GPU_UTIL,           SLOT_GPU_GFLOPS,       SLOT_DCGM_GR_ENGINE_ACTIVE, SLOT_DCGM_SM_ACTIVE,
        SLOT_DCGM_TENSOR_ACTIVE, SLOT_DCGM_FP64_ACTIVE, SLOT_DCGM_FP32_ACTIVE,      SLOT_DCGM_FP16_ACTIVE};
    unsigned gpus = 0;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        gpus |= gpus_with(lane, slots, signs[i]);
    return gpus;
}

/* Whether the ledger has one of these doubts about most of the energy. */
static bool mostly_doubted(const struct energy *energy, unsigned doubts)
{
    for (; doubts; doubts &= doubts - 1)
        if (energy->doubts_j[__builtin_ctz(doubts)] > energy->total_j / 2)
            return true;
    return false;
}

/* By EARL's share of the CPUs in the application records. False where they do not tell. */
static bool had_few_cpus(const struct node_stats *node, const struct thresholds *limits)
{
    double share = 0;
    for (size_t i = 0; i < node->lane_count; i++) {
        struct record record;
        struct reading reading = {.cpu_share = NAN};
        for (size_t at = 0; isnan(reading.cpu_share) && lane_application(node->lanes[i], at, &record); at++)
            reading_of_application(&reading, &record, limits, true);
        share += node->lanes[i]->under_earl ? reading.cpu_share : 0;
    }
    return share > 0 && share < MOST_CPUS;
}

static void add_lane(struct node_usage *use, const struct lane *lane, bool seems_part)
{
    struct slotset nonzero = recorded_slots(lane);
    slotset_merge(&nonzero, &lane->loops.nonzero);
    /* Without EARL's share by CPUs, the ledger's doubt may rest on no more than a few busy CPUs. */
    bool holds_part =
        lane->saw_other_jobs || lane->grant == GRANT_PART_OF_NODE ||
        (lane->grant == GRANT_UNKNOWN && seems_part && slotset_has(&nonzero, SLOT_DC_JOB_POWER));
    use->holds_part |= holds_part;
    use->holds_all |= lane->grant == GRANT_WHOLE_NODE && !holds_part;
    use->has_neighbours |= lane->saw_other_jobs;
    use->grant_known |= lane->gpus.grant_known;
    if (lane->gpus.grant_known || !holds_part)
        use->own_gpus |= on_node(lane, lane->gpus.granted);
    use->used_gpus |= gpus_with(lane, lane->loops.count > 0 ? &lane->loops.nonzero : &nonzero, SLOT_GPU_UTIL);
    use->unseen_gpus |= gpus_with_work(lane, &nonzero);
    use->sees_all_io &= lane->loops.count == 0 || slotset_has(&lane->loops.present, SLOT_IO_WRITE_CHARS);
    struct record context;
    if (lane->grant == GRANT_WHOLE_NODE && lane_context(lane, &context))
        use->node_cpus = record_number(&context, SLOT_NODE_CPUS);
}

struct node_usage node_usage_of(const struct node_stats *node, const struct energy *energy,
                                const struct thresholds *limits)
{
    bool seems_shared = mostly_doubted(energy, DOUBT_BIT(SPLIT_JOBS) | DOUBT_BIT(EARL_SHARE) |
                                                   DOUBT_BIT(MAYBE_SHARED) | DOUBT_BIT(NEIGHBOURS));
    struct node_usage use = {.has_neighbours = seems_shared, .sees_all_io = true, .node_cpus = NAN};
    bool seems_part = seems_shared || had_few_cpus(node, limits);
    for (size_t i = 0; i < node->lane_count; i++)
        add_lane(&use, node->lanes[i], seems_part);
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        if (node->gpu[gpu].all.energy_j > limits->idle_gpu_w * node->gpu[gpu].all.seconds)
            use.unseen_gpus |= 1U << gpu;
    use.unseen_gpus &= ~use.used_gpus;
    return use;
}

struct node_history *node_histories_of(const struct job *job)
{
    struct node_history *histories = memory_zeroed(job->group.node_count, sizeof *histories);
    for (size_t node = 0; node < job->group.node_count; node++) {
        for (size_t i = 0; i < job->on_node[node].lane_count; i++) {
            const struct lane *lane = job->on_node[node].lanes[i];
            histories[node].has_steps |= !step_is_allocation(lane->key.step);
            if (!lane->gpus.seen)
                continue;
            struct slotset nonzero = recorded_slots(lane);
            slotset_merge(&nonzero, &lane->loops.nonzero);
            histories[node].used_gpus |= gpus_with_work(lane, &nonzero);
        }
    }
    return histories;
}

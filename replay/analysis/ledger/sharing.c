#include "replay/analysis/ledger/sharing.h"

#include "common/vector.h"

#include <math.h>

enum { WHOLE_WEIGHT = 1 << 16 };
/* A time this long holds a whole sample after its middle. */
enum { SETTLED_MS = 40000 };

/* EARL shares by a model of activity, so applications side by side get this much of their usual part at
 * least. */
static const double UNEVEN_SHARE = 0.7;
/* A job with this much of a node's CPUs has no neighbour that matters. */
static const double OWNING_CPU_SHARE = 0.9;
/* No more busy CPUs than this is a small part of any node that runs EAR. */
static const double FEW_CPUS = 4;

static bool first_reading_from(const struct claim *claim, int64_t from_ms,
                               const struct thresholds *thresholds, struct reading *reading)
{
    struct slotset slots = {{0}};
    reading_add_slots(claim->lane, &slots);
    struct lane_feed feed = {.thresholds = thresholds};
    struct lane_reader *reader = lane_reader_open_window(&feed, claim->lane, &slots, from_ms, claim->end_ms);
    const struct lane_block *block = lane_reader_next(reader);
    struct readings readings;
    reading->total_w = 0;
    if (block)
        readings_of_block(&readings, claim->lane, block, claim->has_meter);
    for (size_t row = 0; block && row < block->samples.rows && !(reading->total_w > 0); row++)
        reading_of_row(reading, &readings, row);
    lane_reader_close(reader);
    return reading->total_w > 0;
}

bool claim_first_reading(const struct claim *claim, const struct thresholds *thresholds,
                         struct reading *reading)
{
    return first_reading_from(claim, claim->begin_ms, thresholds, reading);
}

static void add_claim(struct occupancy *occupancy, const struct claim *claim, bool with_end)
{
    struct occupants added = {.step_records = claim->rank == RANK_STEP,
                              .batch_records = claim->rank == RANK_BATCH};
    if (claim->rank == RANK_OWN) {
        added.weight = claim->weight;
        added.earl_weight = claim->by_earl ? claim->weight : 0;
        added.earl_count = claim->by_earl;
        const struct lane_gpus *gpus = &claim->lane->gpus;
        for (unsigned rest = claim->by_earl ? gpus->granted : 0; rest; rest &= rest - 1)
            added.gpu_weights[gpus->devices[__builtin_ctz(rest)]] = claim->weight;
    }
    occupancy_add(occupancy, claim->begin_ms, claim->end_ms, &added);
    if (with_end && claim->by_earl)
        occupancy_add(occupancy, claim->end_ms, INT64_MAX, &(struct occupants){.earl_ended = 1});
}

static void list_job(struct sharing *sharing, const struct claims *claims)
{
    sharing->job.count = 0;
    for (size_t i = 0; i < claims->count; i++)
        add_claim(&sharing->job, &claims->items[i], false);
    occupancy_sum_up(&sharing->job);
}

static bool earl_overlaps(const struct sharing *sharing)
{
    for (size_t i = 0; i < sharing->job.count; i++)
        if (sharing->job.items[i].occupants.earl_count > 1)
            return true;
    return false;
}

/* A moment at which a claim has the most company, for long enough to show in a sample. */
static int64_t find_most_crowded(const struct sharing *sharing, const struct claim *claim)
{
    int64_t best = -1;
    int64_t best_ms = claim->begin_ms;
    for (int64_t at_ms = claim->begin_ms, to_ms; at_ms < claim->end_ms; at_ms = to_ms) {
        int64_t from_ms = at_ms;
        to_ms = claim->end_ms;
        int64_t others = occupancy_at(&sharing->job, at_ms, &from_ms, &to_ms)->earl_count - 1;
        int64_t length_ms = MIN_OF(to_ms - at_ms, SETTLED_MS);
        if (others * length_ms > best) {
            best = others * length_ms;
            best_ms = at_ms + length_ms / 2;
        }
    }
    return best_ms;
}

/* EARL's share at a moment over an equal one, so that those taken in unlike company can be compared. */
static double relative_share(const struct sharing *sharing, const struct claim *claim,
                             const struct reading *reading, int64_t time_ms)
{
    int64_t from_ms = time_ms;
    int64_t to_ms = time_ms;
    int64_t count = occupancy_at(&sharing->job, time_ms, &from_ms, &to_ms)->earl_count;
    if (claim->samples == SAMPLES_MEASURE)
        count += occupancy_at(claim->step_occupancy, time_ms, &from_ms, &to_ms)->earl_ended;
    return reading->share * (reading->share_is_all ? 1 : (double)MAX_OF(count, 1));
}

/* By the CPUs that each could use, else by EARL's shares; equally unless all of EARL's claims tell the same.
 */
static void weigh(const struct sharing *sharing, struct claims *claims, const struct thresholds *thresholds)
{
    struct {
        double by_cpus, by_share;
    } *parts = memory_zeroed(claims->count, sizeof *parts);
    double cpus_sum = 0;
    double shares_sum = 0;
    double earl_count = 0;
    for (size_t i = 0; i < claims->count; i++) {
        const struct claim *claim = &claims->items[i];
        struct reading reading = claim->record;
        if (!claim->by_earl)
            continue;
        int64_t time_ms = find_most_crowded(sharing, claim);
        if (claim->samples == SAMPLES_MEASURE && !first_reading_from(claim, time_ms, thresholds, &reading) &&
            !claim_first_reading(claim, thresholds, &reading))
            reading.share = reading.cpu_share = NAN;
        cpus_sum += parts[i].by_cpus = reading.cpu_share;
        shares_sum += parts[i].by_share = relative_share(sharing, claim, &reading, time_ms);
        earl_count++;
    }
    double sum = isnan(cpus_sum) ? shares_sum : cpus_sum;
    for (size_t i = 0; i < claims->count && !isnan(sum); i++) {
        double part = isnan(cpus_sum) ? parts[i].by_share : parts[i].by_cpus;
        claims->items[i].weight =
            1 + llround(WHOLE_WEIGHT * (claims->items[i].by_earl ? part : sum / earl_count));
    }
    free(parts);
}

static void drop_steps(struct sharing *sharing)
{
    for (size_t i = 0; i < sharing->step_count; i++)
        free(sharing->steps[i].items);
    free(sharing->steps);
    sharing->step_count = 0;
}

static void list_steps(struct sharing *sharing, const struct claims *claims)
{
    drop_steps(sharing);
    for (size_t first = 0; first < claims->count; first = claims_step_end(claims, first))
        sharing->step_count++;
    struct occupancy *step = sharing->steps = memory_zeroed(sharing->step_count, sizeof *step);
    for (size_t first = 0, end; first < claims->count; first = end, step++) {
        end = claims_step_end(claims, first);
        for (size_t i = first; i < end; i++) {
            add_claim(step, claims->by_step[i], true);
            claims->by_step[i]->step_occupancy = step;
        }
        occupancy_sum_up(step);
    }
}

static bool are_neighbours(const struct tenancy *own, const struct tenancy *other)
{
    return other->job != own->job &&
           MIN_OF(own->to_ms, other->to_ms) - MAX_OF(own->from_ms, other->from_ms) > CLOCK_ROUNDING_MS;
}

/* Jobs weigh as their CPUs if those of all are known, else equally. */
static void list_neighbours(struct sharing *sharing, const struct job *job, const struct job_node *node)
{
    const struct tenancy *end = node->tenancies + node->tenancy_count;
    bool by_cpus = true;
    for (const struct tenancy *each = node->tenancies; each < end; each++)
        by_cpus &= each->cpus > 0;
    sharing->own_weight = 1;
    for (const struct tenancy *own = node->tenancies; own < end; own++) {
        if (own->job != job->number)
            continue;
        sharing->own_weight = by_cpus ? own->cpus : 1;
        for (const struct tenancy *other = node->tenancies; other < end; other++) {
            if (!are_neighbours(own, other))
                continue;
            sharing->confined |= own->gpus && other->gpus && own->gpus != other->gpus;
            bool same_user = !*own->user || !*other->user || strcmp(own->user, other->user) == 0;
            int64_t weight = by_cpus ? other->cpus : 1;
            struct occupants added = {.weight = weight,
                                      .earl_weight = same_user && other->under_earl ? weight : 0,
                                      .gpu_weights[0] = other->gpus || !other->under_earl ? weight : 0};
            occupancy_add(&sharing->neighbours, MAX_OF(own->from_ms, other->from_ms),
                          MIN_OF(own->to_ms, other->to_ms), &added);
        }
    }
    occupancy_sum_up(&sharing->neighbours);
}

void sharing_open(struct sharing *sharing, struct claims *claims, const struct job *job, size_t node_index,
                  const struct thresholds *thresholds)
{
    *sharing = (struct sharing){.daemon_gives_shares = true};
    for (size_t i = 0; i < claims->count; i++)
        claims->items[i].weight = WHOLE_WEIGHT;
    list_job(sharing, claims);
    list_steps(sharing, claims);
    if (earl_overlaps(sharing)) {
        weigh(sharing, claims, thresholds);
        list_job(sharing, claims);
        list_steps(sharing, claims);
    }
    if (job->on_node[node_index].tenancy_count > 1)
        list_neighbours(sharing, job, &job->on_node[node_index]);
}

void sharing_close(struct sharing *sharing)
{
    drop_steps(sharing);
    free(sharing->job.items);
    free(sharing->neighbours.items);
}

static void find_own_portion(const struct sharing *sharing, const struct claim *claim,
                             const struct occupants *job, const struct occupants *step,
                             struct portion *portion)
{
    double weight = (double)claim->weight;
    portion->of_job = weight / (double)MAX_OF(job->weight, claim->weight);
    portion->of_step = weight / (double)MAX_OF(step->weight, claim->weight);
    portion->doubts |= (step->weight > claim->weight ? DOUBT_BIT(SPLIT_APPS) : 0) |
                       (job->weight > step->weight ? DOUBT_BIT(SPLIT_STEPS) : 0);
    /* Claims that follow each other can seem to overlap, since EAR's times are whole seconds. */
    bool at_begin = portion->from_ms == claim->begin_ms;
    if (portion->of_job < 1 && at_begin != (portion->to_ms == claim->end_ms) &&
        portion->to_ms - portion->from_ms <= CLOCK_ROUNDING_MS) {
        portion->doubts &= ~(DOUBT_BIT(SPLIT_APPS) | DOUBT_BIT(SPLIT_STEPS));
        portion->overlaps_by_rounding = at_begin;
    }
    if (claim->by_earl) {
        portion->of_kind = weight / (double)MAX_OF(job->earl_weight, claim->weight);
        portion->decay = 1 + (double)step->earl_ended / (double)MAX_OF(job->earl_count, 1);
        portion->beside_earl = job->earl_count > 1;
    } else if (claim->has_record && sharing->daemon_gives_shares && job->earl_count == 0 &&
               portion->of_job < 1) {
        portion->of_kind = portion->of_job;
        portion->doubts |= portion->doubts & DOUBT_BIT(SPLIT_STEPS) ? DOUBT_BIT(DAEMON_STEPS) : 0;
    }
    const struct lane_gpus *gpus = &claim->lane->gpus;
    /* Beside a step without EARL, whose GPUs are unknown, they are divided like the rest. */
    bool by_grant = job->earl_weight == job->weight;
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++) {
        int64_t granted_weight = by_grant ? job->gpu_weights[gpus->devices[gpu]] : 0;
        portion->gpu_parts[gpu] = granted_weight == 0        ? portion->of_job
                                  : gpus->granted >> gpu & 1 ? weight / (double)granted_weight
                                                             : 0;
    }
}

void sharing_find(const struct sharing *sharing, const struct claim *claim, int64_t time_ms,
                  struct portion *portion)
{
    if (time_ms >= portion->from_ms && time_ms < portion->to_ms)
        return;
    *portion = (struct portion){.from_ms = INT64_MIN, .to_ms = INT64_MAX, .of_kind = 1, .decay = 1};
    const struct occupants *job = occupancy_at(&sharing->job, time_ms, &portion->from_ms, &portion->to_ms);
    const struct occupants *step =
        occupancy_at(claim->step_occupancy, time_ms, &portion->from_ms, &portion->to_ms);
    const struct occupants *others =
        occupancy_at(&sharing->neighbours, time_ms, &portion->from_ms, &portion->to_ms);
    double own = (double)MAX_OF(sharing->own_weight, 1);
    portion->job_part = own / (own + (double)others->weight);
    /* Records without DC power are of the job's own parts, as far as anything tells. */
    portion->confined =
        claim->lane->gpus.confined || sharing->confined || (!claim->has_meter && others->weight > 0);
    portion->job_gpu_part =
        claim->lane->gpus.grant_known || portion->confined ? 1 : own / (own + (double)others->gpu_weights[0]);
    /* The daemon's record is the job's share already, and its samples are the whole node's. */
    portion->user_part = claim->by_earl ? (own + (double)others->earl_weight) / (own + (double)others->weight)
                         : claim->has_record ? 1
                                             : portion->job_part;
    portion->doubts = others->weight > 0 ? DOUBT_BIT(SPLIT_JOBS) : 0;
    if (claim->rank == RANK_OWN) {
        find_own_portion(sharing, claim, job, step, portion);
    } else if (job->weight == 0 && (claim->rank == RANK_STEP || job->step_records == 0)) {
        portion->of_job =
            1 / (double)MAX_OF(1, claim->rank == RANK_STEP ? job->step_records : job->batch_records);
        portion->of_step = 1;
        for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
            portion->gpu_parts[gpu] = portion->of_job;
    }
}

/* The job's share among its user's jobs: what is left of EARL's share once the job's own claims explain it.
 */
static double find_job_share(const struct sharing *sharing, const struct claim *claim, int64_t from_ms,
                             int64_t to_ms, double share, struct portion *portion)
{
    double best = 0;
    to_ms = MIN_OF(to_ms + CLOCK_ROUNDING_MS, claim->end_ms);
    for (int64_t at_ms = MAX_OF(from_ms, claim->begin_ms); at_ms < to_ms; at_ms = portion->to_ms) {
        sharing_find(sharing, claim, at_ms, portion);
        double job_share = share * portion->decay / portion->of_kind;
        /* A neighbour that is known to be there needs no more proof. */
        bool uneven = portion->beside_earl && portion->user_part == portion->job_part;
        if (job_share >= (uneven ? UNEVEN_SHARE : WHOLE_SHARE))
            return 1;
        best = MAX_OF(best, job_share);
    }
    return best > 0 ? best : share;
}

/* Without a word from the scheduler or EARL's CPU share, a job of a few CPUs gives a shared node away. */
INLINED bool looks_like_small_job(const struct lane *lane, const struct reading *reading,
                                  const struct portion *portion)
{
    double gpus_w = reading->total_w - reading->rates[RATE_HOST];
    double parts_w = reading->rates[RATE_PACKAGE] + reading->rates[RATE_DRAM] + gpus_w;
    return reading->busy_cpus / portion->of_kind <= FEW_CPUS &&
           (gpus_w == 0 ||
            (reading->total_w > 2 * parts_w && !(lane->gpus.confined && portion->beside_earl)));
}

/* Says whether the reading takes in other jobs, and takes the job's share as whole if there can be none. */
INLINED void judge_neighbours(const struct claim *claim, const struct portion *portion,
                              struct node_reading *node)
{
    struct reading *reading = &node->reading;
    const struct lane *lane = claim->lane;
    bool is_share = node->job_share < 1;
    double job_cpus = reading->cpu_share / portion->of_kind;
    if (portion->doubts & DOUBT_BIT(SPLIT_JOBS)) {
        reading->doubts |= is_share ? DOUBT_BIT(EARL_SHARE) : 0;
    } else if (reading->other_jobs == 0 || (lane->grant == GRANT_WHOLE_NODE && !(reading->other_jobs > 0))) {
        node->job_share = is_share ? 1 : node->job_share;
    } else if (is_share && job_cpus >= OWNING_CPU_SHARE && !(reading->other_jobs > 0)) {
        node->job_share = 1;
        reading->doubts |= DOUBT_BIT(MAYBE_SHARED);
    } else if (is_share) {
        bool sees_others_gpus = lane->gpus.seen && !lane->gpus.grant_known;
        reading->doubts |= DOUBT_BIT(EARL_SHARE) | (sees_others_gpus ? DOUBT_BIT(NEIGHBOURS) : 0);
    } else if (reading->other_jobs > 0) {
        reading->doubts |= DOUBT_BIT(NEIGHBOURS);
    } else if (isnan(job_cpus)
                   ? lane->grant == GRANT_PART_OF_NODE || looks_like_small_job(lane, reading, portion)
                   : job_cpus < OWNING_CPU_SHARE) {
        reading->doubts |= DOUBT_BIT(MAYBE_SHARED);
    }
}

void sharing_undo(const struct sharing *sharing, const struct claim *claim, int64_t from_ms, int64_t to_ms,
                  bool is_sample, struct portion *portion, struct node_reading *node)
{
    struct reading *reading = &node->reading;
    node->job_share = NAN;
    if (!claim->by_earl)
        return;
    /* EARL's own record says whether other jobs had a share, whatever its loops were told to report. */
    if (reading->share == 1 || (reading->share > 0 && claim->has_record && claim->record.share == 1))
        node->job_share = 1;
    else if (reading->share > 0)
        node->job_share = find_job_share(sharing, claim, from_ms, to_ms, reading->share, portion);
    sharing_find(sharing, claim, MAX_OF(claim->begin_ms, MIN_OF(to_ms, claim->end_ms) - 1), portion);
    double factor = reading->share > 0 ? 1 / reading->share : 1;
    if (isnan(reading->share) && is_sample && portion->decay > 1) {
        factor = claim->decay == DECAY_PRESENT ? portion->decay : 1;
        reading->doubts |= claim->decay == DECAY_UNKNOWN ? DOUBT_BIT(EARL_SHARE) : 0;
    }
    sharing_find(sharing, claim, from_ms + (to_ms - from_ms) / 2, portion);
    judge_neighbours(claim, portion, node);
    if (factor == 1)
        return;
    for (unsigned rate = 0; rate < RATE_GPU_GFLOPS; rate++)
        reading->rates[rate] *= factor;
    reading_sum_up(reading);
}

void sharing_apply(const struct claim *claim, const struct portion *portion, const struct node_reading *node,
                   struct ledger_entry *entry)
{
    const struct reading *reading = &node->reading;
    const struct lane_gpus *gpus = &claim->lane->gpus;
    /* If EARL gave it all of the node, it did not share with the neighbours, whoever they seem to belong to.
     */
    double user_part = reading->share_is_all ? portion->job_part : portion->user_part;
    double of_node = portion->of_job * user_part * (isnan(node->job_share) ? 1 : node->job_share);
    double host_part = (isnan(node->job_share) ? of_node / portion->of_kind : of_node) * claim->scale;
    entry->doubts = (reading->doubts | portion->doubts | claim->doubts) & ~claim->proofs;
    bool shared = entry->doubts & (DOUBT_BIT(SPLIT_JOBS) | DOUBT_BIT(EARL_SHARE) | DOUBT_BIT(NEIGHBOURS));
    double between_jobs = portion->job_gpu_part * claim->scale;
    double granted_w = 0;
    double others_w = 0;
    double gpu_part = 0;
    for (unsigned rest = gpus->seen; rest; rest &= rest - 1) {
        unsigned gpu = (unsigned)__builtin_ctz(rest);
        double power_w = reading->rates[RATE_GPU + gpu] * portion->gpu_parts[gpu] * between_jobs;
        *(gpus->granted >> gpu & 1 ? &granted_w : &others_w) += power_w;
        gpu_part =
            gpus->granted >> gpu & 1 ? portion->gpu_parts[gpu] * between_jobs / claim->scale : gpu_part;
    }
    /* The host's power takes in the GPUs that a confined lane does not see, so only the whole can be divided.
     */
    double all_gpus_w = reading->total_w - reading->rates[RATE_HOST];
    double gpus_w = portion->confined && claim->has_meter ? all_gpus_w * of_node * claim->scale
                                                          : granted_w + (shared ? 0 : others_w);
    entry->power_w = host_part == 1 && gpus_w == all_gpus_w
                         ? reading->total_w
                         : fmax(0, reading->rates[RATE_HOST] * host_part + gpus_w);
    entry->domains_w[ENERGY_NODE] = claim->has_meter ? entry->power_w : 0;
    entry->domains_w[ENERGY_PACKAGE] = reading->rates[RATE_PACKAGE] * host_part;
    entry->domains_w[ENERGY_DRAM] = reading->rates[RATE_DRAM] * host_part;
    entry->domains_w[ENERGY_GPU] = granted_w;
    entry->gflops = reading->rates[RATE_CPU_GFLOPS] + reading->rates[RATE_GPU_GFLOPS] * gpu_part;
    entry->assumed_error = reading->assumed_error;
    entry->overlaps_by_rounding = portion->overlaps_by_rounding;
    entry->step_part = portion->of_step;
    entry->job_part = portion->of_job;
}

static bool has_whole_node(const struct claim *claim, const struct portion *portion)
{
    const struct lane_gpus *gpus = &claim->lane->gpus;
    bool whole = claim->by_earl && claim->scale == 1 && gpus->granted == gpus->seen && portion->doubts == 0 &&
                 portion->of_job == 1 && portion->of_step == 1 && portion->of_kind == 1 &&
                 portion->decay == 1 && portion->user_part == 1 && portion->job_gpu_part == 1;
    for (unsigned rest = gpus->seen; rest; rest &= rest - 1)
        whole &= portion->gpu_parts[__builtin_ctz(rest)] == 1;
    return whole;
}

size_t sharing_find_undivided(const struct claim *claim, const struct portion *portion,
                              const struct readings *readings, size_t first, size_t end, unsigned *doubts)
{
    if (!has_whole_node(claim, portion))
        return first;
    size_t row = first;
    unsigned common = 0;
    for (; row < end && !(readings->share[row] < 1); row++) {
        struct node_reading node;
        reading_in_short(&node.reading, readings, row);
        node.job_share = node.reading.share;
        judge_neighbours(claim, portion, &node);
        if (row > first && node.reading.doubts != common)
            break;
        common = node.reading.doubts;
    }
    *doubts = (common | claim->doubts) & ~claim->proofs;
    return row;
}

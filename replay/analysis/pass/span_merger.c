#include "replay/analysis/pass/span_merger.h"

#include "replay/base/memory.h"

#include <math.h>

/* EARL's shares by CPUs, each with the power that it is a share of. */
static const struct {
    uint16_t slot, whole;
} job_shares[] = {{SLOT_DC_JOB_POWER, SLOT_DC_POWER},
                  {SLOT_PCK_JOB_POWER, SLOT_PCK_POWER},
                  {SLOT_DRAM_JOB_POWER, SLOT_DRAM_POWER}};

/* Samples with the earliest time first. */
struct sample_heap {
    struct timed_sample {
        int64_t time_ms;
        struct lane_sample *sample;
    } * items;
    size_t count, capacity;
};

/* One slot, over some samples. Counts are summed per second, apart from those of samples without a length. */
struct slot_sum {
    double total, at_once;
    int present, nonzero;
    bool is_count, adds_up;
};

/* The samples of one kind that have begun and not ended. */
struct running {
    struct sample_heap by_end;
    struct slot_sum *sums;
    int by_loops, by_records, divided, bridging;
    size_t changes; /* since the sums were made anew */
};

struct span_merger {
    const uint16_t *slots;
    size_t slot_count;
    struct sample_heap waiting; /* by their beginning */
    struct running of_applications, of_node;
    ARRAY(struct lane_sample *) ended;
    int64_t now_ms,
        begin_ms;       /* the end of the last span, and the beginning of the next once any sample runs */
    int64_t gaps_ms[2]; /* before the next span: among the applications' samples, and the node's */
    double values[SLOT_COUNT];
};

static int64_t heap_first_ms(const struct sample_heap *heap)
{
    return heap->count > 0 ? heap->items->time_ms : INT64_MAX;
}

static void heap_push(struct sample_heap *heap, int64_t time_ms, struct lane_sample *sample)
{
    (void)ARRAY_PUSH(heap);
    size_t at = heap->count - 1;
    for (; at > 0 && heap->items[(at - 1) / 2].time_ms > time_ms; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = (struct timed_sample){time_ms, sample};
}

static struct lane_sample *heap_pop(struct sample_heap *heap)
{
    struct timed_sample *items = heap->items;
    struct lane_sample *first = items->sample;
    struct timed_sample moved = items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && items[child + 1].time_ms < items[child].time_ms;
        if (items[child].time_ms >= moved.time_ms)
            break;
        items[at] = items[child];
    }
    items[at] = moved;
    return first;
}

struct span_merger *span_merger_open(const uint16_t *slots, size_t count)
{
    struct span_merger *merger = memory_zeroed(1, sizeof *merger);
    merger->slots = slots;
    merger->slot_count = count;
    merger->of_applications.sums = memory_zeroed(count, sizeof(struct slot_sum));
    merger->of_node.sums = memory_zeroed(count, sizeof(struct slot_sum));
    for (size_t i = 0; i < count; i++) {
        const struct metric *metric = catalogue_at(slots[i]);
        merger->of_node.sums[i].is_count = merger->of_applications.sums[i].is_count =
            metric->nature == NATURE_COUNT;
        merger->of_applications.sums[i].adds_up =
            metric->scope == SCOPE_NODE && (metric->nature != NATURE_LEVEL || slots[i] == SLOT_CPU_UTIL);
    }
    return merger;
}

void span_merger_close(struct span_merger *merger)
{
    if (!merger)
        return;
    free(merger->waiting.items);
    free(merger->of_applications.by_end.items);
    free(merger->of_applications.sums);
    free(merger->of_node.by_end.items);
    free(merger->of_node.sums);
    free(merger->ended.items);
    free(merger);
}

void span_merger_put(struct span_merger *merger, struct lane_sample *sample)
{
    heap_push(&merger->waiting, sample->span.begin_ms, sample);
}

/* `sign` is 1 to add the sample, and -1 to take it out. */
static void add_values(const struct span_merger *merger, struct slot_sum *sums,
                       const struct lane_sample *sample, int sign)
{
    const struct span *span = &sample->span;
    double per_second = span->seconds > 0 ? span->count_share / span->seconds : 0;
    for (size_t i = 0; i < merger->slot_count; i++) {
        double value = sign * sample->values[merger->slots[i]];
        if (isnan(value))
            continue;
        sums[i].present += sign;
        sums[i].nonzero += value != 0 ? sign : 0;
        sums[i].total += sums[i].is_count ? value * per_second : value;
        sums[i].at_once += sums[i].is_count && span->seconds == 0 ? value : 0;
    }
}

static void change(const struct span_merger *merger, struct running *running,
                   const struct lane_sample *sample, int sign)
{
    add_values(merger, running->sums, sample, sign);
    running->by_loops += sample->span.basis & BASIS_LOOPS ? sign : 0;
    running->by_records += sample->span.basis & BASIS_APPLICATIONS ? sign : 0;
    running->divided += sample->span.divided ? sign : 0;
    running->bridging += sample->span.bridged_s > 0 ? sign : 0;
    running->changes++;
}

/* Taking values out leaves rounding errors. Summing anew this seldom clears them at no more than twice the
 * cost. */
static void refresh(const struct span_merger *merger, struct running *running)
{
    if (running->changes < running->by_end.count)
        return;
    running->changes = 0;
    for (struct slot_sum *sum = running->sums; sum < running->sums + merger->slot_count; sum++)
        *sum = (struct slot_sum){.is_count = sum->is_count, .adds_up = sum->adds_up};
    for (size_t i = 0; i < running->by_end.count; i++)
        add_values(merger, running->sums, running->by_end.items[i].sample, 1);
}

static bool any_runs(const struct span_merger *merger)
{
    return merger->of_applications.by_end.count + merger->of_node.by_end.count > 0;
}

/* Starts the samples with which the next span begins, and returns its end. There must be a sample. */
static int64_t delimit(struct span_merger *merger)
{
    if (!any_runs(merger))
        merger->begin_ms = MAX_OF(merger->now_ms, heap_first_ms(&merger->waiting));
    while (heap_first_ms(&merger->waiting) <= merger->begin_ms) {
        struct lane_sample *sample = heap_pop(&merger->waiting);
        bool of_node = sample->span.basis & BASIS_WHOLE_NODE;
        struct running *running = of_node ? &merger->of_node : &merger->of_applications;
        heap_push(&running->by_end, sample->span.end_ms, sample);
        change(merger, running, sample, 1);
        merger->gaps_ms[of_node] = MAX_OF(merger->gaps_ms[of_node], sample->span.gap_ms);
    }
    int64_t end_ms =
        MIN_OF(heap_first_ms(&merger->of_applications.by_end), heap_first_ms(&merger->of_node.by_end));
    end_ms = MIN_OF(end_ms, heap_first_ms(&merger->waiting));
    return MAX_OF(end_ms, merger->begin_ms);
}

bool span_merger_needs(struct span_merger *merger, int64_t from_ms)
{
    if (!any_runs(merger) && from_ms <= MAX_OF(merger->now_ms, heap_first_ms(&merger->waiting)))
        return true;
    return from_ms < delimit(merger);
}

/*
 * An application's share by CPUs counts all the CPUs that it may run on and all the GPUs that it sees, and
 * others may count the same. So together they have no more than the node, which the sockets' powers describe
 * whole, nor than their part of it, unless one alone has that much.
 */
static void limit_job_shares(struct span_merger *merger, size_t samples)
{
    double *values = merger->values;
    double sockets_w = 0;
    for (unsigned slot = SLOT_SOCKET_POWER; slot <= SLOT_SOCKET_POWER_LAST; slot++)
        sockets_w += values[slot] > 0 ? values[slot] : 0;
    double excess =
        sockets_w > 0 && values[SLOT_PCK_JOB_POWER] > sockets_w ? values[SLOT_PCK_JOB_POWER] / sockets_w : 1;
    for (size_t pair = 0; pair < COUNT_OF(job_shares); pair++) {
        double *share_w = &values[job_shares[pair].slot];
        if (*share_w > 0)
            *share_w =
                fmax(fmin(values[job_shares[pair].whole], *share_w / excess), *share_w / (double)samples);
    }
}

static const double *merge_values(struct span_merger *merger, struct running *running, struct span *span)
{
    const struct lane_sample *first = running->by_end.items->sample;
    if (running->by_end.count == 1) {
        span->count_share =
            first->span.count_share * (first->span.seconds > 0 ? span->seconds / first->span.seconds : 1);
        return first->values;
    }
    refresh(merger, running);
    for (size_t i = 0; i < merger->slot_count; i++) {
        const struct slot_sum *sum = &running->sums[i];
        double total = !sum->is_count      ? sum->total
                       : span->seconds > 0 ? sum->total * span->seconds
                                           : sum->at_once;
        merger->values[merger->slots[i]] = sum->present == 0   ? NAN
                                           : sum->nonzero == 0 ? 0
                                           : sum->adds_up      ? total
                                                               : total / sum->nonzero;
    }
    limit_job_shares(merger, running->by_end.count);
    return merger->values;
}

static double bridged_s(const struct running *running, double seconds)
{
    double most_s = 0;
    for (size_t i = 0; running->bridging > 0 && i < running->by_end.count; i++) {
        const struct span *span = &running->by_end.items[i].sample->span;
        if (span->seconds > 0)
            most_s = fmax(most_s, span->bridged_s * seconds / span->seconds);
    }
    return most_s;
}

/* Returns how many end by now. */
static unsigned end_samples(struct span_merger *merger, struct running *running)
{
    unsigned count = 0;
    for (; heap_first_ms(&running->by_end) <= merger->now_ms; count++) {
        struct lane_sample *sample = heap_pop(&running->by_end);
        change(merger, running, sample, -1);
        *ARRAY_PUSH(&merger->ended) = sample;
    }
    return count;
}

const double *span_merger_next(struct span_merger *merger, struct span *span)
{
    if (!any_runs(merger) && merger->waiting.count == 0)
        return NULL;
    int64_t end_ms = delimit(merger);
    bool of_node = merger->of_applications.by_end.count == 0;
    struct running *running = of_node ? &merger->of_node : &merger->of_applications;
    *span =
        (struct span){.begin_ms = merger->begin_ms,
                      .end_ms = end_ms,
                      .gap_ms = MIN_OF(merger->gaps_ms[of_node], merger->begin_ms - merger->now_ms),
                      .seconds = (double)(end_ms - merger->begin_ms) / 1000,
                      .count_share = 1,
                      .basis = (of_node ? BASIS_WHOLE_NODE : 0U) | (running->by_loops ? BASIS_LOOPS : 0U) |
                               (running->by_records ? BASIS_APPLICATIONS : 0U),
                      .divided = running->divided > 0};
    span->bridged_s = bridged_s(running, span->seconds);
    const double *values = merge_values(merger, running, span);
    merger->begin_ms = merger->now_ms = end_ms;
    merger->gaps_ms[0] = merger->gaps_ms[1] = 0;
    span->records = end_samples(merger, running);
    end_samples(merger, of_node ? &merger->of_applications : &merger->of_node);
    return values;
}

struct lane_sample *span_merger_take_ended(struct span_merger *merger)
{
    return merger->ended.count > 0 ? merger->ended.items[--merger->ended.count] : NULL;
}

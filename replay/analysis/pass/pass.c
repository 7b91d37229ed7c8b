#include "replay/analysis/pass/pass.h"

#include "replay/analysis/ledger/ledger.h"
#include "replay/base/os/parallel.h"

/* The chunks do not depend on the threads, so neither does the order in which numbers are added. */
enum { MOST_CHUNKS = 16 };

/* The lanes of one step on one node. */
struct node_step {
    struct lane *const *lanes;
    size_t count;
};

struct pass_run {
    const struct pass *pass;
    ARRAY(struct node_step) steps; /* by node, then step */
    size_t chunk_count;
    void **parts; /* by consumer: an array with a part for each chunk */
    atomic_size_t nodes_done;
};

struct pass pass_of_job(const struct job *job, struct pass_settings settings)
{
    return (struct pass){job, settings, INT64_MIN, INT64_MAX, .end_lane = job->group.lane_count};
}

static int compare_node_steps(const void *a, const void *b)
{
    const struct lane *x = *((const struct node_step *)a)->lanes;
    const struct lane *y = *((const struct node_step *)b)->lanes;
    return x->node_index != y->node_index ? COMPARE(x->node_index, y->node_index)
                                          : COMPARE(x->key.step, y->key.step);
}

static void list_node_steps(struct pass_run *run)
{
    struct lane *const *lanes = run->pass->job->group.lanes;
    for (size_t i = run->pass->first_lane; i < run->pass->end_lane; i++) {
        struct node_step step = {lanes + i, 0};
        if (run->steps.count == 0 || compare_node_steps(&step, &run->steps.items[run->steps.count - 1]))
            *ARRAY_PUSH(&run->steps) = step;
        run->steps.items[run->steps.count - 1].count++;
    }
    memory_sort(run->steps.items, run->steps.count, sizeof *run->steps.items, compare_node_steps);
}

static void read_node_step(const struct lane_feed *feed, const struct node_step *step)
{
    for (const struct consumer *each = feed->consumers; each < feed->consumers + feed->count; each++)
        if (each->read_step && each->read_step(each->context, feed, step->lanes, step->count))
            return;
    for (size_t i = 0; i < step->count; i++) {
        struct lane_reader *reader = lane_reader_open(feed, &step->lanes[i], NULL);
        while (lane_reader_next(reader))
            continue;
        lane_reader_close(reader);
    }
}

static void pass_on_entry(void *context, const struct ledger_entry *entry)
{
    const struct lane_feed *feed = context;
    for (size_t i = 0; i < feed->count; i++)
        if (feed->consumers[i].add_entry)
            feed->consumers[i].add_entry(feed->consumers[i].context, feed->parts[i], entry);
}

struct entry_taker {
    const struct consumer *consumer;
    void *part;
};

static void hand_entry(void *context, const struct ledger_entry *entry)
{
    const struct entry_taker *taker = context;
    taker->consumer->add_entry(taker->consumer->context, taker->part, entry);
}

static void pass_on_run(void *context, const struct entry_run *run)
{
    const struct lane_feed *feed = context;
    for (size_t i = 0; i < feed->count; i++) {
        const struct consumer *consumer = &feed->consumers[i];
        if (consumer->add_run)
            consumer->add_run(consumer->context, feed->parts[i], run);
        else if (consumer->add_entry)
            entry_run_hand_out(run, hand_entry, &(struct entry_taker){consumer, feed->parts[i]});
    }
}

static void pass_on_recorded_entry(void *context, const struct ledger_entry *entry)
{
    const struct lane_feed *feed = context;
    for (size_t i = 0; i < feed->count; i++)
        if (feed->consumers[i].add_recorded_entry)
            feed->consumers[i].add_recorded_entry(feed->consumers[i].context, feed->parts[i], entry);
}

static struct ledger *open_ledger(const struct pass *pass, struct lane_feed *feed, size_t node)
{
    struct lane *const *lanes = pass->job->group.lanes;
    struct ledger_request request = {.job = pass->job,
                                     .node_index = node,
                                     .thresholds = feed->thresholds,
                                     .from_ms = feed->from_ms,
                                     .to_ms = feed->to_ms,
                                     .first_step = lanes[pass->first_lane]->key.step,
                                     .last_step = lanes[pass->end_lane - 1]->key.step,
                                     .receiver = feed,
                                     .receive_run = pass_on_run,
                                     .held_ms = pass->held_ms};
    for (size_t i = 0; i < feed->count; i++) {
        request.receive = feed->consumers[i].add_entry ? pass_on_entry : request.receive;
        if (feed->consumers[i].add_recorded_entry)
            request.receive_recorded = pass_on_recorded_entry;
    }
    struct ledger *ledger = ledger_open(&request);
    feed->stage = ledger_stage(ledger);
    return ledger;
}

static void read_chunk(void *context, size_t chunk)
{
    struct pass_run *run = context;
    const struct pass *pass = run->pass;
    const struct consumer *consumers = pass->consumers.items;
    size_t count = pass->consumers.count;
    size_t nodes = pass->job->group.node_count;
    void **parts = memory_zeroed(count, sizeof *parts);
    for (size_t i = 0; i < count; i++)
        parts[i] = (char *)run->parts[i] + chunk * consumers[i].part_bytes;
    struct lane_feed feed = {
        pass->settings.thresholds, pass->from_ms, pass->to_ms, consumers, parts, count, {0}};
    size_t at = 0;
    for (size_t node = chunk * nodes / run->chunk_count; node < (chunk + 1) * nodes / run->chunk_count;
         node++) {
        for (size_t i = 0; i < count; i++)
            if (consumers[i].begin_node)
                consumers[i].begin_node(consumers[i].context, parts[i], node);
        struct ledger *ledger = open_ledger(pass, &feed, node);
        for (; at < run->steps.count && run->steps.items[at].lanes[0]->node_index <= node; at++)
            if (run->steps.items[at].lanes[0]->node_index == node)
                read_node_step(&feed, &run->steps.items[at]);
        ledger_close(ledger);
        for (size_t i = 0; i < count; i++)
            if (consumers[i].end_node)
                consumers[i].end_node(consumers[i].context, parts[i]);
        reporter_progress(pass->settings.reporter, "analyzing", atomic_fetch_add(&run->nodes_done, 1) + 1,
                          nodes);
    }
    free(parts);
}

void pass_run(struct pass *pass)
{
    const struct consumer *consumers = pass->consumers.items;
    size_t count = pass->consumers.count;
    if (count == 0)
        return;
    struct pass_run run = {.pass = pass,
                           .chunk_count = MIN_OF(pass->job->group.node_count, (size_t)MOST_CHUNKS),
                           .parts = memory_zeroed(count, sizeof *run.parts)};
    list_node_steps(&run);
    for (size_t i = 0; i < count; i++)
        run.parts[i] = memory_zeroed(run.chunk_count, consumers[i].part_bytes);
    parallel_for(pass->settings.threads, run.chunk_count, read_chunk, &run);
    for (size_t i = 0; i < count; i++) {
        if (consumers[i].finish)
            consumers[i].finish(consumers[i].context, run.parts[i], run.chunk_count);
        free(run.parts[i]);
    }
    free(run.parts);
    free(run.steps.items);
    free(pass->consumers.items);
    *pass = (struct pass){pass->job, pass->settings, pass->from_ms, pass->to_ms,
                          .end_lane = pass->job->group.lane_count};
}

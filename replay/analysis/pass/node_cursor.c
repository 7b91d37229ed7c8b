#include "replay/analysis/pass/node_cursor.h"

#include "replay/analysis/pass/span_rows.h"

enum { NO_SLOT = SLOT_COUNT };

/* EARL's shares by CPUs, each with the power that it is a share of. */
static const struct {
    uint16_t slot, whole;
} job_shares[] = {{SLOT_DC_JOB_POWER, SLOT_DC_POWER},
                  {SLOT_PCK_JOB_POWER, SLOT_PCK_POWER},
                  {SLOT_DRAM_JOB_POWER, SLOT_DRAM_POWER}};

/* One row of a span_block. */
struct span {
    int64_t begin_ms, end_ms, gap_ms;
    double seconds, bridged_s, count_share;
    unsigned records, basis;
    bool divided;
};

/* A lane that is being read, and its current sample. */
struct lane_input {
    const struct lane *lane;
    struct lane_reader *reader; /* NULL if application records stand in */
    const struct lane_block *block;
    unsigned loop_basis;
    size_t next; /* row of the block, or application record */
    struct span span;
    double *values;    /* by the node's slot */
    uint16_t *sources; /* for each of the node's `slots`, the lane's own or NO_SLOT */
};

struct node_cursor {
    const struct lane_feed *feed;
    struct lane *const *lanes;
    size_t lane_count, next_lane;
    ARRAY(struct lane_input) inputs;
    int64_t now_ms;
    struct span merged;
    struct implausible implausible;
    struct span_block spans;
    uint16_t slots[SLOT_COUNT]; /* those that are not always zero; no others are decoded */
    size_t slot_count;
    double zeros[SAMPLE_BLOCK_ROWS], absent[SAMPLE_BLOCK_ROWS], values[SLOT_COUNT];
    double *columns;                 /* of merged spans, one for each of `slots` */
    const struct lane *decoded_lane; /* whose application `decoded` is */
    size_t decoded_index;
    struct record decoded;
    bool decoded_by_daemon;
};

/* Without EARL, releases from 5.2 hold the node daemon's values in columns of their own. */
static bool adopt_daemon_values(const struct lane *lane, struct record *record)
{
    static const uint16_t pairs[][2] = {
        {SLOT_DC_POWER, SLOT_DAEMON_DC_POWER},     {SLOT_PCK_POWER, SLOT_DAEMON_PCK_POWER},
        {SLOT_DRAM_POWER, SLOT_DAEMON_DRAM_POWER}, {SLOT_AVG_CPUFREQ, SLOT_DAEMON_AVG_CPUFREQ},
        {SLOT_DEF_FREQ, SLOT_DAEMON_DEF_FREQ},     {SLOT_ITERATION_TIME, SLOT_DAEMON_TIME}};
    if (record_number(record, SLOT_DC_POWER) > 0 || !(record_number(record, SLOT_DAEMON_DC_POWER) > 0))
        return !application_is_by_earl(lane, record);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (record_number(record, pairs[i][1]) > 0)
            record_set_number(record, pairs[i][0], record_number(record, pairs[i][1]));
    return true;
}

static const struct record *application(struct node_cursor *node, const struct lane *lane, size_t index)
{
    if (index >= lane->applications.count)
        return NULL;
    if (node->decoded_lane != lane || node->decoded_index != index) {
        lane_application(lane, index, &node->decoded);
        node->decoded_by_daemon = adopt_daemon_values(lane, &node->decoded);
        node->decoded_lane = lane;
        node->decoded_index = index;
    }
    return &node->decoded;
}

/* The node's slot for one of a lane's, or NO_SLOT for a GPU that is not the job's. */
static unsigned node_slot(const struct lane *lane, unsigned slot)
{
    const struct metric *metric = catalogue_at(slot);
    unsigned gpu = slot - metric->slot;
    if (metric->scope != SCOPE_GPU)
        return slot;
    return lane->gpus.granted >> gpu & 1 ? metric->slot + (unsigned)lane->gpus.devices[gpu] : NO_SLOT;
}

static void add_node_slots(struct slotset *slots, const struct lane *lane, const struct slotset *own)
{
    SLOTSET_EACH (slot, own)
        if (node_slot(lane, slot) != NO_SLOT)
            slotset_add(slots, node_slot(lane, slot));
}

static void add_slots_of(struct node_cursor *node, const struct lane *lane)
{
    struct slotset present = lane->loops.present;
    struct slotset nonzero = lane->loops.nonzero;
    const struct record *record;
    for (size_t i = 0; lane->loops.count == 0 && (record = application(node, lane, i)); i++) {
        slotset_merge(&present, &record->present);
        SLOTSET_EACH (slot, &record->present)
            if (catalogue_at(slot)->type != TYPE_TEXT && record->values[slot].natural != 0)
                slotset_add(&nonzero, slot);
    }
    true_values_add_nonzero(&present, &nonzero);
    add_node_slots(&node->spans.present, lane, &present);
    add_node_slots(&node->spans.nonzero, lane, &nonzero);
}

struct node_cursor *node_cursor_open(const struct lane_feed *feed, struct lane *const *lanes, size_t count,
                                     const struct slotset *wanted)
{
    struct node_cursor *node = memory_zeroed(1, sizeof *node);
    struct span_block *spans = &node->spans;
    node->feed = feed;
    node->lanes = lanes;
    node->lane_count = count;
    for (size_t i = 0; i < count; i++)
        add_slots_of(node, lanes[i]);
    spans->gpus = slotset_devices(&spans->nonzero, SCOPE_GPU);
    slotset_intersect(&spans->present, wanted);
    slotset_intersect(&spans->nonzero, wanted);
    /* Counts come last, so that of a sample's impossible values a more telling one is named. */
    for (int counts = 0; counts < 2; counts++)
        SLOTSET_EACH (slot, &spans->nonzero)
            if ((catalogue_at(slot)->nature == NATURE_COUNT) == counts)
                node->slots[node->slot_count++] = (uint16_t)slot;
    for (size_t row = 0; row < SAMPLE_BLOCK_ROWS; row++)
        node->absent[row] = NAN;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        spans->values[slot] = slotset_has(&spans->present, slot) ? node->zeros : node->absent;
    return node;
}

const struct span_block *node_cursor_spans(const struct node_cursor *node)
{
    return &node->spans;
}

static void drop_input(struct node_cursor *node, size_t index)
{
    lane_reader_close(node->inputs.items[index].reader);
    free(node->inputs.items[index].values);
    free(node->inputs.items[index].sources);
    node->inputs.items[index] = node->inputs.items[--node->inputs.count];
}

struct implausible node_cursor_close(struct node_cursor *node)
{
    struct implausible implausible = node->implausible;
    for (size_t i = node->inputs.count; i-- > 0;)
        drop_input(node, i);
    free(node->inputs.items);
    free(node->columns);
    free(node);
    return implausible;
}

static void count_implausible(struct node_cursor *node, const struct lane_input *input,
                              const struct lane_block *block, size_t row, const struct span *span)
{
    struct implausible *seen = &node->implausible;
    for (size_t i = 0; i < node->slot_count; i++) {
        unsigned source = input->sources[i];
        if (source == NO_SLOT || !(block->impossible[source] >> row & 1))
            continue;
        if (seen->count == 0)
            *seen = (struct implausible){0, node->slots[i], block->recorded[source][row], span->begin_ms, 0};
        seen->count++;
        seen->to_ms = MAX_OF(seen->to_ms, span->end_ms);
    }
}

/* The input's values for one of the node's `slots`. */
static inline const double *column_of(const struct node_cursor *node, const struct lane_input *input,
                                      const struct lane_block *block, size_t index)
{
    return input->sources[index] == NO_SLOT ? node->absent : block->values[input->sources[index]];
}

static void take_values(const struct node_cursor *node, struct lane_input *input,
                        const struct lane_block *block, size_t row)
{
    for (size_t i = 0; i < node->slot_count; i++)
        input->values[node->slots[i]] = column_of(node, input, block, i)[row];
}

static struct slotset source_slots(const struct node_cursor *node, const struct lane_input *input)
{
    struct slotset slots = {{0}};
    for (size_t i = 0; i < node->slot_count; i++)
        if (input->sources[i] != NO_SLOT)
            slotset_add(&slots, input->sources[i]);
    return slots;
}

static inline struct span span_of_sample(struct sample sample, unsigned basis)
{
    double covered_ms = (double)(sample.end_ms - sample.begin_ms);
    return (struct span){.begin_ms = sample.begin_ms,
                         .end_ms = sample.end_ms,
                         .gap_ms = sample.gap_ms,
                         .seconds = covered_ms / 1000,
                         .bridged_s = sample.bridged_ms > 0 ? (double)sample.bridged_ms / 1000 : 0,
                         .count_share = sample.length_ms > sample.end_ms - sample.begin_ms
                                            ? covered_ms / (double)sample.length_ms
                                            : 1,
                         .records = 1,
                         .basis = basis};
}

/* Makes a span of a row of the input's block, and counts the values that were taken out of it. */
static inline void take_row(struct node_cursor *node, const struct lane_input *input, size_t row,
                            struct span *span)
{
    const struct lane_block *block = input->block;
    const struct sample_block *samples = &block->samples;
    *span = span_of_sample((struct sample){.begin_ms = samples->begin_ms[row],
                                           .end_ms = samples->end_ms[row],
                                           .length_ms = samples->length_ms[row],
                                           .gap_ms = samples->gap_ms[row],
                                           .bridged_ms = samples->bridged_ms[row]},
                           input->loop_basis);
    span->divided = block->divided_rows >> row & 1;
    if (block->impossible_rows >> row & 1)
        count_implausible(node, input, block, row, span);
}

/* The time that an application record covers: its own length, which is finer than its start and end. */
static struct sample application_sample(const struct lane *lane, const struct record *record)
{
    double start_ms = 1000 * record_number(record, SLOT_EARL_START);
    bool own_start = start_ms > (double)lane->start_ms && start_ms < (double)lane->end_ms;
    int64_t begin_ms = own_start ? (int64_t)start_ms : lane->start_ms;
    double length_ms = 1000 * record_number(record, SLOT_ITERATION_TIME);
    if (!(length_ms > 0 && length_ms <= (double)(lane->end_ms - begin_ms + 2000)))
        length_ms = (double)(lane->end_ms - begin_ms);
    int64_t end_ms = begin_ms + llround(length_ms);
    return (struct sample){.begin_ms = MAX_OF(begin_ms, lane->from_ms),
                           .end_ms = lane->to_ms < lane->end_ms ? MIN_OF(end_ms, lane->to_ms) : end_ms,
                           .length_ms = end_ms - begin_ms};
}

/* Moves to the lane's next sample. False at its end. */
static bool advance(struct node_cursor *node, struct lane_input *input)
{
    const struct lane *lane = input->lane;
    if (input->reader) {
        if (!input->block || input->next == input->block->samples.rows) {
            input->block = lane_reader_next(input->reader);
            input->next = 0;
        }
        if (!input->block)
            return false;
        size_t row = input->next++;
        take_row(node, input, row, &input->span);
        take_values(node, input, input->block, row);
        return true;
    }
    for (const struct record *record; (record = application(node, lane, input->next++));) {
        struct sample sample = application_sample(lane, record);
        /* A run may be reported twice, by EARL and by the daemon; a requeued one starts later. */
        if (sample.end_ms < sample.begin_ms || sample.begin_ms < input->span.end_ms)
            continue;
        input->span =
            span_of_sample(sample, BASIS_APPLICATIONS | (node->decoded_by_daemon ? BASIS_WHOLE_NODE : 0));
        struct slotset slots = source_slots(node, input);
        struct true_record cleaned;
        true_values_of_record(record, node->feed->thresholds, &slots, &cleaned);
        count_implausible(node, input, &cleaned.block, 0, &input->span);
        take_values(node, input, &cleaned.block, 0);
        const struct lane_stage *stage = &node->feed->stage;
        if (stage->correct_record && !node->decoded_by_daemon)
            input->span.divided = stage->correct_record(stage->context, lane, sample.begin_ms, input->values);
        return true;
    }
    return false;
}

/* The reverse of node_slot. */
static unsigned lane_slot(const struct lane *lane, unsigned slot)
{
    const struct metric *metric = catalogue_at(slot);
    if (metric->scope != SCOPE_GPU)
        return slot;
    int gpu = lane_gpu_number(lane, slot - metric->slot);
    return gpu < 0 ? NO_SLOT : metric->slot + (unsigned)gpu;
}

static void add_input(struct node_cursor *node)
{
    struct lane *const *lane = &node->lanes[node->next_lane++];
    struct lane_input *input = ARRAY_PUSH(&node->inputs);
    *input = (struct lane_input){.lane = *lane, .values = memory_zeroed(SLOT_COUNT, sizeof(double))};
    input->loop_basis = lane_is_whole_node(*lane) ? BASIS_WHOLE_NODE : BASIS_LOOPS;
    input->sources = memory_resize(NULL, node->slot_count, sizeof *input->sources);
    for (size_t i = 0; i < node->slot_count; i++)
        input->sources[i] = (uint16_t)lane_slot(*lane, node->slots[i]);
    struct slotset slots = source_slots(node, input);
    if ((*lane)->loops.count > 0)
        input->reader = lane_reader_open(node->feed, lane, &slots);
    else
        lane_reader_close(lane_reader_open(node->feed, lane, NULL)); /* its consumers still hear of it */
    if (node->lane_count > 1 && !advance(node, input))
        drop_input(node, node->inputs.count - 1);
}

/* Whether a lane's span counts towards the merged one. */
static bool takes_part(const struct node_cursor *node, const struct span *span)
{
    return span->begin_ms <= node->merged.begin_ms &&
           (span->basis & BASIS_WHOLE_NODE) == (node->merged.basis & BASIS_WHOLE_NODE);
}

static double merge_slot(const struct node_cursor *node, unsigned slot)
{
    const struct metric *metric = catalogue_at(slot);
    double sum = 0;
    unsigned parts = 0;
    unsigned nonzero = 0;
    for (size_t i = 0; i < node->inputs.count; i++) {
        const struct span *span = &node->inputs.items[i].span;
        double value = node->inputs.items[i].values[slot];
        if (!takes_part(node, span) || isnan(value))
            continue;
        if (metric->nature == NATURE_COUNT && span->seconds > 0)
            value *= span->count_share * node->merged.seconds / span->seconds;
        sum += value;
        parts++;
        nonzero += value != 0;
    }
    bool adds = metric->scope == SCOPE_NODE && (metric->nature != NATURE_LEVEL || slot == SLOT_CPU_UTIL) &&
                !(node->merged.basis & BASIS_WHOLE_NODE);
    return parts == 0 ? NAN : adds || nonzero == 0 ? sum : sum / nonzero;
}

/* By how much the merged shares by CPUs exceed the node, which the sockets' powers describe whole. */
static double excess_of_job_shares(const struct node_cursor *node)
{
    double sockets_w = 0;
    for (unsigned slot = SLOT_SOCKET_POWER; slot <= SLOT_SOCKET_POWER_LAST; slot++)
        sockets_w += known(node->values[slot]);
    return sockets_w > 0 ? fmax(1, node->values[SLOT_PCK_JOB_POWER] / sockets_w) : 1;
}

/*
 * An application's share by CPUs counts all the CPUs that it may run on and all the GPUs that it sees, and
 * others may count the same. So together they have no more than their part of the node, or than one of them.
 */
static void limit_job_shares(struct node_cursor *node)
{
    double excess = excess_of_job_shares(node);
    for (size_t pair = 0; pair < COUNT_OF(job_shares); pair++) {
        unsigned slot = job_shares[pair].slot;
        if (!slotset_has(&node->spans.nonzero, slot))
            continue;
        double most_w = fmin(known(node->values[job_shares[pair].whole]), node->values[slot] / excess);
        for (size_t i = 0; i < node->inputs.count; i++)
            if (takes_part(node, &node->inputs.items[i].span))
                most_w = fmax(most_w, node->inputs.items[i].values[slot]);
        if (node->values[slot] > most_w)
            node->values[slot] = most_w;
    }
}

/* Completes the merged span, and returns its values by slot. */
static const double *merge_values(struct node_cursor *node)
{
    struct span *merged = &node->merged;
    const struct lane_input *last = NULL;
    unsigned parts = 0;
    for (size_t i = 0; i < node->inputs.count; i++) {
        const struct span *span = &node->inputs.items[i].span;
        if (!takes_part(node, span))
            continue;
        last = &node->inputs.items[i];
        parts++;
        merged->basis |= span->basis;
        merged->divided |= span->divided;
        merged->records += span->end_ms <= merged->end_ms;
        merged->gap_ms = MAX_OF(merged->gap_ms, MIN_OF(span->gap_ms, merged->begin_ms - node->now_ms));
        if (span->seconds > 0)
            merged->bridged_s = fmax(merged->bridged_s, span->bridged_s * merged->seconds / span->seconds);
    }
    if (parts == 1) {
        merged->count_share =
            last->span.count_share * (last->span.seconds > 0 ? merged->seconds / last->span.seconds : 1);
        return last->values;
    }
    for (size_t i = 0; i < node->slot_count; i++)
        node->values[node->slots[i]] = merge_slot(node, node->slots[i]);
    limit_job_shares(node);
    return node->values;
}

/* Finds the next stretch of time in which no sample begins or ends. */
static void delimit(struct node_cursor *node)
{
    struct span *merged = &node->merged;
    *merged = (struct span){
        .begin_ms = INT64_MAX, .end_ms = INT64_MAX, .count_share = 1, .basis = BASIS_WHOLE_NODE};
    for (size_t i = 0; i < node->inputs.count; i++)
        merged->begin_ms = MIN_OF(merged->begin_ms, node->inputs.items[i].span.begin_ms);
    merged->begin_ms = MAX_OF(merged->begin_ms, node->now_ms);
    for (size_t i = 0; i < node->inputs.count; i++) {
        const struct span *span = &node->inputs.items[i].span;
        bool begun = span->begin_ms <= merged->begin_ms;
        merged->end_ms = MIN_OF(merged->end_ms, begun ? span->end_ms : span->begin_ms);
        if (begun && !(span->basis & BASIS_WHOLE_NODE))
            merged->basis = 0;
    }
    merged->end_ms = MAX_OF(merged->end_ms, merged->begin_ms);
    merged->seconds = (double)(merged->end_ms - merged->begin_ms) / 1000;
}

/* Sets the merged span and returns its values by slot, or NULL at the end. */
static const double *merge_next(struct node_cursor *node)
{
    if (node->lane_count == 1) {
        bool found = advance(node, node->inputs.items);
        node->merged = node->inputs.items->span;
        return found ? node->inputs.items->values : NULL;
    }
    for (size_t i = node->inputs.count; i-- > 0;)
        if (node->inputs.items[i].span.end_ms <= node->now_ms && !advance(node, &node->inputs.items[i]))
            drop_input(node, i);
    for (delimit(node);
         node->next_lane < node->lane_count && node->lanes[node->next_lane]->from_ms < node->merged.end_ms;
         delimit(node))
        add_input(node);
    if (node->inputs.count == 0)
        return NULL;
    const double *values = merge_values(node);
    node->now_ms = node->merged.end_ms;
    return values;
}

static void put_span(struct span_block *spans, size_t row, const struct span *span)
{
    spans->begin_ms[row] = span->begin_ms;
    spans->end_ms[row] = span->end_ms;
    spans->gap_ms[row] = span->gap_ms;
    spans->seconds[row] = span->seconds;
    spans->bridged_s[row] = span->bridged_s;
    spans->count_shares[row] = span->count_share;
    spans->records[row] = span->records;
    spans->timed |= (uint64_t)(span->seconds != 0) << row;
    spans->incomplete |= (uint64_t)(span->gap_ms != 0 || span->bridged_s != 0) << row;
    spans->divided |= (uint64_t)span->divided << row;
    spans->by_records |= (uint64_t)(span->basis == BASIS_APPLICATIONS) << row;
    spans->bases |= span->seconds != 0 ? span->basis : 0;
}

/* As put_span for each sample of a block. False unless all have a length, are whole and follow no gap. */
VECTORISED static bool put_whole_samples(struct span_block *spans, const struct lane_block *block,
                                         unsigned basis)
{
    const struct sample_block *samples = &block->samples;
    size_t rows = samples->rows;
    int64_t flaws = 0;
    for (size_t row = 0; row < rows; row++) {
        int64_t length_ms = samples->length_ms[row];
        flaws |= (samples->end_ms[row] - samples->begin_ms[row] - length_ms) | samples->gap_ms[row] |
                 samples->bridged_ms[row] | (length_ms <= 0);
    }
    if (flaws != 0 || block->impossible_rows)
        return false;
    memcpy(spans->begin_ms, samples->begin_ms, sizeof spans->begin_ms);
    memcpy(spans->end_ms, samples->end_ms, sizeof spans->end_ms);
    EACH_VECTOR (row, spans) {
        vector_natural length_ms;
        memcpy(&length_ms, samples->length_ms + row, sizeof length_ms);
        vector_store(spans->seconds + row, vector_to_reals(length_ms) / 1000);
        vector_store(spans->count_shares + row, vector_of(1));
        vector_store(spans->records + row, vector_of(1));
    }
    memset(spans->gap_ms, 0, sizeof spans->gap_ms);
    memset(spans->bridged_s, 0, sizeof spans->bridged_s);
    spans->timed = UINT64_MAX >> (SAMPLE_BLOCK_ROWS - rows);
    spans->divided = block->divided_rows;
    spans->bases = basis;
    return true;
}

/* Several lanes, or application records, are merged row by row. */
static void merge_rows(struct node_cursor *node)
{
    struct span_block *spans = &node->spans;
    if (!node->columns)
        node->columns = memory_zeroed(node->slot_count * SAMPLE_BLOCK_ROWS, sizeof(double));
    for (size_t i = 0; i < node->slot_count; i++)
        spans->values[node->slots[i]] = node->columns + i * SAMPLE_BLOCK_ROWS;
    for (const double *values; spans->rows < SAMPLE_BLOCK_ROWS && (values = merge_next(node));
         spans->rows++) {
        put_span(spans, spans->rows, &node->merged);
        for (size_t i = 0; i < node->slot_count; i++)
            node->columns[i * SAMPLE_BLOCK_ROWS + spans->rows] = values[node->slots[i]];
    }
}

bool node_cursor_next(struct node_cursor *node)
{
    struct span_block *spans = &node->spans;
    spans->rows = spans->timed = spans->incomplete = spans->divided = spans->by_records = spans->bases = 0;
    if (node->lane_count == 1 && node->next_lane == 0)
        add_input(node);
    struct lane_input *input = node->inputs.items;
    if (node->lane_count > 1 || !input->reader) {
        merge_rows(node);
    } else if ((input->block = lane_reader_next(input->reader))) {
        /* The columns of a lone lane serve as they are. */
        spans->rows = input->block->samples.rows;
        bool is_put = put_whole_samples(spans, input->block, input->loop_basis);
        for (size_t row = 0; !is_put && row < spans->rows; row++) {
            take_row(node, input, row, &input->span);
            put_span(spans, row, &input->span);
        }
        for (size_t i = 0; i < node->slot_count; i++)
            spans->values[node->slots[i]] = column_of(node, input, input->block, i);
    }
    return spans->rows > 0;
}

VECTORISED void span_block_sum_gpus(const struct span_block *spans, unsigned slot,
                                    double sums[SAMPLE_BLOCK_ROWS])
{
    EACH_VECTOR (row, spans)
        vector_store(sums + row, vector_of(0));
    for (unsigned rest = spans->gpus; rest; rest &= rest - 1) {
        const double *values = spans->values[slot + (unsigned)__builtin_ctz(rest)];
        EACH_VECTOR (row, spans)
            vector_store(sums + row, vector_load(sums + row) + vector_known(values + row));
    }
}

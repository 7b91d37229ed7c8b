#include "replay/analysis/pass/node_cursor.h"

#include "replay/analysis/pass/span_merger.h"
#include "replay/analysis/pass/span_rows.h"

enum { NO_SLOT = SLOT_COUNT };

/* A lane that is being read, and its current sample. */
struct lane_input {
    struct lane_sample sample; /* by the node's slots. It comes first, so that it leads back to its input */
    size_t place;              /* among the node's inputs */
    const struct lane *lane;
    struct lane_reader *reader; /* NULL if application records stand in */
    const struct lane_block *block;
    unsigned loop_basis;
    size_t next;        /* row of the block, or application record */
    uint16_t sources[]; /* for each of the node's `slots`, the lane's own or NO_SLOT */
};

struct node_cursor {
    const struct lane_feed *feed;
    struct lane *const *lanes;
    size_t lane_count, next_lane;
    ARRAY(struct lane_input *) inputs;
    struct span_merger *merger; /* NULL for a lone lane */
    struct implausible implausible;
    struct span_block spans;
    uint16_t slots[SLOT_COUNT]; /* those that are not always zero; no others are decoded */
    size_t slot_count;
    double zeros[SAMPLE_BLOCK_ROWS], absent[SAMPLE_BLOCK_ROWS];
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
    node->merger = count > 1 ? span_merger_open(node->slots, node->slot_count) : NULL;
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

static void drop_input(struct node_cursor *node, struct lane_input *input)
{
    struct lane_input *last = node->inputs.items[--node->inputs.count];
    last->place = input->place;
    node->inputs.items[last->place] = last;
    lane_reader_close(input->reader);
    free(input);
}

struct implausible node_cursor_close(struct node_cursor *node)
{
    struct implausible implausible = node->implausible;
    for (size_t i = node->inputs.count; i-- > 0;)
        drop_input(node, node->inputs.items[i]);
    span_merger_close(node->merger);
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
        input->sample.values[node->slots[i]] = column_of(node, input, block, i)[row];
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
        take_row(node, input, row, &input->sample.span);
        take_values(node, input, input->block, row);
        return true;
    }
    for (const struct record *record; (record = application(node, lane, input->next++));) {
        struct sample sample = application_sample(lane, record);
        /* A run may be reported twice, by EARL and by the daemon; a requeued one starts later. */
        if (sample.end_ms < sample.begin_ms || sample.begin_ms < input->sample.span.end_ms)
            continue;
        input->sample.span =
            span_of_sample(sample, BASIS_APPLICATIONS | (node->decoded_by_daemon ? BASIS_WHOLE_NODE : 0));
        struct slotset slots = source_slots(node, input);
        struct true_record cleaned;
        true_values_of_record(record, node->feed->thresholds, &slots, &cleaned);
        count_implausible(node, input, &cleaned.block, 0, &input->sample.span);
        take_values(node, input, &cleaned.block, 0);
        const struct lane_stage *stage = &node->feed->stage;
        if (stage->correct_record && !node->decoded_by_daemon)
            input->sample.span.divided =
                stage->correct_record(stage->context, lane, sample.begin_ms, input->sample.values);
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

static struct lane_input *add_input(struct node_cursor *node)
{
    struct lane *const *lane = &node->lanes[node->next_lane++];
    struct lane_input *input = memory_zeroed(1, sizeof *input + node->slot_count * sizeof *input->sources);
    input->lane = *lane;
    input->place = node->inputs.count;
    *ARRAY_PUSH(&node->inputs) = input;
    input->loop_basis = lane_is_whole_node(*lane) ? BASIS_WHOLE_NODE : BASIS_LOOPS;
    for (size_t i = 0; i < node->slot_count; i++)
        input->sources[i] = (uint16_t)lane_slot(*lane, node->slots[i]);
    struct slotset slots = source_slots(node, input);
    if ((*lane)->loops.count > 0)
        input->reader = lane_reader_open(node->feed, lane, &slots);
    else
        lane_reader_close(lane_reader_open(node->feed, lane, NULL)); /* its consumers still hear of it */
    return input;
}

static void offer_next_sample(struct node_cursor *node, struct lane_input *input)
{
    if (advance(node, input))
        span_merger_put(node->merger, &input->sample);
    else
        drop_input(node, input);
}

/* Sets the next span and returns its values by slot, or NULL at the end. */
static const double *merge_next(struct node_cursor *node, struct span *span)
{
    if (!node->merger) {
        struct lane_input *input = node->inputs.items[0];
        bool found = advance(node, input);
        *span = input->sample.span;
        return found ? input->sample.values : NULL;
    }
    for (struct lane_sample *ended; (ended = span_merger_take_ended(node->merger));)
        offer_next_sample(node, (struct lane_input *)ended);
    while (node->next_lane < node->lane_count &&
           span_merger_needs(node->merger, node->lanes[node->next_lane]->from_ms))
        offer_next_sample(node, add_input(node));
    return span_merger_next(node->merger, span);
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
    vector_natural flawed = {0};
    EACH_VECTOR (row, spans) {
        vector_mask length_ms = vector_load_integers(samples->length_ms + row);
        vector_mask cut_ms = length_ms - (vector_load_integers(samples->end_ms + row) -
                                          vector_load_integers(samples->begin_ms + row));
        vector_mask odd_ms = cut_ms | vector_load_integers(samples->gap_ms + row) |
                             vector_load_integers(samples->bridged_ms + row);
        flawed |= vector_row_bits(~((odd_ms == 0) & (length_ms > 0)), row);
    }
    if (rows == 0 || vector_rows(flawed) << (SAMPLE_BLOCK_ROWS - rows) != 0 || block->impossible_rows)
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
    struct span span;
    for (const double *values; spans->rows < SAMPLE_BLOCK_ROWS && (values = merge_next(node, &span));
         spans->rows++) {
        put_span(spans, spans->rows, &span);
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
    struct lane_input *input = node->merger ? NULL : node->inputs.items[0];
    if (!input || !input->reader) {
        merge_rows(node);
    } else if ((input->block = lane_reader_next(input->reader))) {
        /* The columns of a lone lane serve as they are. */
        spans->rows = input->block->samples.rows;
        bool is_put = put_whole_samples(spans, input->block, input->loop_basis);
        for (size_t row = 0; !is_put && row < spans->rows; row++) {
            take_row(node, input, row, &input->sample.span);
            put_span(spans, row, &input->sample.span);
        }
        for (size_t i = 0; i < node->slot_count; i++)
            spans->values[node->slots[i]] = column_of(node, input, input->block, i);
    }
    return spans->rows > 0;
}

VECTORISED void span_block_sum_gpus(const struct span_block *spans, unsigned slot,
                                    double sums[SAMPLE_BLOCK_ROWS])
{
    const double *columns[WIDTH_GPU];
    size_t count = 0;
    for (unsigned rest = spans->gpus; rest; rest &= rest - 1)
        columns[count++] = spans->values[slot + (unsigned)__builtin_ctz(rest)];
    vector_sum_known(columns, count, spans->rows, sums);
}

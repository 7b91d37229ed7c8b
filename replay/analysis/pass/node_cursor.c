#include "replay/analysis/pass/node_cursor.h"

#include "replay/model/cursor.h"

#include <float.h>
#include <string.h>

/* A lane that is being read, and its current sample. */
struct lane_input {
    const struct lane *lane;
    struct cursor *cursor;
    unsigned loop_basis;
    size_t next_application;
    struct span span;
    double *values;
};

struct node_cursor {
    struct lane *const *lanes;
    size_t lane_count, next_lane;
    bool applications_only;
    ARRAY(struct lane_input) inputs;
    int64_t now_ms;
    struct span merged;
    struct implausible implausible;
    struct columns columns;
    double lowest[SLOT_COUNT], highest[SLOT_COUNT], values[SLOT_COUNT + 2];
    const struct lane *decoded_lane; /* whose application `decoded` is */
    size_t decoded_index;
    struct record decoded;
    bool decoded_by_daemon;
};

/* Up to 5.1 no column says that EARL was off: the daemon gives a clock, but no policy and no counters. */
static bool lacks_earl(const struct lane *lane, const struct record *record)
{
    if (record_has(record, SLOT_EARL_ENABLED))
        return record_number(record, SLOT_EARL_ENABLED) == 0;
    return !*lane->policy && record_number(record, SLOT_AVG_CPUFREQ) > 0 &&
           record_number(record, SLOT_CPI) == 0 && !(record_number(record, SLOT_CYCLES) > 0) &&
           !(record_number(record, SLOT_GFLOPS) > 0);
}

/* Without EARL, releases from 5.2 hold the node daemon's values in columns of their own. */
static bool adopt_daemon_values(const struct lane *lane, struct record *record)
{
    static const uint16_t pairs[][2] = {
        {SLOT_DC_POWER, SLOT_DAEMON_DC_POWER},     {SLOT_PCK_POWER, SLOT_DAEMON_PCK_POWER},
        {SLOT_DRAM_POWER, SLOT_DAEMON_DRAM_POWER}, {SLOT_AVG_CPUFREQ, SLOT_DAEMON_AVG_CPUFREQ},
        {SLOT_DEF_FREQ, SLOT_DAEMON_DEF_FREQ},     {SLOT_ITERATION_TIME, SLOT_DAEMON_TIME}};
    if (record_number(record, SLOT_DC_POWER) > 0 || !(record_number(record, SLOT_DAEMON_DC_POWER) > 0))
        return lacks_earl(lane, record);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (record_number(record, pairs[i][1]) > 0)
            record_set_number(record, pairs[i][0], record_number(record, pairs[i][1]));
    return true;
}

bool lane_is_by_daemon(const struct lane *lane)
{
    struct record record;
    if (lane->loops.count > 0)
        return lane_is_whole_node(lane);
    return !lane_application(lane, 0, &record) || adopt_daemon_values(lane, &record);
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

static bool reads_loops(const struct node_cursor *node, const struct lane *lane)
{
    return lane->loops.count > 0 && !node->applications_only;
}

static void survey(struct node_cursor *node, const struct lane *lane)
{
    struct columns *columns = &node->columns;
    if (reads_loops(node, lane)) {
        slotset_merge(&columns->present, &lane->loops.present);
        slotset_merge(&columns->nonzero, &lane->loops.nonzero);
        return;
    }
    const struct record *record;
    for (size_t i = 0; (record = application(node, lane, i)); i++) {
        slotset_merge(&columns->present, &record->present);
        SLOTSET_EACH (slot, &record->present)
            if (catalogue_at(slot)->type != TYPE_TEXT && record->values[slot].natural != 0)
                slotset_add(&columns->nonzero, slot);
    }
}

static void add_columns(struct node_cursor *node, bool counts, const struct thresholds *thresholds)
{
    struct columns *columns = &node->columns;
    SLOTSET_EACH (slot, &columns->nonzero) {
        const struct metric *metric = catalogue_at(slot);
        if ((metric->nature == NATURE_COUNT) != counts)
            continue;
        node->lowest[columns->count] = metric->scope == SCOPE_EXTRA ? -DBL_MAX : 0;
        node->highest[columns->count] = thresholds->highest[metric->slot];
        columns->slots[columns->count++] = (uint16_t)slot;
    }
}

struct node_cursor *node_cursor_open(struct lane *const *lanes, size_t count, const struct slotset *wanted,
                                     bool applications_only, const struct thresholds *thresholds)
{
    struct node_cursor *node = memory_zeroed(1, sizeof *node);
    struct columns *columns = &node->columns;
    node->lanes = lanes;
    node->lane_count = count;
    node->applications_only = applications_only;
    for (size_t i = 0; i < count; i++)
        survey(node, lanes[i]);
    columns->gpus = slotset_devices(&columns->nonzero, SCOPE_GPU);
    slotset_intersect(&columns->present, wanted);
    slotset_intersect(&columns->nonzero, wanted);
    add_columns(node, false, thresholds);
    columns->first_count = columns->count;
    add_columns(node, true, thresholds);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        columns->of_slot[slot] = (uint16_t)(columns->count + !slotset_has(&columns->present, slot));
    for (size_t i = 0; i < columns->count; i++)
        columns->of_slot[columns->slots[i]] = (uint16_t)i;
    node->values[columns->count + 1] = NAN;
    return node;
}

const struct columns *node_cursor_columns(const struct node_cursor *node)
{
    return &node->columns;
}

static void drop_input(struct node_cursor *node, size_t index)
{
    cursor_close(node->inputs.items[index].cursor);
    free(node->inputs.items[index].values);
    node->inputs.items[index] = node->inputs.items[--node->inputs.count];
}

struct implausible node_cursor_close(struct node_cursor *node)
{
    struct implausible implausible = node->implausible;
    for (size_t i = node->inputs.count; i-- > 0;)
        drop_input(node, i);
    free(node->inputs.items);
    free(node);
    return implausible;
}

static inline void accept(struct node_cursor *node, struct lane_input *input, size_t column, double value)
{
    bool plausible = value >= node->lowest[column] && value <= node->highest[column];
    if (__builtin_expect(!plausible, 0) && !isnan(value)) {
        struct implausible *seen = &node->implausible;
        if (seen->count == 0)
            *seen = (struct implausible){0, node->columns.slots[column], value, input->span.begin_ms, 0};
        seen->count++;
        seen->to_ms = MAX_OF(seen->to_ms, input->span.end_ms);
        value = NAN;
    }
    input->values[column] = value;
}

static inline void set_span(struct lane_input *input, const struct sample *sample, unsigned basis)
{
    double covered_ms = (double)(sample->end_ms - sample->begin_ms);
    input->span = (struct span){
        .begin_ms = sample->begin_ms,
        .end_ms = sample->end_ms,
        .gap_ms = sample->gap_ms,
        .seconds = covered_ms / 1000,
        .bridged_s = (double)sample->bridged_ms / 1000,
        .count_share = (double)sample->length_ms > covered_ms ? covered_ms / (double)sample->length_ms : 1,
        .records = 1,
        .basis = basis,
        .values = input->values};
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
    size_t count = node->columns.count;
    if (input->cursor) {
        const struct sample *sample = cursor_next(input->cursor);
        if (!sample)
            return false;
        set_span(input, sample, input->loop_basis);
        for (size_t i = 0; i < count; i++)
            accept(node, input, i, sample->values[i].real);
        return true;
    }
    for (const struct record *record; (record = application(node, lane, input->next_application++));) {
        struct sample sample = application_sample(lane, record);
        /* A run may be reported twice, by EARL and by the daemon; a requeued one starts later. */
        if (sample.end_ms < sample.begin_ms || sample.begin_ms < input->span.end_ms)
            continue;
        set_span(input, &sample, BASIS_APPLICATIONS | (node->decoded_by_daemon ? BASIS_WHOLE_NODE : 0));
        for (size_t i = 0; i < count; i++)
            accept(node, input, i, record_number(record, node->columns.slots[i]));
        return true;
    }
    return false;
}

static void add_input(struct node_cursor *node)
{
    const struct lane *lane = node->lanes[node->next_lane++];
    const struct columns *columns = &node->columns;
    struct lane_input *input = ARRAY_PUSH(&node->inputs);
    *input = (struct lane_input){.lane = lane, .values = memory_zeroed(columns->count + 2, sizeof(double))};
    input->values[columns->count + 1] = NAN;
    input->loop_basis = lane_is_whole_node(lane) ? BASIS_WHOLE_NODE : BASIS_LOOPS;
    if (reads_loops(node, lane))
        input->cursor = cursor_open(lane, columns->slots, columns->count, CURSOR_REAL);
    if (node->lane_count > 1 && !advance(node, input))
        drop_input(node, node->inputs.count - 1);
}

/* Whether a strand has a say in the merged span. */
static bool takes_part(const struct node_cursor *node, const struct span *span)
{
    return span->begin_ms <= node->merged.begin_ms &&
           (span->basis & BASIS_WHOLE_NODE) == (node->merged.basis & BASIS_WHOLE_NODE);
}

static double merge_column(const struct node_cursor *node, size_t column)
{
    unsigned slot = node->columns.slots[column];
    const struct metric *metric = catalogue_at(slot);
    double sum = 0;
    unsigned parts = 0;
    unsigned nonzero = 0;
    for (size_t i = 0; i < node->inputs.count; i++) {
        const struct span *span = &node->inputs.items[i].span;
        double value = span->values[column];
        if (!takes_part(node, span) || isnan(value))
            continue;
        if (metric->nature == NATURE_COUNT && span->seconds > 0)
            value *= span->count_share * node->merged.seconds / span->seconds;
        if (slot == SLOT_DC_POWER)
            value = known(value - columns_gpu_sum(&node->columns, span->values, SLOT_GPU_POWER));
        sum += value;
        parts++;
        nonzero += value != 0;
    }
    bool adds = metric->scope == SCOPE_NODE && (metric->nature != NATURE_LEVEL || slot == SLOT_CPU_UTIL) &&
                !(node->merged.basis & BASIS_WHOLE_NODE);
    return parts == 0 ? NAN : adds || nonzero == 0 ? sum : sum / nonzero;
}

static void merge_values(struct node_cursor *node)
{
    struct span *merged = &node->merged;
    const struct span *last = NULL;
    unsigned parts = 0;
    for (size_t i = 0; i < node->inputs.count; i++) {
        const struct span *span = &node->inputs.items[i].span;
        if (!takes_part(node, span))
            continue;
        last = span;
        parts++;
        merged->basis |= span->basis;
        merged->records += span->end_ms <= merged->end_ms;
        merged->gap_ms = MAX_OF(merged->gap_ms, MIN_OF(span->gap_ms, merged->begin_ms - node->now_ms));
        if (span->seconds > 0)
            merged->bridged_s = fmax(merged->bridged_s, span->bridged_s * merged->seconds / span->seconds);
    }
    if (parts == 1) {
        merged->values = last->values;
        merged->count_share = last->count_share * (last->seconds > 0 ? merged->seconds / last->seconds : 1);
        return;
    }
    merged->shared = !(merged->basis & BASIS_WHOLE_NODE);
    for (size_t column = 0; column < node->columns.count; column++)
        node->values[column] = merge_column(node, column);
    if (span_value(merged, &node->columns, SLOT_DC_POWER) > 0)
        node->values[node->columns.of_slot[SLOT_DC_POWER]] +=
            columns_gpu_sum(&node->columns, node->values, SLOT_GPU_POWER);
}

/* Finds the next stretch of time in which no sample begins or ends. */
static void delimit(struct node_cursor *node)
{
    struct span *merged = &node->merged;
    *merged = (struct span){.begin_ms = INT64_MAX,
                            .end_ms = INT64_MAX,
                            .count_share = 1,
                            .basis = BASIS_WHOLE_NODE,
                            .values = node->values};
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

const struct span *node_cursor_next(struct node_cursor *node)
{
    if (node->lane_count == 1) {
        if (node->next_lane == 0)
            add_input(node);
        return advance(node, node->inputs.items) ? &node->inputs.items->span : NULL;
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
    merge_values(node);
    node->now_ms = node->merged.end_ms;
    return &node->merged;
}

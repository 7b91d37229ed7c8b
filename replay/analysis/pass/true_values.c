#include "replay/analysis/pass/true_values.h"

#include "common/vector.h"
#include "replay/model/event_cursor.h"

#include <math.h>

/* Without counters EARL gives 1 cycle and 1 instruction for each thread, and no node has more than this. */
static const double MOST_PLACEHOLDERS = 65536;
static const double MIB = 1 << 20;
/* A loop's rate can hold the master's I/O only if it is at least this share of it: the two lag each other. */
static const double LEAST_MASTER_SHARE = 0.5;

static const uint16_t counter_slots[] = {SLOT_CYCLES, SLOT_INSTRUCTIONS, SLOT_CPI, SLOT_TPI};
static const uint16_t master_io_slots[] = {SLOT_IO_READ_CHARS, SLOT_IO_WRITE_CHARS, SLOT_WINDOW};
enum { FIRST_LINK_SLOT = SLOT_DCGM_NVLINK_TX_BYTES, LAST_LINK_SLOT = SLOT_DCGM_PCIE_RX_BYTES_LAST };

/* What the rules work with, for loops or for a record. */
struct columns {
    struct slotset slots;
    bool checks_counters, corrects_io, converts_links;
    double *changed; /* room for a copy of each column, in the order of the slots */
    size_t stride;
    size_t count;
    uint16_t list[SLOT_COUNT], places[SLOT_COUNT]; /* the slots in that order, and the place of each */
    struct value_range *possible;                  /* by place */
};

struct true_values {
    struct columns columns;
    bool follows_phases, in_io_phase;
    struct event_cursor events;
    const struct event *event; /* the next */
};

static bool has_master_io(const struct slotset *nonzero)
{
    return slotset_has(nonzero, SLOT_IO_READ_CHARS) || slotset_has(nonzero, SLOT_IO_WRITE_CHARS);
}

void true_values_add_nonzero(const struct slotset *present, struct slotset *nonzero)
{
    if (has_master_io(nonzero) && slotset_has(present, SLOT_IO_MBS))
        slotset_add(nonzero, SLOT_IO_MBS);
    /* A zero beside placeholders is absent, which only reading it tells. */
    if (slotset_has(nonzero, SLOT_INSTRUCTIONS) && slotset_has(present, SLOT_TPI))
        slotset_add(nonzero, SLOT_TPI);
}

/* Chooses the rules that bear on the wanted slots, and adds the slots that those need. */
static void plan(struct columns *columns, const struct slotset *nonzero, struct slotset *wanted)
{
    bool wants_counter = slotset_has(wanted, SLOT_GBS);
    for (size_t i = 0; i < COUNT_OF(counter_slots); i++)
        wants_counter |= slotset_has(wanted, counter_slots[i]);
    columns->checks_counters = wants_counter && slotset_has(nonzero, SLOT_INSTRUCTIONS);
    if (columns->checks_counters) {
        slotset_add(wanted, SLOT_CYCLES);
        slotset_add(wanted, SLOT_INSTRUCTIONS);
    }
    columns->corrects_io = slotset_has(wanted, SLOT_IO_MBS) && has_master_io(nonzero);
    for (size_t i = 0; columns->corrects_io && i < COUNT_OF(master_io_slots); i++)
        slotset_add(wanted, master_io_slots[i]);
    columns->converts_links =
        slotset_next(wanted, FIRST_LINK_SLOT) <= LAST_LINK_SLOT && slotset_has(nonzero, SLOT_LINK_UNIT);
    if (columns->converts_links)
        slotset_add(wanted, SLOT_LINK_UNIT);
    columns->slots = *wanted;
    columns->count = slotset_list(wanted, columns->list);
    for (size_t place = 0; place < columns->count; place++)
        columns->places[columns->list[place]] = (uint16_t)place;
}

static void find_ranges(struct columns *columns, const struct thresholds *thresholds)
{
    for (size_t place = 0; place < columns->count; place++)
        columns->possible[place] = thresholds ? thresholds_possible(thresholds, columns->list[place])
                                              : (struct value_range){-INFINITY, INFINITY};
}

/* The slot's values, as a copy that may be changed. */
static double *change(const struct columns *columns, struct lane_block *block, unsigned slot)
{
    double *copy = columns->changed + columns->places[slot] * columns->stride;
    if (block->values[slot] != copy)
        block->values[slot] = memcpy(copy, block->values[slot], block->samples.rows * sizeof *copy);
    return copy;
}

static void remove_rows(const struct columns *columns, struct lane_block *block, unsigned slot, uint64_t rows)
{
    if (rows == 0 || !slotset_has(&columns->slots, slot))
        return;
    double *values = change(columns, block, slot);
    for (; rows; rows &= rows - 1)
        values[__builtin_ctzll(rows)] = NAN;
}

static uint64_t impossible_rows(const struct columns *columns, const struct lane_block *block, unsigned slot)
{
    struct value_range range = columns->possible[columns->places[slot]];
    const double *values = block->values[slot];
    uint64_t rows = 0;
    for (size_t row = 0, end = block->samples.rows; row < end; row++)
        if (__builtin_expect(is_impossible(range, values[row]), 0))
            rows |= UINT64_C(1) << row;
    return rows;
}

/*
 * Whether all values are clearly from 0 to `highest`, which their upper 32 bits tell at little cost. Those of
 * a negative or absent value are above any limit's.
 */
INLINED bool are_plainly_below(double highest, const double values[SAMPLE_BLOCK_ROWS])
{
    vector_halves most = {0};
#pragma GCC unroll 16
    for (size_t row = 0; row < SAMPLE_BLOCK_ROWS; row += VECTOR_WIDTH)
        most = vector_max_halves(most, (vector_halves)vector_load(values + row));
    vector_mask uppers = (vector_mask)((vector_natural)most >> 32);
    return !vector_any(uppers >= (union value){.real = highest}.integer >> 32);
}

/* As is_impossible, for whether any value of a column is. */
INLINED bool has_impossible(struct value_range range, const double *values, size_t rows)
{
    if (rows == SAMPLE_BLOCK_ROWS && range.lowest <= 0 && range.highest > 0 &&
        are_plainly_below(range.highest, values))
        return false;
    vector_mask outside = {0};
    size_t row = 0;
#pragma GCC unroll 4
    for (; row < rows - rows % VECTOR_WIDTH; row += VECTOR_WIDTH) {
        vector_real some = vector_load(values + row);
        outside |= (some < range.lowest) | (some > range.highest);
    }
    bool found = vector_any(outside);
    for (; row < rows; row++)
        found |= is_impossible(range, values[row]);
    return found;
}

static void remove_placeholders(const struct columns *columns, struct lane_block *block)
{
    const double *cycles = block->values[SLOT_CYCLES];
    const double *instructions = block->values[SLOT_INSTRUCTIONS];
    uint64_t rows = 0;
    for (size_t row = 0; row < block->samples.rows; row++)
        if (instructions[row] <= MOST_PLACEHOLDERS && instructions[row] > 0 &&
            cycles[row] == instructions[row])
            rows |= UINT64_C(1) << row;
    for (size_t i = 0; i < COUNT_OF(counter_slots); i++)
        remove_rows(columns, block, counter_slots[i], rows);
    /* EARL shares out memory traffic by the counters. Without them it may divide 0 by 0, and keep 2^63. */
    if (rows && slotset_has(&columns->slots, SLOT_GBS))
        remove_rows(columns, block, SLOT_GBS, rows & impossible_rows(columns, block, SLOT_GBS));
}

VECTORISED static void remove_impossible(const struct columns *columns, struct lane_block *block)
{
    for (size_t place = 0; place < columns->count; place++) {
        unsigned slot = columns->list[place];
        block->impossible[slot] = 0;
        if (!has_impossible(columns->possible[place], block->values[slot], block->samples.rows))
            continue;
        uint64_t rows = impossible_rows(columns, block, slot);
        block->impossible[slot] = rows;
        block->impossible_rows |= rows;
        remove_rows(columns, block, slot, rows);
    }
    /* A ratio of a counter that has wrapped may look possible. */
    if (columns->checks_counters) {
        uint64_t instructions = block->impossible[SLOT_INSTRUCTIONS];
        remove_rows(columns, block, SLOT_CPI, instructions | block->impossible[SLOT_CYCLES]);
        remove_rows(columns, block, SLOT_TPI, instructions);
    }
}

/*
 * EARL adds up a rate of each process. The master's is not its own but the whole node's, which EARL measures
 * only for an application record and during an I/O phase: those are the `whole_rows`. In the others it is 0.
 */
static void correct_io(const struct columns *columns, struct lane_block *block, uint64_t whole_rows)
{
    double *rates = change(columns, block, SLOT_IO_MBS);
    for (size_t row = 0; row < block->samples.rows; row++) {
        double window_s = block->values[SLOT_WINDOW][row];
        double bytes = block->values[SLOT_IO_READ_CHARS][row] + block->values[SLOT_IO_WRITE_CHARS][row];
        if (!(window_s > 0 && bytes >= 0) || isnan(rates[row]))
            continue;
        double master = bytes / MIB / window_s;
        bool holds_master = (whole_rows >> row & 1) && rates[row] >= LEAST_MASTER_SHARE * master;
        rates[row] = master + (holds_master ? fmax(0, rates[row] - master) / 2 : rates[row]);
    }
}

static void convert_links(const struct columns *columns, struct lane_block *block)
{
    const double *units = block->values[SLOT_LINK_UNIT];
    for (unsigned slot = FIRST_LINK_SLOT; slot <= LAST_LINK_SLOT; slot++) {
        if (!slotset_has(&columns->slots, slot))
            continue;
        double *rates = change(columns, block, slot);
        for (size_t row = 0; row < block->samples.rows; row++)
            rates[row] *= units[row] > 0 ? units[row] : 1;
    }
}

static void apply_rules(const struct columns *columns, struct lane_block *block, const double *recorded,
                        uint64_t whole_io_rows)
{
    for (size_t place = 0; place < columns->count; place++) {
        unsigned slot = columns->list[place];
        block->values[slot] = block->recorded[slot] = recorded + place * columns->stride;
    }
    block->impossible_rows = block->divided_rows = 0;
    if (columns->checks_counters)
        remove_placeholders(columns, block);
    if (columns->converts_links)
        convert_links(columns, block);
    remove_impossible(columns, block);
    if (columns->corrects_io)
        correct_io(columns, block, whole_io_rows);
}

struct true_values *true_values_open(const struct lane *lane, const struct thresholds *thresholds,
                                     struct slotset *wanted)
{
    struct true_values *rules = memory_zeroed(1, sizeof *rules);
    struct columns *columns = &rules->columns;
    columns->stride = SAMPLE_BLOCK_ROWS;
    plan(columns, &lane->loops.nonzero, wanted);
    columns->possible = memory_resize(NULL, columns->count, sizeof *columns->possible);
    find_ranges(columns, thresholds);
    columns->changed = memory_resize(NULL, columns->count * SAMPLE_BLOCK_ROWS, sizeof *columns->changed);
    rules->follows_phases = columns->corrects_io && lane->events.count > 0;
    if (rules->follows_phases) {
        event_cursor_open(&rules->events, lane, lane->start_ms, lane->end_ms);
        rules->event = event_cursor_next(&rules->events);
    }
    return rules;
}

/* EARL changes phase as it reports a loop, so the middle of a sample is clear of the events' rounding. */
static uint64_t rows_in_io_phase(struct true_values *rules, const struct sample_block *samples)
{
    uint64_t rows = 0;
    for (size_t row = 0; row < samples->rows; row++) {
        int64_t middle_ms = samples->time_ms[row] - samples->length_ms[row] / 2;
        for (; rules->event && rules->event->at_ms < middle_ms;
             rules->event = event_cursor_next(&rules->events))
            if (rules->event->type == EVENT_PHASE)
                rules->in_io_phase = rules->event->value == PHASE_IO;
        rows |= (uint64_t)rules->in_io_phase << row;
    }
    return rows;
}

void true_values_of_block(struct true_values *rules, struct lane_block *block)
{
    apply_rules(&rules->columns, block, block->samples.columns,
                rules->follows_phases ? rows_in_io_phase(rules, &block->samples) : 0);
}

void true_values_close(struct true_values *rules)
{
    if (!rules)
        return;
    if (rules->follows_phases)
        event_cursor_close(&rules->events);
    free(rules->columns.changed);
    free(rules->columns.possible);
    free(rules);
}

void true_values_of_record(const struct record *record, const struct thresholds *thresholds,
                           const struct slotset *wanted, struct true_record *result)
{
    struct value_range possible[SLOT_COUNT];
    struct columns columns = {.possible = possible, .changed = result->changed, .stride = 1};
    struct slotset slots = *wanted;
    struct slotset nonzero = record->present;
    /* Synthetic and copied records have an extension of zeros, which tells nothing. */
    for (size_t i = 0; i < COUNT_OF(master_io_slots); i++)
        if (!(record_number(record, master_io_slots[i]) > 0))
            slotset_remove(&nonzero, master_io_slots[i]);
    plan(&columns, &nonzero, &slots);
    find_ranges(&columns, thresholds);
    for (size_t place = 0; place < columns.count; place++)
        result->recorded[place] = record_number(record, columns.list[place]);
    result->block.samples.rows = 1;
    apply_rules(&columns, &result->block, result->recorded, 1);
}

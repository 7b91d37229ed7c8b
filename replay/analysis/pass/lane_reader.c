#include "replay/analysis/pass/lane_reader.h"

struct lane_reader {
    const struct lane_feed *feed;
    struct cursor *cursor;
    struct true_values *rules;
    struct lane_block block;
    void *stage_state;
    void *states[]; /* by consumer */
};

static void open_cursor(struct lane_reader *reader, const struct lane *lane, const struct slotset *slots,
                        int64_t from_ms, int64_t to_ms)
{
    struct slotset wanted = *slots;
    reader->rules = true_values_open(lane, reader->feed->thresholds, &wanted);
    uint16_t list[SLOT_COUNT];
    size_t count = slotset_list(&wanted, list);
    reader->cursor = cursor_open_window(lane, list, count, CURSOR_COLUMNS, from_ms, to_ms);
}

struct lane_reader *lane_reader_open(const struct lane_feed *feed, struct lane *const *lane,
                                     const struct slotset *slots)
{
    struct lane_reader *reader = memory_zeroed(1, sizeof *reader + feed->count * sizeof(void *));
    struct slotset wanted = slots ? *slots : (struct slotset){{0}};
    bool is_wanted = slots != NULL;
    reader->feed = feed;
    for (size_t i = 0; i < feed->count; i++) {
        const struct consumer *consumer = &feed->consumers[i];
        if (consumer->begin_lane)
            reader->states[i] = consumer->begin_lane(consumer->context, feed->parts[i], lane, &wanted);
        is_wanted |= reader->states[i] != NULL;
    }
    if (feed->stage.open_lane && (*lane)->loops.count > 0)
        reader->stage_state = feed->stage.open_lane(feed->stage.context, *lane, &wanted);
    if (is_wanted || reader->stage_state)
        open_cursor(reader, *lane, &wanted, MAX_OF(feed->from_ms, (*lane)->from_ms),
                    MIN_OF(feed->to_ms, (*lane)->to_ms));
    return reader;
}

struct lane_reader *lane_reader_open_window(const struct lane_feed *feed, const struct lane *lane,
                                            const struct slotset *slots, int64_t from_ms, int64_t to_ms)
{
    struct lane_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->feed = feed;
    open_cursor(reader, lane, slots, MAX_OF(from_ms, lane->start_ms), MIN_OF(to_ms, lane->end_ms));
    return reader;
}

const struct lane_block *lane_reader_next(struct lane_reader *reader)
{
    if (!reader->cursor || !cursor_next_block(reader->cursor, &reader->block.samples))
        return NULL;
    true_values_of_block(reader->rules, &reader->block);
    if (reader->stage_state)
        reader->feed->stage.correct_block(reader->stage_state, &reader->block);
    for (size_t i = 0; i < reader->feed->count; i++)
        if (reader->states[i] && reader->feed->consumers[i].add_block)
            reader->feed->consumers[i].add_block(reader->states[i], &reader->block);
    return &reader->block;
}

void lane_reader_close(struct lane_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->feed->count; i++)
        if (reader->states[i] && reader->feed->consumers[i].end_lane)
            reader->feed->consumers[i].end_lane(reader->states[i]);
    if (reader->stage_state)
        reader->feed->stage.close_lane(reader->stage_state);
    cursor_close(reader->cursor);
    true_values_close(reader->rules);
    free(reader);
}

size_t lane_block_first_row(const struct lane_block *block, int64_t from_ms)
{
    const struct sample_block *samples = &block->samples;
    size_t row = 0;
    while (row < samples->rows && samples->end_ms[row] - (samples->length_ms[row] > 0) < from_ms)
        row++;
    return row;
}

#include "replay/source/database/node_time.h"

#include "replay/model/lane.h"

#include <string.h>

struct nodeless_step {
    uint32_t step;
    uint64_t app;
    struct record record;
    struct texts texts; /* those of the record */
};

struct step_node {
    struct lane_key key;
    int64_t start_s, end_s;
    bool has_application;
};

void spans_destroy(struct spans *spans)
{
    for (size_t i = 0; i < spans->lanes.count; i++)
        free((char *)spans->lanes.items[i].key.node);
    for (size_t i = 0; i < spans->steps.count; i++) {
        texts_destroy(&spans->steps.items[i]->texts);
        free(spans->steps.items[i]);
    }
    for (size_t i = 0; i < spans->step_node_list.count; i++)
        free((char *)spans->step_node_list.items[i]->key.node);
    hash_table_destroy(&spans->step_nodes, free);
    free(spans->lanes.items);
    free(spans->steps.items);
    free(spans->step_node_list.items);
    free(spans->shares.items);
    *spans = (struct spans){0};
}

static bool is_same_place(const void *item, const void *wanted)
{
    const struct lane_key *have = &((const struct step_node *)item)->key;
    const struct lane_key *key = wanted;
    return have->step == key->step && strcmp(have->node, key->node) == 0;
}

static struct step_node *find_step_node(struct spans *spans, const struct lane_key *key)
{
    uint64_t hash = hash_text(key->step, key->node);
    struct step_node *step_node = hash_table_find(&spans->step_nodes, hash, is_same_place, key);
    if (!step_node) {
        step_node = memory_zeroed(1, sizeof *step_node);
        step_node->key = *key;
        step_node->key.node = text_copy(key->node);
        hash_table_add(&spans->step_nodes, hash, step_node);
        *ARRAY_PUSH(&spans->step_node_list) = step_node;
    }
    return step_node;
}

void spans_add_node(struct spans *spans, const struct lane_key *key)
{
    if (*key->node)
        find_step_node(spans, key);
}

void spans_add_timed_node(struct spans *spans, const struct lane_key *key, int64_t start_s, int64_t end_s)
{
    struct step_node *step_node = find_step_node(spans, key);
    step_node->start_s = start_s;
    step_node->end_s = end_s;
}

static struct lane_span span_of(const struct lane_key *key, const struct record *record)
{
    return (struct lane_span){.key = *key,
                              .start_s = application_start_ms(record) / 1000,
                              .end_s = application_end_ms(record) / 1000};
}

static void add_span(struct spans *spans, struct lane_span span)
{
    span.key.node = text_copy(span.key.node);
    span.sampled_until_s = span.start_s;
    *ARRAY_PUSH(&spans->lanes) = span;
}

void spans_add_application(struct spans *spans, const struct lane_key *key, const struct record *record)
{
    if (*key->node) {
        struct lane_span span = span_of(key, record);
        struct step_node *step_node = find_step_node(spans, key);
        step_node->key.app = key->app;
        if (span.start_s > 0 && span.end_s >= span.start_s) {
            step_node->has_application = true;
            add_span(spans, span);
        }
        return;
    }
    struct nodeless_step *step = memory_zeroed(1, sizeof *step);
    *step = (struct nodeless_step){.step = key->step, .app = key->app, .record = *record};
    SLOTSET_EACH (slot, &record->present) {
        if (catalogue_at(slot)->type == TYPE_TEXT) {
            texts_add(&step->texts, record->values[slot].text);
            step->record.values[slot].text = step->texts.items[step->texts.count - 1];
        }
    }
    *ARRAY_PUSH(&spans->steps) = step;
}

static void add_step_node(struct spans *spans, const struct step_node *step_node)
{
    size_t before = spans->lanes.count;
    for (size_t i = 0; i < spans->steps.count; i++) {
        const struct nodeless_step *step = spans->steps.items[i];
        if (step->step != step_node->key.step)
            continue;
        struct lane_span span = span_of(&step_node->key, &step->record);
        span.key.app = step->app;
        span.step = &step->record;
        if (span.start_s > 0 && span.end_s >= span.start_s)
            add_span(spans, span);
    }
    if (spans->lanes.count == before && step_node->end_s > step_node->start_s)
        add_span(spans, (struct lane_span){
                            .key = step_node->key, .start_s = step_node->start_s, .end_s = step_node->end_s});
}

/* Of spans that start together the inner one comes last: the shorter, or the one that is no batch step. */
static int compare_spans(const void *a, const void *b)
{
    const struct lane_span *x = a;
    const struct lane_span *y = b;
    const int orders[] = {strcmp(x->key.node, y->key.node), COMPARE(x->start_s, y->start_s),
                          COMPARE(y->end_s, x->end_s), COMPARE(y->key.step, x->key.step)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(x->key.app, y->key.app);
}

/* Shares out the time of one node's sorted spans. `open` has room for all of them. */
static void share_node(struct spans *spans, struct lane_span *lanes, size_t count, struct lane_span **open)
{
    size_t depth = 0;
    int64_t now_s = 0;
    for (size_t next = 0; next <= count; next++) {
        int64_t until_s = next < count ? lanes[next].start_s : INT64_MAX;
        while (depth > 0 && now_s < until_s) {
            struct lane_span *span = open[depth - 1];
            int64_t end_s = MIN_OF(span->end_s, until_s);
            if (end_s > now_s)
                *ARRAY_PUSH(&spans->shares) = (struct time_share){span, now_s, end_s};
            now_s = MAX_OF(now_s, end_s);
            depth -= span->end_s <= now_s;
        }
        now_s = until_s;
        if (next < count)
            open[depth++] = &lanes[next];
    }
}

void spans_share_out(struct spans *spans)
{
    for (size_t i = 0; i < spans->step_node_list.count; i++)
        if (!spans->step_node_list.items[i]->has_application)
            add_step_node(spans, spans->step_node_list.items[i]);
    struct lane_span *lanes = spans->lanes.items;
    size_t count = spans->lanes.count;
    memory_sort(lanes, count, sizeof *lanes, compare_spans);
    struct lane_span **open = memory_zeroed(count, sizeof(struct lane_span *));
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && strcmp(lanes[end].key.node, lanes[first].key.node) == 0;)
            end++;
        share_node(spans, lanes + first, end - first, open);
    }
    free(open);
}

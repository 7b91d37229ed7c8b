#include "replay/analysis/regions/region_track.h"

struct span_edge {
    int64_t time_ms;
    const struct region_span *span;
    bool begins;
};

struct span_edges {
    struct span_edge *items;
    size_t count, capacity;
};

/* The open regions form a list, from the innermost outwards to REGION_UNMARKED. */
struct region_state {
    size_t open_spans, first_segment;
    uint32_t inner, outer;
    int64_t counted_until_ms;
};

/* Ends come first, and then the longest span, which holds the others. */
static int compare_edges(const void *a, const void *b)
{
    const struct span_edge *x = a;
    const struct span_edge *y = b;
    if (x->time_ms != y->time_ms)
        return COMPARE(x->time_ms, y->time_ms);
    if (x->begins != y->begins)
        return COMPARE(x->begins, y->begins);
    if (x->span->to_ms != y->span->to_ms)
        return COMPARE(y->span->to_ms, x->span->to_ms);
    return x->span->from_ms != y->span->from_ms ? COMPARE(x->span->from_ms, y->span->from_ms)
                                                : COMPARE(x->span->region, y->span->region);
}

static void add_edges(struct span_edges *edges, const struct regions *regions, uint32_t node)
{
    size_t count;
    const struct region_span *spans = regions_on_node(regions, node, &count);
    for (size_t i = 0; i < count; i++) {
        if (spans[i].from_ms < spans[i].to_ms)
            *ARRAY_PUSH(edges) = (struct span_edge){spans[i].from_ms, &spans[i], true};
        *ARRAY_PUSH(edges) = (struct span_edge){spans[i].to_ms, &spans[i], false};
    }
}

/* The edge starts the track's next segment. */
static void pass_edge(struct region_track *track, struct region_state *states, uint32_t *innermost,
                      const struct span_edge *edge)
{
    const struct region_span *span = edge->span;
    struct region_state *state = &states[span->region];
    if (edge->begins) {
        if (state->open_spans++ > 0)
            return;
        state->first_segment = track->segments.count;
        state->outer = *innermost;
        *innermost = states[*innermost].inner = span->region;
        return;
    }
    if (span->from_ms >= state->counted_until_ms) {
        track->counts[span->region]++;
        state->counted_until_ms = span->to_ms;
    }
    if (span->from_ms == span->to_ms || --state->open_spans > 0)
        return;
    *ARRAY_PUSH(&track->covers) =
        (struct region_cover){state->first_segment, track->segments.count, span->region};
    if (*innermost == span->region) {
        *innermost = state->outer;
    } else {
        states[state->inner].outer = state->outer;
        states[state->outer].inner = state->inner;
    }
}

void region_track_move(struct region_track *track, const struct regions *regions, size_t node)
{
    size_t own;
    regions_on_node(regions, (uint32_t)node, &own);
    if (track->counts && !track->has_own_spans && own == 0)
        return;
    region_track_destroy(track);
    track->has_own_spans = own > 0;
    track->counts = memory_zeroed(regions->labels.count + 1, sizeof *track->counts);
    struct span_edges edges = {0};
    add_edges(&edges, regions, (uint32_t)node);
    add_edges(&edges, regions, REGION_ALL_NODES);
    memory_sort(edges.items, edges.count, sizeof *edges.items, compare_edges);
    struct region_state *states = memory_zeroed(regions->labels.count + 1, sizeof *states);
    uint32_t innermost = REGION_UNMARKED;
    *ARRAY_PUSH(&track->segments) = (struct region_segment){INT64_MIN, innermost};
    for (size_t i = 0; i < edges.count; i++) {
        pass_edge(track, states, &innermost, &edges.items[i]);
        if (i + 1 == edges.count || edges.items[i + 1].time_ms > edges.items[i].time_ms)
            *ARRAY_PUSH(&track->segments) = (struct region_segment){edges.items[i].time_ms, innermost};
    }
    *ARRAY_PUSH(&track->segments) = (struct region_segment){INT64_MAX, REGION_UNMARKED};
    free(states);
    free(edges.items);
}

void region_track_destroy(struct region_track *track)
{
    free(track->segments.items);
    free(track->covers.items);
    free(track->counts);
    *track = (struct region_track){0};
}

static struct region_piece piece_of(const struct region_track *track, size_t segment, int64_t from_ms,
                                    int64_t to_ms)
{
    const struct region_segment *at = &track->segments.items[segment];
    return (struct region_piece){segment, at->region, from_ms,
                                 from_ms < to_ms ? MIN_OF(to_ms, at[1].from_ms) : from_ms};
}

struct region_piece region_track_first(const struct region_track *track, int64_t from_ms, int64_t to_ms)
{
    size_t low = 0;
    for (size_t high = track->segments.count - 1; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(track->segments.items[middle].from_ms <= from_ms ? &low : &high) = middle;
    }
    return piece_of(track, low, from_ms, to_ms);
}

struct region_piece region_track_next(const struct region_track *track, struct region_piece piece,
                                      int64_t to_ms)
{
    return piece_of(track, piece.segment + 1, piece.to_ms, to_ms);
}

struct main_region region_track_main(const struct region_track *track, int64_t from_ms, int64_t to_ms,
                                     int64_t *zeros)
{
    struct main_region most = {REGION_UNMARKED, 0};
    REGION_TRACK_EACH (piece, track, from_ms, to_ms) {
        zeros[piece.region] += piece.to_ms - piece.from_ms;
        if (zeros[piece.region] > most.ms)
            most = (struct main_region){piece.region, zeros[piece.region]};
    }
    REGION_TRACK_EACH (piece, track, from_ms, to_ms)
        zeros[piece.region] = 0;
    return most;
}

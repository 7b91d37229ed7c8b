#include "replay/output/paraver/paraver_marks.h"

#include "replay/analysis/regions/region_track.h"
#include "replay/output/paraver/paraver_types.h"

/* Where a finding's place begins or ends. */
struct mark_edge {
    const struct paraver_task *task;
    unsigned thread;
    int64_t time_ms;
    bool begins;
    size_t kind;
};

struct kind {
    unsigned number;
    size_t open; /* how many of its places the sweep is in */
};

struct sweep {
    ARRAY(struct mark_edge) edges;
    ARRAY(struct kind) kinds; /* the costliest first */
    struct paraver_marks marks;
};

static size_t kind_of(struct sweep *sweep, const struct finding *finding)
{
    for (size_t i = 0; i < sweep->kinds.count; i++)
        if (sweep->kinds.items[i].number == finding->number)
            return i;
    *ARRAY_PUSH(&sweep->kinds) = (struct kind){.number = finding->number};
    return sweep->kinds.count - 1;
}

static uint64_t hash_lane(const struct lane *lane)
{
    return hash_number(0, (uintptr_t)lane);
}

static bool is_task_of(const void *task, const void *lane)
{
    return ((const struct paraver_task *)task)->lane == lane;
}

static void add_place(struct sweep *sweep, const struct paraver_task *task, const struct finding_place *place,
                      size_t kind)
{
    bool on_gpu = place->gpu >= 0 && (task->gpus >> place->gpu & 1);
    unsigned thread = on_gpu ? (unsigned)place->gpu : 0;
    *ARRAY_PUSH(&sweep->edges) = (struct mark_edge){task, thread, place->from_ms, true, kind};
    *ARRAY_PUSH(&sweep->edges) = (struct mark_edge){task, thread, place->to_ms, false, kind};
}

static void list_edges(struct sweep *sweep, const struct paraver_objects *objects,
                       const struct findings *findings)
{
    struct hash_table tasks = {0};
    for (size_t i = 0; i < objects->task_count; i++)
        hash_table_add(&tasks, hash_lane(objects->tasks[i].lane), &objects->tasks[i]);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        size_t kind = kind_of(sweep, finding);
        for (size_t at = 0; at < finding->places.count; at++) {
            const struct finding_place *place = &finding->places.items[at];
            const struct paraver_task *task =
                hash_table_find(&tasks, hash_lane(place->lane), is_task_of, place->lane);
            if (task)
                add_place(sweep, task, place, kind);
        }
    }
    hash_table_destroy(&tasks, NULL);
}

/* Beginnings come before the ends of their instant, so that a place of no length still leaves its marks. */
static int compare_edges(const void *a, const void *b)
{
    const struct mark_edge *x = a;
    const struct mark_edge *y = b;
    if (x->task != y->task)
        return COMPARE(x->task, y->task);
    if (x->thread != y->thread)
        return COMPARE(x->thread, y->thread);
    if (x->time_ms != y->time_ms)
        return COMPARE(x->time_ms, y->time_ms);
    return x->begins != y->begins ? COMPARE(y->begins, x->begins) : COMPARE(y->kind, x->kind);
}

static int compare_marks(const void *a, const void *b)
{
    const struct paraver_mark *x = a;
    const struct paraver_mark *y = b;
    return x->time_ms != y->time_ms ? COMPARE(x->time_ms, y->time_ms) : COMPARE(x->order, y->order);
}

static void mark(struct sweep *sweep, const struct mark_edge *edge, uint32_t type, uint32_t value)
{
    size_t order = sweep->marks.count;
    *ARRAY_PUSH(&sweep->marks) =
        (struct paraver_mark){edge->time_ms, order, edge->task, edge->thread, type, value};
}

static unsigned costliest_open(const struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->kinds.count; i++)
        if (sweep->kinds.items[i].open > 0)
            return sweep->kinds.items[i].number;
    return 0;
}

static void mark_regions(struct sweep *sweep, const struct paraver_objects *objects,
                         const struct regions *regions)
{
    struct region_track track = {0};
    for (const struct paraver_task *task = objects->tasks; task < objects->tasks + objects->task_count;
         task++) {
        uint32_t shown = REGION_UNMARKED;
        region_track_move(&track, regions, task->lane->node_index);
        REGION_TRACK_EACH (piece, &track, task->from_ms, task->to_ms) {
            if (piece.region != shown)
                mark(sweep, &(struct mark_edge){.task = task, .time_ms = piece.from_ms}, PARAVER_ID_REGION,
                     piece.region);
            shown = piece.region;
        }
        if (shown != REGION_UNMARKED)
            mark(sweep, &(struct mark_edge){.task = task, .time_ms = task->to_ms}, PARAVER_ID_REGION,
                 REGION_UNMARKED);
    }
    region_track_destroy(&track);
}

struct paraver_marks paraver_marks_make(const struct paraver_objects *objects,
                                        const struct findings *findings, const struct regions *regions)
{
    struct sweep sweep = {0};
    list_edges(&sweep, objects, findings);
    memory_sort(sweep.edges.items, sweep.edges.count, sizeof(struct mark_edge), compare_edges);
    unsigned shown = 0;
    for (size_t i = 0; i < sweep.edges.count; i++) {
        const struct mark_edge *edge = &sweep.edges.items[i];
        struct kind *kind = &sweep.kinds.items[edge->kind];
        if (edge->begins ? kind->open++ == 0 : --kind->open == 0)
            mark(&sweep, edge, PARAVER_ID_FINDING + kind->number, edge->begins ? kind->number : 0);
        unsigned costliest = costliest_open(&sweep);
        if (costliest != shown)
            mark(&sweep, edge, PARAVER_ID_FINDING, costliest);
        shown = costliest;
    }
    if (regions)
        mark_regions(&sweep, objects, regions);
    free(sweep.edges.items);
    free(sweep.kinds.items);
    memory_sort(sweep.marks.items, sweep.marks.count, sizeof(struct paraver_mark), compare_marks);
    return sweep.marks;
}

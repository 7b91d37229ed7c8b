#include "tests/fuzz/fuzz.h"

#include "replay/model/cursor.h"
#include "replay/model/event_cursor.h"
#include "replay/model/view.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const char *fuzz_file(const uint8_t *data, size_t size)
{
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0)
        descriptor = memfd_create("input", 0);
    /* Dated long ago, so that nobody waits to see whether it is still being written. */
    if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size, 0) != (ssize_t)size ||
        futimens(descriptor, (struct timespec[]){{1, 0}, {1, 0}}) != 0)
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return path;
}

struct dataset *fuzz_dataset(void)
{
    static const struct selection everything;
    return dataset_create(&everything, (struct interval_rule){3, 90000}, NULL);
}

static void replay_lane(const struct lane *lane)
{
    uint16_t slots[SLOT_COUNT];
    struct cursor *cursor = cursor_open(lane, slots, slotset_list(&lane->loops.present, slots), CURSOR_REAL);
    int64_t reached_ms = lane->from_ms;
    for (const struct sample *sample; (sample = cursor_next(cursor)); reached_ms = sample->end_ms)
        if (sample->begin_ms < reached_ms || sample->end_ms < sample->begin_ms ||
            sample->end_ms > lane->to_ms)
            abort();
    cursor_close(cursor);
    struct event_cursor events;
    event_cursor_open(&events, lane, lane->from_ms, lane->to_ms);
    reached_ms = lane->from_ms;
    for (const struct event *event; (event = event_cursor_next(&events)); reached_ms = event->at_ms)
        if (event->at_ms < reached_ms || event->at_ms > lane->to_ms)
            abort();
    event_cursor_close(&events);
}

void fuzz_replay(struct dataset *dataset)
{
    struct view view;
    struct error error;
    if (view_open(&view, dataset, dataset->selection, &error)) {
        for (size_t i = 0; i < view.lane_count; i++)
            replay_lane(view.lanes[i]);
        view_close(&view);
    }
    dataset_destroy(dataset);
}

#include "replay/output/report/frame/channels.h"

#include <math.h>

bool frame_wants_lane(const struct frame_request *request, const struct lane *lane)
{
    return (!request->step || lane->key.step == request->step->id) &&
           (!request->only_node || lane->node_index == request->node) &&
           MAX_OF(request->from_ms, lane->from_ms) < MIN_OF(request->to_ms, lane->to_ms);
}

double frame_estimate_samples(const struct frame_request *request)
{
    const struct group *group = &request->tracks->job->group;
    double samples = 0;
    for (size_t i = 0; i < group->lane_count; i++) {
        const struct lane *lane = group->lanes[i];
        int64_t shared_ms = MIN_OF(request->to_ms, lane->to_ms) - MAX_OF(request->from_ms, lane->from_ms);
        if (frame_wants_lane(request, lane))
            samples +=
                ceil((double)lane->loops.count * (double)shared_ms / (double)(lane->end_ms - lane->start_ms));
    }
    return samples;
}

struct grid_window frame_window(const struct frame_request *request, size_t columns)
{
    return (struct grid_window){request->from_ms, request->to_ms, MAX_OF(columns, (size_t)1)};
}

/* Tracks and rows come from all lanes, so that their numbers and bands mean the same in all frames. */
void frame_channels_open(struct frame_channels *channels, const struct frame_request *request)
{
    const struct group *group = &request->tracks->job->group;
    *channels = (struct frame_channels){.request = *request, .tracks = *request->tracks};
    channels->tracks.places = memory_zeroed(group->lane_count, sizeof *channels->tracks.places);
    for (size_t i = 0; i < group->lane_count; i++)
        if (frame_wants_lane(request, group->lanes[i]))
            channels->tracks.places[i] = request->tracks->places[i];
    for (size_t i = 0; i < request->measure_count; i++) {
        for (size_t device = 0; device < request->measures[i].count; device++) {
            struct measure channel = request->measures[i];
            channel.slots[0] = channel.slots[device];
            channel.devices[0] = channel.devices[device];
            channel.count = 1;
            struct grid grid;
            grid_open(&grid, &channels->tracks, &channel, 1);
            channels->row_count += grid.row_count;
            if (grid.row_count > 0)
                *ARRAY_PUSH(&channels->grids) = grid;
            else
                grid_close(&grid);
        }
    }
}

void frame_channels_close(struct frame_channels *channels)
{
    for (size_t i = 0; i < channels->grids.count; i++)
        grid_close(&channels->grids.items[i]);
    free(channels->grids.items);
    free(channels->tracks.places);
}

void frame_describe_layer(struct json *json, const char *use, size_t columns, size_t merged, int digits)
{
    json_open_object(json, NULL);
    json_text(json, "use", use);
    json_integer(json, "columns", (int64_t)((columns + merged - 1) / merged));
    json_integer(json, "digits", digits);
    if (columns % merged != 0)
        json_number(json, "widths", (double)columns / (double)merged);
    json_close(json);
}

#include "replay/output/picture/caption.h"

#include "replay/model/cursor.h"
#include "replay/output/axis.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

char *caption_job(const struct job *job)
{
    const struct group *group = &job->group;
    struct buffer text = {0};
    if (*group->name)
        buffer_format(&text, "%s · ", group->name);
    buffer_format(&text, "%zu node%s · ", group->node_count, text_plural(group->node_count));
    if (job->step_count > 1)
        buffer_format(&text, "%zu steps · ", job->step_count);
    if (*group->policy)
        buffer_format(&text, "policy %s · ", group->policy);
    if (job_has_dates(job))
        buffer_format(&text, "started %s · ", quantity_date(job->zero_ms).text);
    buffer_put(&text, quantity_duration(group->to_ms - group->from_ms).text);
    if (group->from_ms > job->zero_ms)
        buffer_format(&text, " shown, from %s on", quantity_duration(group->from_ms - job->zero_ms).text);
    return buffer_take(&text);
}

char *caption_energy(const struct facts *facts)
{
    double energy_j = facts_number(facts, KEY_ENERGY_J);
    if (!(energy_j > 0))
        return NULL;
    return text_format("Energy %s (%s) · total power: mean %s, peak %s", quantity_si(energy_j, "J").text,
                       facts_text(facts, KEY_ENERGY_QUALITY),
                       quantity_si(facts_number(facts, KEY_POWER_MEAN_W), "W").text,
                       quantity_si(facts_number(facts, KEY_POWER_PEAK_W), "W").text);
}

char *caption_statistics(const struct grid *grid)
{
    const float *value = grid->total.value;
    const char *unit = grid->measure.unit;
    if (isnan(value[AGGREGATE_MEAN]))
        return text_copy("no data");
    return text_format("min %s · mean %s · max %s", axis_quantity(value[AGGREGATE_MIN], unit).text,
                       axis_quantity(value[AGGREGATE_MEAN], unit).text,
                       axis_quantity(value[AGGREGATE_MAX], unit).text);
}

PRINTF_LIKE(3, 4) static void note(struct texts *notes, const char *prefix, const char *format, ...)
{
    struct buffer text = {0};
    buffer_put(&text, prefix);
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    texts_add_once(notes, text.data);
    free(text.data);
}

/* The longest of the first samples with a value: the others were cut at the ends of steps, or mark holes. */
static int64_t whole_node_period_ms(const struct group *group)
{
    enum { ENOUGH_SAMPLES = 1000 };
    static const uint16_t slots[] = {SLOT_DC_POWER, SLOT_AVG_CPUFREQ};
    int64_t longest_ms = 0;
    size_t samples = 0;
    for (size_t i = 0; i < group->lane_count && samples < ENOUGH_SAMPLES; i++) {
        if (!lane_is_whole_node(group->lanes[i]))
            continue;
        struct cursor *cursor = cursor_open(group->lanes[i], slots, COUNT_OF(slots), CURSOR_REAL);
        for (const struct sample *sample; samples < ENOUGH_SAMPLES && (sample = cursor_next(cursor));
             samples++)
            if (sample->present[0] || sample->present[1])
                longest_ms = MAX_OF(longest_ms, sample->length_ms - sample->bridged_ms);
        cursor_close(cursor);
    }
    return longest_ms;
}

void caption_note_job(struct texts *notes, const char *prefix, const struct grid_tracks *tracks)
{
    static const struct {
        bool (*applies)(const struct lane *lane);
        bool every;
        const char *before, *after;
    } kinds[] = {
        {lane_lacks_loops, true, "No loop records came from", ""},
        {lane_end_is_missing, false, "No end was reported by", ": still running, or killed"},
        {lane_end_is_unknown, false, "No application record of", " was given, so the job's end is not known"},
    };
    const struct group *group = &tracks->job->group;
    if (job_is_partial(tracks->job))
        note(notes, prefix, "A selection, not the whole job: only %s.", tracks->job->selection);
    if (group->whole_node)
        note(notes, prefix,
             "Whole-node data from EAR's daemon, one sample every %s: it includes all that ran on a node.",
             quantity_duration(whole_node_period_ms(group)).text);
    if (tracks->count > group->node_count)
        note(notes, prefix,
             "Applications that ran on a node at once have a row each, with their modelled share of its "
             "power. A GPU's own values are in the row of each that saw it.");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        char *nodes = job_list_nodes(tracks->job, kinds[i].applies, kinds[i].every);
        if (nodes)
            note(notes, prefix, "%s %s%s.", kinds[i].before, nodes, kinds[i].after);
        free(nodes);
    }
}

static void note_hidden(struct texts *notes, const char *prefix, const struct grid *grid)
{
    const char *device = measure_device_name(&grid->measure);
    if (!device)
        return;
    struct buffer list = {0};
    for (unsigned rest = grid->hidden; rest; rest &= rest - 1)
        buffer_format(&list, "%s%d",
                      rest == grid->hidden ? ""
                      : rest & (rest - 1)  ? ", "
                                           : " and ",
                      __builtin_ctz(rest));
    bool several = grid->hidden & (grid->hidden - 1);
    if (grid->hidden)
        note(notes, prefix, "%s: %s%s %s %s zero throughout and not shown.", grid->measure.label, device,
             several ? "s" : "", list.data, several ? "are" : "is");
    free(list.data);

    size_t shown = 0;
    for (size_t row = 0; row < grid->row_count; row++)
        shown += row == 0 || grid->rows[row].track != grid->rows[row - 1].track;
    if (shown > 0 && shown < grid->tracks->count)
        note(notes, prefix, "Nodes and applications without %s values have no %s rows.", device, device);
}

static void note_impossible(struct texts *notes, const char *prefix, const struct grid *grid)
{
    const struct grid_omission *omission = &grid->impossible;
    if (omission->count == 0)
        return;
    char *row = grid_row_label(grid, omission->row);
    note(notes, prefix, "%s: %" PRIu64 " impossible value%s left out%s %s, on %s at %s.", grid->measure.label,
         omission->count, omission->count > 1 ? "s are" : " is", omission->count > 1 ? ". The first is" : ":",
         axis_quantity(omission->value, grid->measure.unit).text, row,
         quantity_duration(omission->time_ms - grid->tracks->job->zero_ms).text);
    free(row);
}

/* Names the extreme of one sign if it is an outlier, and where it first occurs. */
static void note_outliers(struct texts *notes, const char *prefix, const struct grid *grid,
                          enum aggregate side)
{
    float extreme = grid->total.value[side];
    if (!((side == AGGREGATE_MAX ? extreme : -extreme) > grid->outlier_limit))
        return;
    size_t at = 0;
    while (grid->cells[at].value[side] != extreme)
        at++;
    const struct grid_window *window = &grid->window;
    double share = (double)(at % window->columns + 1) / (double)window->columns;
    int64_t time_ms = window->from_ms + llround(share * (double)(window->to_ms - window->from_ms));
    char *row = grid_row_label(grid, grid_band_start(grid, at / window->columns));
    note(notes, prefix, "%s: values far beyond the rest are off the scale. The %s is %s, %s %s at about %s.",
         grid->measure.label, side == AGGREGATE_MAX ? "highest" : "lowest",
         axis_quantity(extreme, grid->measure.unit).text, grid->band_count < grid->row_count ? "near" : "on",
         row, quantity_duration(time_ms - grid->tracks->job->zero_ms).text);
    free(row);
}

void caption_note_values(struct texts *notes, const char *prefix, const struct grid *grid,
                         const struct scale *scale)
{
    const struct measure *measure = &grid->measure;
    float min = grid->total.value[AGGREGATE_MIN];
    float max = grid->total.value[AGGREGATE_MAX];
    note_hidden(notes, prefix, grid);
    note_impossible(notes, prefix, grid);
    if (isnan(max))
        note(notes, prefix, "%s: there are no values in this time.", measure->label);
    else if (min == max)
        note(notes, prefix, "%s is %s throughout.", measure->label,
             max == 0 ? "zero" : axis_quantity(max, measure->unit).text);
    if (scale->manual && (min < (float)scale->min || max > (float)scale->max))
        note(notes, prefix, "%s: the values, %s to %s, leave the configured range of %s to %s.",
             measure->label, axis_quantity(min, measure->unit).text, axis_quantity(max, measure->unit).text,
             axis_quantity(scale->min, measure->unit).text, axis_quantity(scale->max, measure->unit).text);
    note_outliers(notes, prefix, grid, AGGREGATE_MAX);
    note_outliers(notes, prefix, grid, AGGREGATE_MIN);
}

void caption_note_reduction(struct texts *notes, const char *prefix, const struct grid *grids, size_t count,
                            enum aggregate aggregate)
{
    size_t most_rows = 1;
    bool crowded = aggregate != AGGREGATE_MEAN;
    for (const struct grid *grid = grids; grid < grids + count; grid++) {
        if (grid->band_count > 0)
            most_rows = MAX_OF(most_rows, (grid->row_count + grid->band_count - 1) / grid->band_count);
        crowded |= grid->sample_count > grid->row_count * grid->window.columns;
    }
    struct phrase span =
        quantity_duration((grids->window.to_ms - grids->window.from_ms) / (int64_t)grids->window.columns);
    if (most_rows > 1)
        note(notes, prefix, "A pixel shows the %s over about %s and up to %zu rows.",
             aggregate_names[aggregate], span.text, most_rows);
    else if (crowded)
        note(notes, prefix, "A pixel shows the %s over about %s.", aggregate_names[aggregate], span.text);
}

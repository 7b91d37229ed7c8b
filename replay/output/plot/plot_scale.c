#include "replay/output/plot/plot_scale.h"

#include "replay/output/axis.h"

#include <math.h>
#include <string.h>

/* An axis spans at least this share of its values, so that noise does not look like a trend. */
static const double NARROWEST = 0.02;

static void extend(struct plot_scale *scale, double value)
{
    if (!isfinite(value))
        return;
    scale->min = fmin(scale->min, value);
    scale->max = fmax(scale->max, value);
}

static void cover_points(struct plot_scale *scale, const struct plot *plot, bool is_x)
{
    for (const struct plot_series *series = plot->series.items;
         series < plot->series.items + plot->series.count; series++) {
        for (size_t i = 0;
             i < series->points.count && series->line != LINE_LIMIT && series->line != LINE_TINT; i++) {
            const struct plot_point *point = &series->points.items[i];
            extend(scale, is_x ? point->x - point->left : point->y - point->below);
            extend(scale, is_x ? point->x + point->right : point->y + point->above);
        }
    }
    if (isnan(scale->min))
        scale->min = scale->max = 0;
}

static void add_margins(struct plot_scale *scale, const struct plot *plot, bool is_x)
{
    const struct plot_axis *axis = is_x ? &plot->x : &plot->y;
    double span = scale->max - scale->min;
    bool not_negative = scale->min >= 0;
    double least = axis->ticks.count > 0 ? 0 : NARROWEST * fabs(scale->max);
    double margin = fmax((plot->has_labels && !is_x ? 0.2 : 0.08) * span, (least - span) / 2);
    /* Names down the y axis are one apart. */
    margin = axis->ticks.count > 0 && !is_x ? 0.6 : margin > 0 ? margin : 1;
    scale->max += margin;
    scale->min = not_negative && axis->ticks.count == 0 ? fmax(scale->min - margin, 0) : scale->min - margin;
}

static struct axis_unit choose_unit(double size, const char *unit)
{
    if (strcmp(unit, "s") != 0)
        return axis_choose_unit(size, unit);
    return size < 10000 ? (struct axis_unit){1, {"s"}} : (struct axis_unit){3600, {"h"}};
}

void plot_scale_fit(struct plot_scale *scale, const struct plot *plot, bool is_x, size_t most_ticks)
{
    const struct plot_axis *axis = is_x ? &plot->x : &plot->y;
    bool is_time = strcmp(axis->unit, "ms") == 0;
    *scale = (struct plot_scale){.min = NAN, .max = NAN};
    cover_points(scale, plot, is_x);
    if (axis->from_zero)
        extend(scale, 0);
    if (!is_time || scale->max == scale->min)
        add_margins(scale, plot, is_x);
    for (size_t i = 0; i < axis->ticks.count; i++)
        *ARRAY_PUSH(&scale->ticks) =
            (struct plot_tick){axis->ticks.items[i].value, text_copy(axis->ticks.items[i].name)};
    if (axis->ticks.count > 0) {
        scale->title = quantity_heading(axis->label, axis->unit);
        return;
    }
    struct axis_unit unit = choose_unit(fmax(fabs(scale->min), fabs(scale->max)), axis->unit);
    struct axis round = axis_of_values(scale->min / unit.factor, scale->max / unit.factor, most_ticks, unit);
    round.step *= unit.factor;
    if (is_time)
        round = axis_of_time((int64_t)scale->min, (int64_t)scale->max, most_ticks);
    for (size_t i = 0; i < round.count; i++)
        *ARRAY_PUSH(&scale->ticks) =
            (struct plot_tick){axis_value(&round, i), text_copy(axis_label(&round, i).text)};
    scale->title = quantity_heading(axis->label, round.unit.name.text);
}

void plot_scale_destroy(struct plot_scale *scale)
{
    for (size_t i = 0; i < scale->ticks.count; i++)
        free(scale->ticks.items[i].name);
    free(scale->ticks.items);
    free(scale->title);
}

#include "replay/output/compare/settings_table.h"

#include "replay/output/axis.h"

#include <math.h>

enum { MOST_RUNS_NAMED = 3 };

/* A column's unit and decimals, which give its smallest mean three digits or four. */
struct number_format {
    struct axis_unit unit;
    int decimals;
};

static struct number_format choose_format(const struct run_comparison *comparison, enum run_figure kind)
{
    static const char *const units[RUN_FIGURES] = {"s", "W", "J", "J s"};
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    double least = INFINITY;
    for (size_t i = 0; i < comparison->settings.count; i++)
        least = fmin(least, comparison->settings.items[i].figures[kind].mean);
    struct number_format format = {.unit.factor = 1};
    size_t prefix = 0;
    for (; kind != RUN_TIME && least / format.unit.factor >= 1e4 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        format.unit.factor *= 1000;
    snprintf(format.unit.name.text, sizeof format.unit.name.text, "%s%s", prefixes[prefix], units[kind]);
    least /= format.unit.factor;
    format.decimals = least >= 1000 ? 0 : least >= 100 || kind == RUN_TIME ? 1 : 2;
    return format;
}

static void add_figures(struct cell_table *table, const struct run_comparison *comparison,
                        enum run_figure kind, struct table_style style)
{
    const char *labels[RUN_FIGURES] = {"Time", "Power", "Energy", style.ascii_only ? "E x t" : "E × t"};
    struct number_format format = choose_format(comparison, kind);
    struct texts *cells = cell_table_add_column(table, labels[kind], format.unit.name.text, true);
    for (size_t i = 0; i < comparison->settings.count; i++) {
        const struct repeats *setting = &comparison->settings.items[i];
        const struct spread *spread = &setting->figures[kind];
        bool is_bound = kind >= RUN_ENERGY && setting->weakest->quality == QUALITY_LOWER_BOUND;
        struct buffer cell = {0};
        buffer_format(&cell, "%s%.*f", is_bound ? ">" : "", format.decimals,
                      spread->mean / format.unit.factor);
        if (setting->count > 1 && (kind == RUN_TIME || kind == RUN_ENERGY))
            buffer_format(&cell, " %s %.*f", style.ascii_only ? "+/-" : "±", format.decimals,
                          spread->deviation / format.unit.factor);
        *ARRAY_PUSH(cells) = buffer_take(&cell);
    }
}

static void add_excess(struct cell_table *table, const struct run_comparison *comparison,
                       enum run_figure kind)
{
    const struct repeats *base = kind == RUN_TIME ? comparison->fastest : comparison->best[GOAL_ENERGY];
    if (!base || comparison->settings.count == 1)
        return;
    struct texts *cells =
        cell_table_add_column(table, kind == RUN_TIME ? "vs fastest" : "vs least", "", true);
    for (size_t i = 0; i < comparison->settings.count; i++) {
        const struct repeats *setting = &comparison->settings.items[i];
        double excess = repeats_excess(setting, base, kind);
        bool is_bound = kind == RUN_ENERGY && setting->weakest->quality == QUALITY_LOWER_BOUND && excess > 0;
        if (setting == base)
            texts_add(cells, kind == RUN_TIME ? "fastest" : "least");
        else if (kind == RUN_TIME || setting->ranked || is_bound)
            *ARRAY_PUSH(cells) = text_format("%s%+.1f%%", is_bound ? ">" : "", 100 * excess);
        else
            texts_add(cells, "-");
    }
}

static char *name_runs(const struct repeats *setting)
{
    struct buffer text = {0};
    size_t named = setting->count > MOST_RUNS_NAMED ? 1 : setting->count;
    for (size_t i = 0; i < named; i++)
        buffer_format(&text, "%s%s", i > 0 ? " " : "", compared_run_name(setting->runs[i]).text);
    if (named < setting->count)
        buffer_format(&text, " and %zu more", setting->count - named);
    return buffer_take(&text);
}

struct cell_table settings_table_make(const struct run_comparison *comparison, struct table_style style)
{
    const struct repeats *first = comparison->settings.items;
    const struct repeats *end = first + comparison->settings.count;
    struct cell_table table = {0};
    bool needs_quality = !style.for_paper;
    bool needs_runs = !style.for_paper;
    struct texts *cells = cell_table_add_column(&table, "Setting", "", false);
    for (const struct repeats *setting = first; setting < end; setting++) {
        texts_add(cells, setting->label);
        /* The figures themselves show a lower bound. */
        needs_quality |=
            setting->weakest->quality != QUALITY_MEASURED && setting->weakest->quality != QUALITY_LOWER_BOUND;
        needs_runs |= setting->count > 1;
    }
    for (enum run_figure kind = 0; kind < RUN_FIGURES; kind++) {
        add_figures(&table, comparison, kind, style);
        if (!style.for_paper && (kind == RUN_TIME || kind == RUN_ENERGY))
            add_excess(&table, comparison, kind);
    }
    if (needs_quality) {
        cells = cell_table_add_column(&table, "Quality", "", false);
        for (const struct repeats *setting = first; setting < end; setting++)
            texts_add(cells, energy_quality_name(setting->weakest->quality));
    }
    if (!needs_runs)
        return table;
    cells = cell_table_add_column(&table, "Runs", "", style.for_paper);
    for (const struct repeats *setting = first; setting < end; setting++)
        *ARRAY_PUSH(cells) = style.for_paper ? text_format("%zu", setting->count) : name_runs(setting);
    return table;
}

void settings_table_write_text(const struct run_comparison *comparison, const struct advice *advice,
                               FILE *stream)
{
    struct text_lines lines = text_lines_for(stream);
    struct cell_table table =
        settings_table_make(comparison, (struct table_style){.ascii_only = !lines.unicode});
    text_lines_say(&lines, NULL, TONE_STRONG, "%s", advice->scope);
    fputc('\n', stream);
    cell_table_write_text(&table, &lines);
    cell_table_destroy(&table);
    for (enum goal goal = 0; goal < GOAL_COUNT && comparison->settings.count > 1; goal++) {
        const struct repeats *best = comparison->best[goal];
        fputc('\n', stream);
        text_lines_say(&lines, NULL, TONE_STRONG, "%s: %s", advice->goals[goal].title,
                       best ? best->label : "none");
        if (goal == 0 || best != comparison->best[goal - 1] ||
            strcmp(advice->goals[goal].reason, advice->goals[goal - 1].reason) != 0)
            text_lines_say(&lines, "", TONE_PLAIN, "%s", advice->goals[goal].reason);
        if (!best)
            continue;
        /* Never wrapped, so that it can be copied. */
        text_lines_put(&lines, TONE_PLAIN, TEXT_LINES_MARGIN, "");
        text_lines_put(&lines, TONE_GOOD, 0, "srun ");
        text_lines_put(&lines, TONE_GOOD, 0, best->srun_options);
        fputc('\n', stream);
    }
    fputc('\n', stream);
    for (size_t i = 0; i < advice->doubts.count; i++)
        text_lines_say(&lines, "Caution", TONE_BAD, "%s", advice->doubts.items[i]);
    for (size_t i = 0; i < advice->notes.count; i++)
        text_lines_say(&lines, "Note", TONE_PLAIN, "%s", advice->notes.items[i]);
}

/* Passes each sentence of the advice to `put`, with srun's options if it has any. */
static void put_advice(const struct run_comparison *comparison, const struct advice *advice, FILE *stream,
                       void (*put)(FILE *stream, const char *text, const char *options))
{
    for (enum goal goal = 0; goal < GOAL_COUNT && comparison->settings.count > 1; goal++) {
        const struct repeats *best = comparison->best[goal];
        char *text = text_format("%s: %s. %s", advice->goals[goal].title, best ? best->label : "none",
                                 advice->goals[goal].reason);
        char *options = best ? text_printable(best->srun_options, false) : NULL;
        put(stream, text, options);
        free(options);
        free(text);
    }
    for (size_t i = 0; i < advice->doubts.count; i++)
        put(stream, advice->doubts.items[i], NULL);
    for (size_t i = 0; i < advice->notes.count; i++)
        put(stream, advice->notes.items[i], NULL);
}

static void put_markdown_item(FILE *stream, const char *text, const char *options)
{
    fputs("- ", stream);
    markdown_put_text(stream, text);
    if (options && !strpbrk(options, "`<")) {
        fprintf(stream, " `srun %s`", options);
    } else if (options) {
        fputs(" srun ", stream);
        markdown_put_text(stream, options);
    }
    fputc('\n', stream);
}

void settings_table_write_markdown(const struct run_comparison *comparison, const struct advice *advice,
                                   FILE *stream)
{
    struct cell_table table = settings_table_make(comparison, (struct table_style){0});
    markdown_put_text(stream, advice->scope);
    fputs(".\n\n", stream);
    cell_table_write_markdown(&table, stream);
    cell_table_destroy(&table);
    fputc('\n', stream);
    put_advice(comparison, advice, stream, put_markdown_item);
}

/* Escaped all the same, since authors move such sentences into their text. */
static void put_latex_comment(FILE *stream, const char *text, const char *options)
{
    (void)options;
    fputs("% ", stream);
    latex_put_text(stream, text);
    fputc('\n', stream);
}

void settings_table_write_latex(const struct run_comparison *comparison, const struct advice *advice,
                                FILE *stream)
{
    struct cell_table table = settings_table_make(comparison, (struct table_style){.for_paper = true});
    put_latex_comment(stream, advice->scope, NULL);
    put_advice(comparison, advice, stream, put_latex_comment);
    cell_table_write_latex(&table, stream);
    cell_table_destroy(&table);
}

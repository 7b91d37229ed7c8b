#include "replay/output/compare/settings_page.h"

#include "replay/output/compare/settings_table.h"
#include "replay/output/page.h"

static bool write_picture(struct json *json, const char *name, struct plot_figure *figure, unsigned width,
                          struct error *error)
{
    char *svg = NULL;
    size_t size = 0;
    FILE *stream = memory_checked(open_memstream(&svg, &size));
    bool done = plot_figure_write(figure, CANVAS_SVG, width, stream, error);
    if (fclose(stream) != 0)
        memory_exhausted();
    json_open_object(json, name);
    json_text(json, "svg", svg);
    json_open_array(json, "spots");
    for (const struct plot_spot *spot = figure->spots.items; spot < figure->spots.items + figure->spots.count;
         spot++) {
        json_open_object(json, NULL);
        json_rounded(json, "x", spot->x, 4);
        json_rounded(json, "y", spot->y, 4);
        json_integer(json, "setting", (int64_t)spot->item - 1);
        json_close(json);
    }
    json_close(json);
    json_close(json);
    free(svg);
    return done;
}

static void write_table(struct json *json, const struct run_comparison *comparison)
{
    struct cell_table table = settings_table_make(comparison, (struct table_style){0});
    json_open_array(json, "columns");
    for (size_t i = 0; i < table.columns.count; i++) {
        json_open_object(json, NULL);
        json_flag(json, "isNumber", table.columns.items[i].is_number);
        json_texts(json, "cells", &table.columns.items[i].cells);
        json_close(json);
    }
    json_close(json);
    cell_table_destroy(&table);
}

static void write_advice(struct json *json, const struct run_comparison *comparison,
                         const struct advice *advice)
{
    json_text(json, "scope", advice->scope);
    json_open_array(json, "goals");
    for (enum goal goal = 0; goal < GOAL_COUNT && comparison->settings.count > 1; goal++) {
        const struct repeats *best = comparison->best[goal];
        json_open_object(json, NULL);
        json_text(json, "title", advice->goals[goal].title);
        json_text(json, "reason", advice->goals[goal].reason);
        json_text(json, "label", best ? best->label : NULL);
        json_text(json, "options", best ? best->srun_options : NULL);
        json_close(json);
    }
    json_close(json);
    json_texts(json, "cautions", &advice->doubts);
    json_texts(json, "notes", &advice->notes);
}

bool settings_page_write(const struct run_comparison *comparison, const struct advice *advice,
                         struct plot_figure *figure, const char *title, FILE *stream, struct error *error)
{
    enum { WIDE = 2000, NARROW = 680 };
    struct buffer data = {0};
    struct buffer html = {0};
    struct json json = {.text = &data};
    json_open_object(&json, NULL);
    json_text(&json, "title", title);
    write_advice(&json, comparison, advice);
    write_table(&json, comparison);
    bool done = write_picture(&json, "wide", figure, WIDE, error) &&
                write_picture(&json, "narrow", figure, NARROW, error);
    json_close(&json);
    struct page page = {"compare", *title ? title : advice->scope, PAGE_NO_LIBRARY, data.data, false};
    done = done && page_compose(&page, &html, error);
    if (done)
        fwrite(html.data, 1, html.size, stream);
    free(html.data);
    free(data.data);
    return done;
}

#include "replay/output/terminal/totals_text.h"

#include "replay/output/terminal/fact_phrase.h"

/* The bytes of a row's label, and of any other text, beyond which it is cut short. */
enum { LONGEST_LABEL = 48, LONGEST_TEXT = 24 };

static const struct totals_column grouping_columns[] = {
    {.heading = NULL},
    {"APP IDS", .key = KEY_APP_IDS},
    {"USER", KEY_USER, .of_jobs = true},
    {"NAME", KEY_JOB_NAME, .of_jobs = true},
    {"JOBS", .key = KEY_JOBS},
    {"DURATION", .key = KEY_DURATION_S},
    {"NODE-H", .key = KEY_NODE_HOURS},
    {"ENERGY", .key = KEY_ENERGY_J},
    {"", KEY_ENERGY_J, .unit = "Wh"},
    {"MEAN", .key = KEY_POWER_MEAN_W},
    {"PEAK", .key = KEY_POWER_PEAK_W},
    {"CO2", .key = KEY_CO2_G},
    {"COST", .key = KEY_COST},
    {"QUALITY", .key = KEY_ENERGY_QUALITY},
};

_Static_assert(COUNT_OF(grouping_columns) <= TOTALS_TEXT_MOST_COLUMNS, "the columns fit");

static bool is_text(const struct totals_column *column)
{
    return column->key == KEY_NONE || key_table[column->key].type == FACT_TEXT;
}

static void add_cell(struct totals_text *table, const char *text, size_t longest)
{
    size_t bytes = strlen(text);
    bool is_cut = bytes > longest;
    if (is_cut)
        for (bytes = longest - strlen("..."); bytes > 0 && ((unsigned char)text[bytes] & 0xc0) == 0x80;)
            bytes--;
    buffer_append(&table->cells, text, bytes);
    buffer_put(&table->cells, is_cut ? "..." : "");
    buffer_append(&table->cells, "", 1);
}

void totals_text_add(void *context, const char *label, struct facts *row)
{
    struct totals_text *table = context;
    if (table->grouping) {
        table->columns = grouping_columns;
        table->column_count = COUNT_OF(grouping_columns);
    }
    bool rows_are_jobs = table->grouping && table->grouping->reach == ROWS_OF_JOB;
    add_cell(table, *label ? label : "(unknown)", LONGEST_LABEL);
    for (const struct totals_column *column = table->columns + 1;
         column < table->columns + table->column_count; column++) {
        const struct fact *fact = facts_find(row, column->key);
        if (!fact || (column->key == KEY_JOBS && rows_are_jobs) || (column->of_jobs && !rows_are_jobs))
            add_cell(table, "", LONGEST_TEXT);
        else if (fact->text)
            add_cell(table, fact->text, LONGEST_TEXT);
        else if (column->unit)
            add_cell(table, figure_phrase(fact->number / 3600, column->unit).text, LONGEST_TEXT);
        else
            add_cell(table, fact_phrase(row, column->key).text, LONGEST_TEXT);
    }
    table->rows++;
}

void totals_text_add_total(struct totals_text *table, struct facts *total)
{
    totals_text_add(table, "Total", total);
    table->has_total = true;
}

static void put_row(const struct totals_text *table, const struct text_lines *lines, enum tone tone,
                    const char *const *cells, const size_t *widths)
{
    size_t end = table->column_count;
    while (end > 1 && (widths[end - 1] == 0 || !*cells[end - 1]))
        end--;
    for (size_t i = 0; i < end; i++) {
        if (widths[i] == 0)
            continue;
        size_t blanks = is_text(&table->columns[i]) ? 0 : widths[i] - strlen(cells[i]);
        fprintf(lines->stream, "%*s", (int)blanks + (i > 0 ? 2 : 0), "");
        text_lines_put(lines, tone, i + 1 < end ? widths[i] - blanks : 0, cells[i]);
    }
    fputc('\n', lines->stream);
}

void totals_text_put(const struct totals_text *table, const struct text_lines *lines)
{
    const char *cells[TOTALS_TEXT_MOST_COLUMNS];
    size_t widths[TOTALS_TEXT_MOST_COLUMNS] = {0};
    const char *cell = table->cells.data;
    for (size_t i = 0; i < table->rows * table->column_count; i++, cell += strlen(cell) + 1)
        widths[i % table->column_count] = MAX_OF(widths[i % table->column_count], strlen(cell));
    for (size_t i = 0; i < table->column_count; i++) {
        cells[i] = i == 0 && table->grouping ? table->grouping->heading : table->columns[i].heading;
        widths[i] = widths[i] > 0 ? MAX_OF(widths[i], strlen(cells[i])) : 0;
    }
    put_row(table, lines, TONE_STRONG, cells, widths);
    cell = table->cells.data;
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t i = 0; i < table->column_count; i++, cell += strlen(cell) + 1)
            cells[i] = cell;
        put_row(table, lines, row + 1 == table->rows && table->has_total ? TONE_STRONG : TONE_PLAIN, cells,
                widths);
    }
}

void totals_text_destroy(struct totals_text *table)
{
    free(table->cells.data);
}

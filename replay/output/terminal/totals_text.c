#include "replay/output/terminal/totals_text.h"

#include "replay/output/terminal/fact_phrase.h"

/* The bytes of a row's label, and of any other text, beyond which it is cut short. */
enum { LONGEST_LABEL = 48, LONGEST_TEXT = 24 };

/* The first has the rows' labels. */
static const struct totals_column {
    const char *heading;
    enum key key;
    const char *unit; /* where it is not the key's */
    bool of_jobs;     /* only where the rows are jobs */
} columns[] = {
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

static bool is_text(const struct totals_column *column)
{
    return column == columns || key_table[column->key].type == FACT_TEXT;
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
    bool rows_are_jobs = table->grouping->reach == ROWS_OF_JOB;
    add_cell(table, *label ? label : "(unknown)", LONGEST_LABEL);
    for (const struct totals_column *column = columns + 1; column < columns + COUNT_OF(columns); column++) {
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
}

static void put_row(const struct text_lines *lines, enum tone tone, const char *const *cells,
                    const size_t *widths)
{
    size_t end = COUNT_OF(columns);
    while (end > 1 && (widths[end - 1] == 0 || !*cells[end - 1]))
        end--;
    for (size_t i = 0; i < end; i++) {
        if (widths[i] == 0)
            continue;
        size_t blanks = is_text(&columns[i]) ? 0 : widths[i] - strlen(cells[i]);
        fprintf(lines->stream, "%*s", (int)blanks + (i > 0 ? 2 : 0), "");
        text_lines_put(lines, tone, i + 1 < end ? widths[i] - blanks : 0, cells[i]);
    }
    fputc('\n', lines->stream);
}

void totals_text_put(const struct totals_text *table, const struct text_lines *lines)
{
    const char *cells[COUNT_OF(columns)];
    size_t widths[COUNT_OF(columns)] = {0};
    const char *cell = table->cells.data;
    for (size_t i = 0; i < table->rows * COUNT_OF(columns); i++, cell += strlen(cell) + 1)
        widths[i % COUNT_OF(columns)] = MAX_OF(widths[i % COUNT_OF(columns)], strlen(cell));
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        cells[i] = i == 0 ? table->grouping->heading : columns[i].heading;
        widths[i] = widths[i] > 0 ? MAX_OF(widths[i], strlen(cells[i])) : 0;
    }
    put_row(lines, TONE_STRONG, cells, widths);
    cell = table->cells.data;
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t i = 0; i < COUNT_OF(columns); i++, cell += strlen(cell) + 1)
            cells[i] = cell;
        put_row(lines, row + 1 == table->rows ? TONE_STRONG : TONE_PLAIN, cells, widths);
    }
}

void totals_text_destroy(struct totals_text *table)
{
    free(table->cells.data);
}

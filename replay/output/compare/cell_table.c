#include "replay/output/compare/cell_table.h"

#include "replay/base/quantity.h"
#include "replay/output/display_text.h"

#include <string.h>

struct texts *cell_table_add_column(struct cell_table *table, const char *label, const char *unit,
                                    bool is_number)
{
    struct cell_column *column = ARRAY_PUSH(&table->columns);
    *column = (struct cell_column){.is_number = is_number};
    *ARRAY_PUSH(&column->cells) = quantity_heading(label, unit);
    return &column->cells;
}

void cell_table_destroy(struct cell_table *table)
{
    for (size_t i = 0; i < table->columns.count; i++)
        texts_destroy(&table->columns.items[i].cells);
    free(table->columns.items);
}

static size_t row_count(const struct cell_table *table)
{
    return table->columns.items[0].cells.count;
}

static size_t cell_width(const char *cell)
{
    char *shown = text_printable(cell, false);
    size_t width = display_text_count(shown);
    free(shown);
    return width;
}

void cell_table_write_text(const struct cell_table *table, const struct text_lines *lines)
{
    size_t *widths = memory_zeroed(table->columns.count, sizeof *widths);
    for (size_t at = 0; at < table->columns.count; at++)
        for (size_t row = 0; row < row_count(table); row++)
            widths[at] = MAX_OF(widths[at], cell_width(table->columns.items[at].cells.items[row]));
    for (size_t row = 0; row < row_count(table); row++) {
        size_t blanks = 0;
        for (size_t at = 0; at < table->columns.count; at++) {
            const struct cell_column *column = &table->columns.items[at];
            size_t spare = widths[at] - cell_width(column->cells.items[row]);
            text_lines_put(lines, TONE_PLAIN, blanks + (column->is_number ? spare : 0), "");
            text_lines_put(lines, row == 0 ? TONE_STRONG : TONE_PLAIN, 0, column->cells.items[row]);
            blanks = 2 + (column->is_number ? 0 : spare);
        }
        fputc('\n', lines->stream);
    }
    free(widths);
}

void markdown_put_text(FILE *stream, const char *text)
{
    char *shown = text_printable(text, false);
    for (const char *at = shown; *at; at++) {
        const char *entity = *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : *at == '&' ? "&amp;" : NULL;
        if (entity)
            fputs(entity, stream);
        else
            fprintf(stream, strchr("\\`*_[]|~$#", *at) ? "\\%c" : "%c", *at);
    }
    free(shown);
}

void cell_table_write_markdown(const struct cell_table *table, FILE *stream)
{
    for (size_t row = 0; row < row_count(table); row++) {
        for (size_t at = 0; at < table->columns.count; at++) {
            fputs(at > 0 ? " | " : "| ", stream);
            markdown_put_text(stream, table->columns.items[at].cells.items[row]);
        }
        fputs(" |\n", stream);
        for (size_t at = 0; at < table->columns.count && row == 0; at++)
            fputs(table->columns.items[at].is_number ? "|--:" : "|:--", stream);
        fputs(row == 0 ? "|\n" : "", stream);
    }
}

static const char *latex_replacement(const char *character)
{
    /* Brackets and stars would belong to the line break before a row, and some pairs are ligatures. */
    static const char *const pairs[][2] = {{"\\", "\\textbackslash{}"},
                                           {"~", "\\textasciitilde{}"},
                                           {"^", "\\textasciicircum{}"},
                                           {"<", "\\textless{}"},
                                           {">", "\\textgreater{}"},
                                           {"|", "\\textbar{}"},
                                           {"&", "\\&"},
                                           {"%", "\\%"},
                                           {"$", "\\char36{}"},
                                           {"#", "\\#"},
                                           {"_", "\\_"},
                                           {"{", "\\{"},
                                           {"}", "\\}"},
                                           {"[", "{[}"},
                                           {"*", "{*}"},
                                           {"--", "-{}"},
                                           {"``", "`{}"},
                                           {"''", "'{}"},
                                           {"!`", "!{}"},
                                           {"?`", "?{}"},
                                           {"\"", "\\texttt{\\char34}"},
                                           {"±", "$\\pm$"},
                                           {"×", "$\\times$"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (strncmp(character, pairs[i][0], strlen(pairs[i][0])) == 0)
            return pairs[i][1];
    return NULL;
}

void latex_put_text(FILE *stream, const char *text)
{
    char *shown = text_printable(text, false);
    for (const char *at = shown, *next; *at; at = next) {
        next = display_text_skip(at, 1);
        int size = (int)(next - at);
        const char *replacement = latex_replacement(at);
        /* pdfLaTeX stops at a character that it lacks, and keeps those that it has under these names. */
        if (replacement)
            fputs(replacement, stream);
        else if (size > 1)
            fprintf(stream,
                    "\\ifdefined\\Umathchar{}%.*s\\else\\ifcsname "
                    "u8:\\detokenize{%.*s}\\endcsname{}%.*s\\else?\\fi\\fi{}",
                    size, at, size, at, size, at);
        else
            fputc(*at, stream);
    }
    free(shown);
}

/* Units stand under their labels, which keeps the table narrow. */
static void put_latex_headings(const struct cell_table *table, FILE *stream)
{
    for (int of_units = 0; of_units < 2; of_units++) {
        for (size_t at = 0; at < table->columns.count; at++) {
            const char *heading = table->columns.items[at].cells.items[0];
            size_t length = strcspn(heading, "(");
            char *part = of_units ? text_copy(heading + length) : text_format("%.*s", (int)length, heading);
            fputs(at > 0 ? " & " : "", stream);
            latex_put_text(stream, part);
            free(part);
        }
        fputs(" \\\\\n", stream);
    }
}

void cell_table_write_latex(const struct cell_table *table, FILE *stream)
{
    fputs("\\begin{tabular}{", stream);
    for (size_t at = 0; at < table->columns.count; at++)
        fputc(table->columns.items[at].is_number ? 'r' : 'l', stream);
    fputs("}\n\\hline\n", stream);
    put_latex_headings(table, stream);
    fputs("\\hline\n", stream);
    for (size_t row = 1; row < row_count(table); row++) {
        for (size_t at = 0; at < table->columns.count; at++) {
            fputs(at > 0 ? " & " : "", stream);
            latex_put_text(stream, table->columns.items[at].cells.items[row]);
        }
        fputs(" \\\\\n", stream);
    }
    fputs("\\hline\n\\end{tabular}\n", stream);
}

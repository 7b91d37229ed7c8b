#include "replay/fleet/input/rows.h"
#include "replay/source/csv/csv_number.h"

#include <ctype.h>

/* Spreadsheets put titles and notes above the header. */
enum { MOST_TITLE_LINES = 20, MOST_LINES_IN_A_ROW = 256 };

struct rows_csv {
    struct line_input input;
    struct csv_fields fields;
    ARRAY(const char *) keys; /* the wanted key of each column, or NULL */
    size_t name_column;       /* of job_name, or past the last */
    char text[ROWS_MAX_TEXT_BYTES + LINE_SLACK_BYTES];
};

static struct rows_csv *open_sheet(const char *path)
{
    struct rows_csv *sheet = memory_zeroed(1, sizeof *sheet);
    line_input_open(&sheet->input, path);
    return sheet;
}

static void close_sheet(struct rows_csv *sheet)
{
    line_input_close(&sheet->input);
    line_input_destroy(&sheet->input);
    free(sheet->keys.items);
    free(sheet);
}

static size_t field_count(const struct rows_csv *sheet)
{
    return MIN_OF(sheet->fields.count, (size_t)CSV_MAX_COLUMNS);
}

static size_t find_column(const struct rows_csv *sheet, enum key key)
{
    size_t index = 0;
    while (index < field_count(sheet) && !csv_field_is(sheet->fields.items[index], key_table[key].name))
        index++;
    return index;
}

/* EAR's own event files have a Job_id and a Step_id too. An empty shard has those two and no other. */
static bool is_header(const struct rows_csv *sheet)
{
    size_t count = field_count(sheet);
    return find_column(sheet, KEY_JOB_ID) < count &&
           (find_column(sheet, KEY_NODES) < count || find_column(sheet, KEY_DURATION_S) < count ||
            (csv_fields_used(&sheet->fields) == 2 && find_column(sheet, KEY_STEP_ID) < count));
}

static bool seek_header(struct rows_csv *sheet)
{
    for (size_t line = 0; line <= MOST_TITLE_LINES && line_input_next(&sheet->input); line++) {
        for (const char *separator = ",;\t|"; *separator; separator++) {
            sheet->fields.separator = *separator;
            csv_fields_split(&sheet->fields, &sheet->input);
            if (is_header(sheet))
                return true;
        }
    }
    return false;
}

bool rows_csv_detect(const char *path)
{
    struct rows_csv *sheet = open_sheet(path);
    bool found = seek_header(sheet);
    close_sheet(sheet);
    return found;
}

static bool copy_field(struct rows_file *file, struct rows_csv *sheet, size_t index)
{
    return csv_field_copy(sheet->fields.items[index], sheet->text, ROWS_MAX_TEXT_BYTES) ||
           rows_refuse(file, "field %zu is longer than %d bytes", index + 1, ROWS_MAX_TEXT_BYTES);
}

static bool take_header(struct rows_file *file, struct rows_csv *sheet)
{
    if (sheet->fields.count > CSV_MAX_COLUMNS)
        return rows_refuse(file, "there are more than %d columns", CSV_MAX_COLUMNS);
    sheet->keys.count = 0;
    sheet->name_column = find_column(sheet, KEY_JOB_NAME);
    for (size_t i = 0; i < csv_fields_used(&sheet->fields); i++) {
        if (!copy_field(file, sheet, i))
            return false;
        *ARRAY_PUSH(&sheet->keys) = rows_wanted_key(file, sheet->text);
    }
    return true;
}

/* A job may be named "sum", but a row of totals has its label first. */
static bool is_totals(const struct rows_csv *sheet)
{
    size_t name = sheet->name_column;
    return csv_fields_are_totals(&sheet->fields) &&
           (name == 0 || name >= field_count(sheet) || !csv_field_labels_total(sheet->fields.items[name]));
}

static bool take_line(struct rows_file *file, struct rows_csv *sheet)
{
    struct csv_fields *fields = &sheet->fields;
    file->line = sheet->input.line;
    do
        csv_fields_split(fields, &sheet->input);
    while (fields->open_quote && sheet->input.joined < MOST_LINES_IN_A_ROW && line_input_join(&sheet->input));
    if (fields->open_quote)
        return rows_refuse(file, "a quote is never closed");
    size_t used = fields->count > CSV_MAX_COLUMNS ? fields->count : csv_fields_used(fields);
    if (used == 0 || is_totals(sheet))
        return true;
    /* Files joined with cat repeat their headers. */
    if (is_header(sheet))
        return take_header(file, sheet);
    if (used > sheet->keys.count || fields->count < sheet->keys.count)
        return rows_refuse(file, "this row has %zu field%s, but the header has %zu", fields->count,
                           text_plural(fields->count), sheet->keys.count);
    for (size_t i = 0; i < used; i++)
        if (sheet->keys.items[i] &&
            !(copy_field(file, sheet, i) && rows_take_value(file, sheet->keys.items[i], sheet->text)))
            return false;
    return rows_end_row(file);
}

/* The decimal mark that the first telling number of the file shows, in whatever row, or NUL. */
static char find_decimal_mark(const char *path)
{
    struct rows_csv *sheet = open_sheet(path);
    bool numeric[CSV_MAX_COLUMNS];
    size_t width = seek_header(sheet) ? field_count(sheet) : 0;
    for (size_t i = 0; i < width; i++) {
        csv_field_copy(csv_field_trim(sheet->fields.items[i]), sheet->text, ROWS_MAX_TEXT_BYTES);
        for (char *letter = sheet->text; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        enum key key = key_by_name(sheet->text);
        numeric[i] =
            key == KEY_NONE ? text_ends_with(sheet->text, "_mean") : key_table[key].type != FACT_TEXT;
    }
    char mark = '\0';
    while (width > 0 && !mark && line_input_next(&sheet->input)) {
        csv_fields_split(&sheet->fields, &sheet->input);
        for (size_t i = 0; i < width && field_count(sheet) == width && !mark; i++) {
            struct csv_number number;
            if (numeric[i] && csv_number_read(sheet->fields.items[i], '\0', &number) == NUMBER_READ)
                mark = number.shown_mark;
        }
    }
    close_sheet(sheet);
    return mark;
}

bool rows_csv_read(struct rows_file *file)
{
    struct rows_csv *sheet = open_sheet(file->path);
    bool done =
        seek_header(sheet) ? take_header(file, sheet) : rows_refuse(file, "there is no header with job_id");
    file->decimal_mark = find_decimal_mark(file->path);
    while (done && line_input_next(&sheet->input))
        done = take_line(file, sheet);
    if (done && sheet->input.state != INPUT_ENDED)
        done = rows_refuse(file, "%s",
                           sheet->input.state == INPUT_CUT ? "the file is cut short" : sheet->input.cause);
    close_sheet(sheet);
    return done;
}

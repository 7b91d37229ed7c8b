#include "replay/source/csv/csv_file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_TITLE_LINES = 100,    /* before the header or the first row */
    MAX_JOINED_BYTES = 16384, /* of a row with line breaks in quotes */
    MAX_NAME_SEPARATORS = 6,  /* more are likelier from two rows that ran together */
    MAX_FAILED_HEADERS = 1000,
    WIDE_LINE_FIELDS = 20, /* no title has as many */
    KEPT_HEADERS = 4,
};

static const char separators[] = ";,\t|";

/* Thousands of files have the same few headers, which take longer to look up than a file does to read. */
struct header {
    char *line;
    char separator;
    struct csv_layouts layouts;
};

struct csv_reader {
    struct csv_sink *sink;
    struct csv_damage *damage;
    struct line_input input;
    struct csv_fields fields;
    struct csv_field joined[CSV_MAX_COLUMNS + LINE_SLACK_BYTES + 1];
    struct csv_row row;
    struct csv_summary_header summary;
    struct csv_summary_row summary_row;
    struct csv_layouts releases;
    struct header headers[KEPT_HEADERS];
    size_t header_count;

    struct file {
        const char *path;
        struct error *error;
        const struct header *header;
        struct csv_layout *layout;                       /* of the last row */
        const struct csv_layout *usual[RECORD_KIND_END]; /* the first that was guessed */
        uint64_t rows, titles, failed_headers;
        bool recognised, skipped;
        bool in_summary;                /* the last header was that of eacct's summary up to 5.1 */
        char problem[CSV_DETAIL_BYTES]; /* why the current line is no row */
    } file;
};

struct csv_reader *csv_reader_create(struct csv_sink *sink, struct csv_damage *damage)
{
    struct csv_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->sink = sink;
    reader->damage = damage;
    reader->row.extras = dataset_extras(sink->dataset);
    csv_layouts_of_releases(&reader->releases);
    return reader;
}

static void forget_header(struct header *header)
{
    free(header->line);
    csv_layouts_destroy(&header->layouts);
}

void csv_reader_destroy(struct csv_reader *reader)
{
    for (size_t i = 0; i < KEPT_HEADERS; i++)
        forget_header(&reader->headers[i]);
    csv_layouts_destroy(&reader->releases);
    line_input_destroy(&reader->input);
    free(reader);
}

static enum csv_row_result refuse(struct csv_reader *reader, enum csv_row_result verdict, const char *cause)
{
    error_format(reader->file.error, "cannot read %s, line %" PRIu64 ": %s", reader->file.path,
                 reader->input.line, cause);
    return verdict == CSV_UNUSABLE && reader->file.rows > 0 ? CSV_FAILED : verdict;
}

/* Splits the line, and the following ones if they belong to a quoted field. */
static void split(struct csv_reader *reader)
{
    struct csv_fields *fields = &reader->fields;
    struct line_input *input = &reader->input;
    csv_fields_split(fields, input);
    if (!fields->open_quote || !reader->file.header)
        return;
    /* In a row that is complete as it stands, EAR wrote a name that starts with a quote. */
    const struct csv_layouts *layouts = &reader->file.header->layouts;
    for (size_t i = 0; i < layouts->list.count; i++)
        if (fields->count == layouts->list.items[i]->count)
            return;
    while (fields->open_quote && input->length < MAX_JOINED_BYTES && input->joined < TEXT_MAX_BYTES &&
           line_input_join(input))
        csv_fields_split(fields, input);
    if (fields->open_quote || fields->count != layouts->list.items[0]->count) {
        line_input_unjoin(input);
        csv_fields_split(fields, input);
    }
}

/* The fields, with `surplus` of them made part of the job's name, which EAR does not quote. */
static const struct csv_field *join_name(struct csv_reader *reader, const struct csv_layout *layout,
                                         size_t surplus)
{
    const struct csv_field *fields = reader->fields.items;
    size_t name = (size_t)layout->at[SLOT_JOB_NAME];
    for (size_t i = 0; i < layout->count; i++)
        reader->joined[i] = fields[i <= name ? i : i + surplus];
    reader->joined[name].quoted = false;
    reader->joined[name].length =
        (uint32_t)(fields[name + surplus].text + fields[name + surplus].length - fields[name].text);
    return reader->joined;
}

static bool try_layout(struct csv_reader *reader, struct csv_layout *layout, bool join)
{
    const struct csv_fields *fields = &reader->fields;
    struct csv_row *row = &reader->row;
    size_t width =
        fields->count <= layout->count ? fields->count : MAX_OF(csv_fields_used(fields), layout->count);
    size_t surplus = width - layout->count;
    if (join ? surplus == 0 || surplus > MAX_NAME_SEPARATORS || fields->separator != ';' ||
                   layout->kind != RECORD_APPLICATION || !csv_layout_has(layout, SLOT_JOB_NAME)
             : surplus != 0)
        return false;
    if (csv_row_read_key(row, layout, join ? join_name(reader, layout, surplus) : fields->items)) {
        reader->file.skipped =
            layout == reader->file.layout && csv_sink_skips(reader->sink, layout->kind, &row->key);
        if (reader->file.skipped || csv_row_read_values(row)) {
            row->flaws |= (unsigned)join << FLAW_SPLIT_NAME;
            row->remarks[FLAW_SPLIT_NAME] =
                (struct csv_remark){(size_t)layout->at[SLOT_JOB_NAME],
                                    "seems to be a name with semicolons, which EAR does not quote"};
            return true;
        }
    }
    if (!join && *reader->file.problem == '\0' && (!reader->file.header || !layout->guessed))
        csv_row_describe(row, row->remarks[FLAW_UNREADABLE], reader->file.problem);
    return false;
}

static bool try_layouts(struct csv_reader *reader, const struct csv_layouts *layouts)
{
    for (int join = 0; join < 2; join++)
        for (size_t i = 0; i < layouts->list.count; i++)
            if (try_layout(reader, layouts->list.items[i], join))
                return true;
    return false;
}

/* Whether the line is a row, which reader->row then holds. */
static bool fit_row(struct csv_reader *reader)
{
    struct file *file = &reader->file;
    struct csv_row *row = &reader->row;
    /* A guess is tried afresh for each row if it could hide that the row is not as it should be. */
    bool settled =
        file->layout && (!file->layout->guessed || file->layout == file->usual[file->layout->kind]);
    if ((settled && try_layout(reader, file->layout, false)) ||
        (file->header && try_layouts(reader, &file->header->layouts)))
        return true;
    /* A line that was cut can have the width of another release. */
    if ((!reader->input.terminated && file->layout) || !try_layouts(reader, &reader->releases))
        return false;
    const struct csv_layout **usual = &file->usual[row->layout->kind];
    const struct csv_layout *header = file->header ? file->header->layouts.list.items[0] : NULL;
    if (!*usual &&
        (!header || header->kind != row->layout->kind || csv_layout_is_known_mismatch(header, row->layout)))
        *usual = row->layout;
    if (*usual != row->layout) {
        snprintf(file->problem, sizeof file->problem, ": %zu fields, unlike the %s", row->layout->count,
                 *usual ? "rows before" : "header");
        csv_damage_add(reader->damage, FLAW_OTHER_RELEASE, reader->input.line, file->problem);
    }
    return true;
}

/* The last line has no ending. Returns whether its last field was cut, and remarks on it if it may be. */
static bool is_cut(struct csv_reader *reader)
{
    struct csv_row *row = &reader->row;
    size_t last = row->layout->count - 1;
    const struct csv_column *column = &row->layout->columns[last];
    if (column->id == COLUMN_TIME || column->id == COLUMN_TIME_MS)
        return row->fields[last].length < (column->id == COLUMN_TIME ? 10 : 13);
    if (column->reading != READ_NOTHING || (column->id >= COLUMN_JOB && column->id <= COLUMN_NODE)) {
        row->flaws |= 1U << FLAW_OPEN_END;
        row->remarks[FLAW_OPEN_END] = (struct csv_remark){last, "is incomplete if the file was cut"};
    }
    return false;
}

static void note_cut(struct csv_reader *reader)
{
    csv_damage_add(reader->damage, FLAW_CUT, reader->input.line, ": the file ends in the middle of a row");
}

static enum csv_row_result take_row(struct csv_reader *reader)
{
    struct csv_row *row = &reader->row;
    reader->file.recognised = true;
    reader->file.layout = row->layout;
    if (!reader->input.terminated && is_cut(reader)) {
        note_cut(reader);
        return CSV_READ;
    }
    reader->file.rows++;
    if (reader->file.skipped)
        return CSV_READ;
    if (row->flaws >> FLAW_SURPLUS_DEVICE & 1) {
        csv_row_describe(row, row->remarks[FLAW_SURPLUS_DEVICE], reader->file.problem);
        error_format(reader->file.error, "cannot read %s, line %" PRIu64 "%s", reader->file.path,
                     reader->input.line, reader->file.problem);
        return CSV_FAILED;
    }
    for (enum csv_flaw flaw = 0; row->flaws >> flaw; flaw++) {
        if (!(row->flaws >> flaw & 1))
            continue;
        if (reader->damage->flaws[flaw].count == 0)
            csv_row_describe(row, row->remarks[flaw], reader->file.problem);
        csv_damage_add(reader->damage, flaw, reader->input.line, reader->file.problem);
    }
    return csv_sink_add(reader->sink, row, reader->file.error) ? CSV_READ : CSV_FAILED;
}

static void use_header(struct csv_reader *reader, const struct header *header)
{
    reader->file.header = header;
    reader->file.layout = NULL;
    reader->file.in_summary = false;
    reader->file.recognised = true;
    memset(reader->file.usual, 0, sizeof reader->file.usual);
    reader->fields.separator = header->separator;
}

static bool take_summary_header(struct csv_reader *reader)
{
    if (!csv_summary_read_header(&reader->summary, &reader->fields))
        return false;
    reader->file.header = NULL;
    reader->file.layout = NULL;
    reader->file.recognised = reader->file.in_summary = true;
    return true;
}

static bool take_summary_row(struct csv_reader *reader)
{
    if (!csv_summary_read_row(&reader->summary, &reader->fields, &reader->summary_row, reader->file.problem))
        return false;
    reader->file.rows++;
    csv_sink_add_summary(reader->sink, &reader->summary_row);
    return true;
}

static bool recall_header(struct csv_reader *reader)
{
    const struct line_input *input = &reader->input;
    for (const struct header *header = reader->headers; header < reader->headers + KEPT_HEADERS; header++) {
        if (header->line && strlen(header->line) == input->length &&
            memcmp(header->line, input->text, input->length) == 0) {
            use_header(reader, header);
            return true;
        }
    }
    return false;
}

/* Looking names up is slow, so it is spared the lines that are mostly numbers. */
static bool is_wordy(const struct csv_fields *fields)
{
    size_t numbers = 0;
    for (size_t i = 0; i < fields->count; i++)
        numbers += fields->items[i].length > 0 && isdigit((unsigned char)*fields->items[i].text);
    return numbers <= fields->count / 2;
}

static enum csv_header_status read_header(struct csv_reader *reader, struct error *why)
{
    struct header header = {.separator = reader->fields.separator};
    if (!is_wordy(&reader->fields) || reader->file.failed_headers > MAX_FAILED_HEADERS)
        return HEADER_NONE;
    enum csv_header_status status = csv_layouts_from_header(&header.layouts, &reader->fields, why);
    if (status != HEADER_READ) {
        reader->file.failed_headers++;
        forget_header(&header);
        return status;
    }
    struct header *kept = &reader->headers[reader->header_count++ % KEPT_HEADERS];
    forget_header(kept);
    header.line = text_format("%.*s", (int)reader->input.length, reader->input.text);
    *kept = header;
    use_header(reader, kept);
    return status;
}

/* Splits the line at the separator that gives the most fields. */
static void split_anyhow(struct csv_reader *reader)
{
    size_t most = 0;
    char best = *separators;
    for (const char *separator = separators; *separator; separator++) {
        reader->fields.separator = *separator;
        csv_fields_split(&reader->fields, &reader->input);
        /* With a decimal comma in every field there are as many commas as separators, but no more. */
        if (reader->fields.count > most + (most > 1)) {
            most = reader->fields.count;
            best = *separator;
        }
    }
    reader->fields.separator = best;
    csv_fields_split(&reader->fields, &reader->input);
}

static void note_unreadable(struct csv_reader *reader, size_t width)
{
    struct file *file = &reader->file;
    const struct csv_layout *expected = file->header ? file->header->layouts.list.items[0] : file->layout;
    if (!reader->input.terminated && expected && width < expected->count + (file->rows > 0)) {
        note_cut(reader);
        return;
    }
    if (*file->problem == '\0' && expected)
        snprintf(file->problem, sizeof file->problem, ": %zu field%s where %s %zu", width, text_plural(width),
                 file->header ? "the header has" : "the rows before have", expected->count);
    else if (*file->problem == '\0')
        snprintf(file->problem, sizeof file->problem,
                 ": no header, and no EAR release writes rows of %zu fields", width);
    csv_damage_add(reader->damage, FLAW_UNREADABLE, reader->input.line, file->problem);
}

/* A line that is no row like those before it: a header, a first row, a title or damage. */
static enum csv_row_result read_other_line(struct csv_reader *reader)
{
    struct file *file = &reader->file;
    size_t width = reader->fields.count;
    char separator = reader->fields.separator;
    struct error why = {0};
    line_input_unjoin(&reader->input);
    if ((file->recognised && csv_fields_are_totals(&reader->fields)) || recall_header(reader))
        return CSV_READ;
    split_anyhow(reader);
    if (take_summary_header(reader))
        return CSV_READ;
    enum csv_header_status status = read_header(reader, &why);
    if (reader->fields.count > CSV_MAX_COLUMNS)
        return refuse(reader, file->recognised || status != HEADER_NONE ? CSV_UNUSABLE : CSV_FOREIGN,
                      "it has more than the limit of 4096 columns");
    if (status == HEADER_READ)
        return CSV_READ;
    if (status != HEADER_NONE && (reader->input.terminated || !file->recognised))
        return refuse(reader, status == HEADER_OTHER && !file->recognised ? CSV_OTHER : CSV_UNUSABLE,
                      why.text);
    if (!file->recognised && fit_row(reader))
        return take_row(reader);
    /* Comments, and the coloured legend that eacct prints last. */
    bool remark = *reader->input.text == '#' || *reader->input.text == '\x1b';
    if (file->recognised ? !remark : csv_fields_used(&reader->fields) >= WIDE_LINE_FIELDS)
        note_unreadable(reader, file->recognised ? width : reader->fields.count);
    reader->fields.separator = separator;
    return file->recognised || ++file->titles < MAX_TITLE_LINES ? CSV_READ : CSV_FOREIGN;
}

static bool is_blank(const struct line_input *input)
{
    size_t at = 0;
    /* DOS ends a file with Ctrl-Z. */
    while (at < input->length && input->text[at] != '\0' && strchr(";,\t| \"\x1a", input->text[at]))
        at++;
    return at == input->length;
}

static enum csv_row_result read_lines(struct csv_reader *reader)
{
    enum csv_row_result verdict = CSV_READ;
    while (verdict == CSV_READ && line_input_next(&reader->input)) {
        *reader->file.problem = '\0';
        if (is_blank(&reader->input))
            continue;
        if (reader->file.recognised)
            split(reader);
        if (reader->file.in_summary)
            verdict = take_summary_row(reader) ? CSV_READ : read_other_line(reader);
        else
            verdict = reader->file.recognised && fit_row(reader) ? take_row(reader) : read_other_line(reader);
    }
    return verdict;
}

/* What a file that starts so is, for those that people mistake for CSV. */
static const char *name_format(const struct line_input *input)
{
    static const char *const formats[][2] = {
        {"PK\3\4", "it is a workbook or a zip archive; save or unpack it as CSV"},
        {"\xd0\xcf\x11\xe0", "it is a workbook; save it as CSV"},
        {"\3757zXZ", "it is compressed with xz; unpack it, or use gzip or zstd"},
        {"BZh", "it is compressed with bzip2; unpack it, or use gzip or zstd"},
        {BLOCK_MAGIC, "it is a timeline, which must be a plain file, neither compressed nor a pipe"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (input->end >= strlen(formats[i][0]) &&
            memcmp(input->window, formats[i][0], strlen(formats[i][0])) == 0)
            return formats[i][1];
    return NULL;
}

/* The verdict on a file whose lines gave no reason to stop, or none but that they were not EAR's. */
static enum csv_row_result conclude(struct csv_reader *reader)
{
    struct file *file = &reader->file;
    const struct line_input *input = &reader->input;
    enum csv_row_result verdict = file->recognised ? CSV_UNUSABLE : CSV_FOREIGN;
    if (input->descriptor < 0) {
        error_format(file->error, "cannot read %s: %s", file->path, input->cause);
        return CSV_FOREIGN;
    }
    if (input->state == INPUT_FAILED || (input->state == INPUT_CUT && !file->recognised && file->titles == 0))
        return refuse(reader, verdict,
                      input->state == INPUT_CUT ? "its compressed data are cut short" : input->cause);
    if (input->state == INPUT_CUT)
        csv_damage_add(reader->damage, FLAW_CUT, input->line,
                       ": the compressed data end early, and all from here on is lost");
    if (file->rows == 0 && reader->damage->flaws[FLAW_UNREADABLE].count > 0) {
        error_format(file->error, "cannot read %s, line %" PRIu64 "%s", file->path,
                     reader->damage->flaws[FLAW_UNREADABLE].first_line,
                     reader->damage->flaws[FLAW_UNREADABLE].detail);
        return verdict;
    }
    if (file->recognised || file->titles == 0)
        return file->recognised ? CSV_READ : CSV_EMPTY;
    error_format(file->error,
                 "cannot read %s: it is neither a timeline nor a CSV file of EAR's loops or applications, "
                 "whose header names JOBID, STEPID and NODENAME",
                 file->path);
    return CSV_FOREIGN;
}

enum csv_row_result csv_reader_read(struct csv_reader *reader, const char *path, struct error *error)
{
    reader->file = (struct file){.path = path, .error = error};
    reader->row.mark = 0;
    csv_damage_clear(reader->damage);
    line_input_open(&reader->input, path);
    const char *format = name_format(&reader->input);
    enum csv_row_result verdict = format ? CSV_FOREIGN : read_lines(reader);
    if (format)
        error_format(error, "cannot read %s: %s", path, format);
    else if (verdict == CSV_READ || reader->file.titles == MAX_TITLE_LINES)
        verdict = conclude(reader);
    line_input_close(&reader->input);
    return verdict;
}

#include "replay/base/moment.h"
#include "replay/base/os/file.h"
#include "replay/source/marks/marks.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#define SEPARATORS "\t;|,"

enum { MOST_LOG_BYTES = 256 << 20, MOST_FIELDS = 64, NO_FIELD = MOST_FIELDS };

enum log_role { ROLE_START, ROLE_END, ROLE_LABEL, ROLE_LENGTH, ROLE_COUNT };

/* Missing fields are "", as is NO_FIELD. */
struct log_fields {
    char *items[MOST_FIELDS + 1];
    size_t count; /* up to the last that is not empty */
    char *text;
};

struct log_reader {
    struct regions *regions;
    const struct job *job;
    char separator; /* 0 until a header or the first mark has shown it */
    bool has_header;
    size_t columns[ROLE_COUNT];
    ARRAY(struct region_span) points; /* of lines without an end. Their `node` keeps the lines' order */
    size_t marks;
    size_t line;
    size_t skipped_line; /* the last above the marks that had a separator, or 0 */
};

static char *trim(char *text)
{
    text += strspn(text, " \t");
    for (size_t length = strlen(text); length > 0 && strchr(" \t", text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* Free the result's text. */
static struct log_fields split(const char *line, char separator)
{
    struct log_fields fields = {.text = text_copy(line)};
    char *to = fields.text;
    const char *at = line;
    for (size_t i = 0; i <= MOST_FIELDS; i++) {
        char *start = to;
        at += strspn(at, " ");
        bool quoted = *at == '"';
        for (at += quoted; i < MOST_FIELDS && *at && (quoted || *at != separator); at++) {
            if (quoted && *at == '"' && at[1] != '"')
                quoted = false;
            else
                *to++ = *(at += quoted && *at == '"');
        }
        *to = '\0';
        fields.items[i] = trim(start);
        fields.count = *fields.items[i] ? i + 1 : fields.count;
        if (*at == separator) {
            at++;
            to++;
        }
    }
    return fields;
}

/* As moment_parse, and with a decimal comma or an exponent as spreadsheets and NumPy write them. */
static bool read_time(const char *field, struct moment *moment)
{
    char text[64];
    if (snprintf(text, sizeof text, "%s", field) >= (int)sizeof text)
        return false;
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    char *end;
    double seconds = strtod(text, &end);
    size_t mantissa = strspn(text, "0123456789.");
    if (tolower((unsigned char)text[mantissa]) == 'e' && *end == '\0') {
        /* 1.76726E+09 is what is left of a time that a spreadsheet has rounded. */
        if (!(seconds < 1e11) || (seconds >= 1e9 && mantissa <= 10))
            return false;
        snprintf(text, sizeof text, "%.3f", seconds);
    }
    struct error ignored = {0};
    return moment_parse(text, moment, &ignored);
}

/* Whether the text's first word is among `words`, which have a blank on either side. */
static bool starts_with_any(const char *text, const char *words)
{
    char word[24];
    snprintf(word, sizeof word, " %.*s ", (int)MIN_OF(strcspn(text, " _(["), sizeof word - 3), text);
    return strcasestr(words, word) != NULL;
}

static enum log_role role_of(const char *heading)
{
    static const char *const names[ROLE_COUNT] = {
        [ROLE_START] = " start begin from time timestamp date datetime ",
        [ROLE_END] = " end stop finish to ",
        [ROLE_LABEL] = " label region name phase ",
        [ROLE_LENGTH] = " duration ",
    };
    /* time_end, t_start */
    const char *second = heading + strcspn(heading, " _");
    if (*second && starts_with_any(second + 1, " start begin end stop finish "))
        heading = second + 1;
    enum log_role role = 0;
    while (role < ROLE_COUNT && !starts_with_any(heading, names[role]))
        role++;
    return role;
}

static bool read_header(const struct log_fields *fields, size_t columns[ROLE_COUNT])
{
    size_t found[ROLE_COUNT + 1] = {NO_FIELD, NO_FIELD, NO_FIELD, NO_FIELD};
    for (size_t i = fields->count; i-- > 0;) {
        if (isdigit((unsigned char)*fields->items[i]))
            return false;
        found[role_of(fields->items[i])] = i;
    }
    if (found[ROLE_START] == NO_FIELD || found[ROLE_LABEL] == NO_FIELD)
        return false;
    memcpy(columns, found, ROLE_COUNT * sizeof *found);
    return true;
}

/* Without a header, the first mark shows whether lines have an end. */
static bool guess_columns(const struct log_fields *fields, size_t columns[ROLE_COUNT])
{
    struct moment moment;
    if (fields->count < 2 || !read_time(fields->items[0], &moment))
        return false;
    bool has_end = fields->count > 2 && (!*fields->items[1] || isdigit((unsigned char)*fields->items[1]));
    columns[ROLE_START] = 0;
    columns[ROLE_END] = has_end ? 1 : NO_FIELD;
    columns[ROLE_LABEL] = has_end ? 2 : 1;
    columns[ROLE_LENGTH] = NO_FIELD;
    return true;
}

static void find_layout(struct log_reader *reader, const char *line)
{
    for (const char *separator = SEPARATORS; *separator && !reader->separator; separator++) {
        struct log_fields fields = split(line, *separator);
        reader->has_header = read_header(&fields, reader->columns);
        if (reader->has_header || guess_columns(&fields, reader->columns))
            reader->separator = *separator;
        free(fields.text);
    }
}

static bool refuse_time(const char *text, struct error *error)
{
    return error_set(error,
                     "'%.60s' is not a time; write Unix seconds as 1769869800.25, a date as "
                     "2026-01-31T14:30:00, or the time since the job's start as 90 or 1:30:00",
                     text);
}

static bool read_times(const struct log_reader *reader, const struct log_fields *fields,
                       struct region_span *span, struct error *error)
{
    const char *start_text = fields->items[reader->columns[ROLE_START]];
    const char *end_text = fields->items[reader->columns[ROLE_END]];
    struct moment start;
    struct moment end = {.kind = MOMENT_UNSET};
    if (!read_time(start_text, &start))
        return refuse_time(start_text, error);
    if (strlen(start_text) == strlen("2026-01-31") && start_text[4] == '-')
        return error_set(error, "'%s' has no time of day; write both in one field, as 2026-01-31T14:30:00",
                         start_text);
    if (*end_text && !read_time(end_text, &end))
        return refuse_time(end_text, error);
    if (*end_text && end.kind != start.kind)
        return error_set(
            error,
            "'%.60s' and '%.60s' are not the same kind of time; the second is the region's end, not "
            "its length, and a fraction of a second follows a point",
            start_text, end_text);
    int64_t zero_ms = reader->job->runs.items[0].from_ms;
    span->from_ms = moment_resolve(start, zero_ms, 0);
    span->to_ms = moment_resolve(end, zero_ms, INT64_MAX);
    span->left_open = !*end_text && reader->columns[ROLE_END] != NO_FIELD;
    if (start.repeated || end.repeated)
        return error_set(error, "'%.60s' came twice, as the clocks went back; add its offset, such as +01:00",
                         start.repeated ? start_text : end_text);
    return span->to_ms >= span->from_ms ||
           error_set(error, "the region ends at %.60s, before it starts at %.60s", end_text, start_text);
}

/* Without a header, a label may hold the separator. */
static char *read_label(const struct log_reader *reader, const struct log_fields *fields)
{
    struct buffer label = {0};
    buffer_put(&label, fields->items[reader->columns[ROLE_LABEL]]);
    for (size_t i = reader->columns[ROLE_LABEL] + 1; i < fields->count && !reader->has_header; i++)
        buffer_format(&label, "%c%s", reader->separator, fields->items[i]);
    return buffer_take(&label);
}

/* A line without an end lasts until the next, which is wrong if it tells of an end in some other way. */
static bool check_point(const struct log_reader *reader, const struct log_fields *fields, int64_t from_ms,
                        struct error *error)
{
    enum { ROUNDING_MS = 1000, LONGEST_MS = 7 * 86400 * 1000 };
    const size_t *columns = reader->columns;
    struct moment moment;
    if (columns[ROLE_LENGTH] != NO_FIELD)
        return error_set(error, "the header has a duration, but no end; write start,end,label");
    if (!reader->has_header && fields->count > 2 && read_time(fields->items[1], &moment))
        return error_set(error, "this line has an end, but the first has none; use one form throughout");
    for (size_t i = 0; i < fields->count && fields->count > 2; i++) {
        const char *field = fields->items[i];
        if (i == columns[ROLE_START] || (reader->has_header && i == columns[ROLE_LABEL]))
            continue;
        if (strcasecmp(field, "end") == 0 || strcasecmp(field, "stop") == 0)
            return error_set(error,
                             "this line ends a region, but each line of time,label begins one; write "
                             "start,end,label. The markers' own files go among the inputs, without --marks");
        if (read_time(field, &moment) && moment.ms > from_ms + ROUNDING_MS &&
            moment.ms < from_ms + LONGEST_MS)
            return error_set(error, "'%.60s' seems to be the region's end; name its column 'end'", field);
    }
    return true;
}

static bool read_mark(struct log_reader *reader, const struct log_fields *fields, struct error *error)
{
    struct region_span span = {.node = REGION_ALL_NODES};
    bool has_end = reader->columns[ROLE_END] != NO_FIELD;
    struct moment moment;
    if (!read_times(reader, fields, &span, error) ||
        (!has_end && !check_point(reader, fields, span.from_ms, error)))
        return false;
    char *label = read_label(reader, fields);
    bool done = *label ? regions_number(reader->regions, label, &span.region, error)
                       : !has_end || error_set(error, "the region has no label");
    if (done && !has_end && read_time(label, &moment) && moment.kind == MOMENT_ABSOLUTE)
        done = error_set(error, "the region has a start and an end, but no label");
    free(label);
    reader->marks++;
    if (has_end)
        return done && regions_add(reader->regions, span, error);
    span.node = (uint32_t)reader->points.count;
    *ARRAY_PUSH(&reader->points) = span;
    return done;
}

static bool read_line(struct log_reader *reader, const char *line, struct error *error)
{
    const char *start = line + strspn(line, " \t\"");
    /* A spreadsheet's #VALUE! or #N/A is no comment. */
    bool is_error_cell = *start == '#' && isupper((unsigned char)start[1]) && strpbrk(start, "!?/");
    if (*start == '#' && !is_error_cell && reader->separator)
        return true;
    if (!reader->separator)
        find_layout(reader, line);
    /* A title may precede the marks, but a mark that cannot be read must not pass for one. */
    if (!reader->separator && *start != '#' && strpbrk(line, SEPARATORS) &&
        line[strspn(line, SEPARATORS " ")])
        reader->skipped_line = reader->line;
    if (!reader->separator)
        return (!isdigit((unsigned char)*start) && !is_error_cell) ||
               error_set(
                   error,
                   "'%.60s' is neither start,end,label nor time,label, with Unix seconds or dates such as "
                   "2026-01-31T14:30:00",
                   line);
    struct log_fields fields = split(line, reader->separator);
    bool done = fields.count == 0 || (reader->has_header && read_header(&fields, reader->columns)) ||
                read_mark(reader, &fields, error);
    free(fields.text);
    return done;
}

static int compare_points(const void *a, const void *b)
{
    const struct region_span *x = a;
    const struct region_span *y = b;
    return x->from_ms != y->from_ms ? COMPARE(x->from_ms, y->from_ms) : COMPARE(x->node, y->node);
}

static bool add_points(struct log_reader *reader, struct error *error)
{
    memory_sort(reader->points.items, reader->points.count, sizeof(struct region_span), compare_points);
    for (size_t i = 0; i < reader->points.count; i++) {
        struct region_span span = reader->points.items[i];
        span.node = REGION_ALL_NODES;
        if (i + 1 < reader->points.count)
            span.to_ms = reader->points.items[i + 1].from_ms;
        if (span.region != REGION_UNMARKED && !regions_add(reader->regions, span, error))
            return false;
    }
    return true;
}

bool marks_read_log(struct regions *regions, const struct job *job, const char *path,
                    struct reporter *reporter, struct error *error)
{
    struct log_reader reader = {.regions = regions, .job = job};
    struct buffer text = {0};
    bool done = file_read_text(path, MOST_LOG_BYTES, &text, error);
    char *rest = text.data;
    for (reader.line = 1; done && rest; reader.line++) {
        struct error cause = {0};
        done = read_line(&reader, strsep(&rest, "\n"), &cause) ||
               error_set(error, "%s:%zu: %s", path, reader.line, cause.text);
    }
    if (done && reader.marks == 0)
        done = error_set(error, "%s has no marks; its lines should be start,end,label or time,label", path);
    if (done && !reader.has_header && reader.skipped_line > 0)
        reporter_say(reporter, REPORT_WARNING,
                     "%s:%zu: skipped as a title, since it does not start with a time", path,
                     reader.skipped_line);
    done = done && add_points(&reader, error);
    free(reader.points.items);
    free(text.data);
    return done;
}

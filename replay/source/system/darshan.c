#include "replay/source/system/darshan.h"

#include "common/record.h"
#include "common/wire.h"
#include "replay/base/os/file.h"
#include "replay/base/os/process.h"
#include "replay/source/line_input.h"
#include "replay/source/system/darshan_sums.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

/* A binary log has this number after its 8-byte version, in its writer's byte order. */
enum { DARSHAN_MAGIC = 6567223, MAX_PARSER_BYTES = 1 << 30 };
enum { FIELD_MODULE, FIELD_RANK, FIELD_RECORD, FIELD_COUNTER, FIELD_VALUE, FIELD_FILE, FIELDS };

#define BLANKS " \t"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

struct parse {
    struct darshan *log;
    struct darshan_sums *sums;
    bool in_posix, seen_counters, seen_performance, incomplete;
};

/* The header's lines that become keys as they are. */
static const struct {
    const char *name;
    enum key key;
} header_keys[] = {
    {"jobid", KEY_DARSHAN_JOBID},       {"exe", KEY_DARSHAN_APP},
    {"nprocs", KEY_DARSHAN_NPROCS},     {"start_time", KEY_DARSHAN_START_TIME},
    {"end_time", KEY_DARSHAN_END_TIME}, {"run time", KEY_DARSHAN_WALLTIME},
};

static bool read_header_value(struct parse *parse, const char *name, char *value, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(header_keys); i++) {
        enum key key = header_keys[i].key;
        if (strcasecmp(name, header_keys[i].name) != 0)
            continue;
        if (facts_find(&parse->log->facts, key))
            return error_set(error, "a second log starts here; give each log a --darshan of its own");
        value[strcspn(value, BLANKS)] = '\0';
        char *end;
        double number = strtod(value, &end);
        if (key_table[key].type == FACT_TEXT)
            facts_add_text(&parse->log->facts, key, value);
        else if (end == value || *end || !(number >= 0 && number * 1000 <= (double)TIME_MAX_MS))
            return error_set(error, "%s is '%.80s', which is no number in range", name, value);
        else
            facts_add_number(&parse->log->facts, key, number);
    }
    return true;
}

static bool read_comment(struct parse *parse, char *text, struct error *error)
{
    if (strcasestr(text, " module data") && !strchr(text, ':'))
        parse->in_posix = strncasecmp(text, "POSIX ", strlen("POSIX ")) == 0;
    parse->incomplete |= strstr(text, "contains incomplete data") != NULL;
    parse->seen_performance |= strcasecmp(text, "performance") == 0;
    /* Names in the performance section have a colon of their own. */
    char *colon = parse->seen_performance ? strrchr(text, ':') : strchr(text, ':');
    if (!colon)
        return true;
    *colon = '\0';
    char *value = colon + 1 + strspn(colon + 1, BLANKS);
    if (strcasecmp(text, "mount entry") == 0) {
        value[strcspn(value, strchr(value, '\t') ? "\t" : " ")] = '\0';
        darshan_sums_mount(parse->sums, value);
        return true;
    }
    if (parse->in_posix && parse->seen_performance)
        darshan_sums_performance(parse->sums, text, strtod(value, NULL));
    return read_header_value(parse, text, value, error);
}

static bool read_counter(struct parse *parse, char *line, struct error *error)
{
    /* An editor may have turned the tabs into spaces. */
    const char *separators = strchr(line, '\t') ? "\t" : " ";
    const char *fields[FIELDS];
    char *rest;
    for (size_t i = 0; i < FIELDS; i++)
        if (!(fields[i] = strtok_r(i == 0 ? line : NULL, separators, &rest)))
            return error_set(error, "expected a counter with module, rank, record id, name, value and file; "
                                    "is the file cut off, or not from darshan-parser --base --perf?");
    if (fields[FIELD_COUNTER][strspn(fields[FIELD_COUNTER], NAME_CHARACTERS)] != '\0')
        return error_set(error, "'%.80s' is no counter's name; give darshan-parser's output unchanged",
                         fields[FIELD_COUNTER]);
    parse->seen_counters = true;
    return darshan_sums_counter(parse->sums, fields[FIELD_MODULE], fields[FIELD_COUNTER], fields[FIELD_VALUE],
                                fields[FIELD_FILE]) ||
           error_set(error, "%.80s is '%.80s', which is no number", fields[FIELD_COUNTER],
                     fields[FIELD_VALUE]);
}

static bool read_line(struct parse *parse, char *line, struct error *error)
{
    line += strspn(line, BLANKS);
    for (size_t length = strlen(line); length > 0 && strchr(BLANKS, line[length - 1]);)
        line[--length] = '\0';
    if (*line == '#')
        return read_comment(parse, line + 1 + strspn(line + 1, BLANKS), error);
    /* Before the header anything may stand; --total's lines repeat the counters. */
    bool skipped =
        *line == '\0' || parse->log->facts.count == 0 || strncmp(line, "total_", strlen("total_")) == 0;
    return skipped || read_counter(parse, line, error);
}

static bool finish(struct parse *parse, const char *path, struct reporter *reporter, struct error *error)
{
    struct darshan *log = parse->log;
    double start_s = facts_number(&log->facts, KEY_DARSHAN_START_TIME);
    double end_s = facts_number(&log->facts, KEY_DARSHAN_END_TIME);
    if (!facts_find(&log->facts, KEY_DARSHAN_JOBID) || !(start_s <= end_s))
        return error_set(error,
                         "%s is not a Darshan log: it lacks the lines '# jobid:', '# start_time:' and "
                         "'# end_time:'. Give the log itself, or what darshan-parser --base --perf prints",
                         path);
    if (!text_to_natural(facts_text(&log->facts, KEY_DARSHAN_JOBID), &log->job))
        log->job = 0;
    log->start_ms = llround(start_s * 1000);
    log->end_ms = llround(end_s * 1000);
    darshan_sums_facts(parse->sums, &log->facts);
    if (parse->seen_counters != parse->seen_performance)
        reporter_say(reporter, REPORT_WARNING,
                     "%s has no %s, so some darshan_ keys are left out; run "
                     "darshan-parser with --base --perf",
                     path, parse->seen_counters ? "performance section" : "counters");
    if (parse->incomplete)
        reporter_say(reporter, REPORT_WARNING,
                     "%s: Darshan ran out of memory for records, so its totals are too low", path);
    return true;
}

static bool is_binary_log(const char *path)
{
    uint8_t start[16] = {0};
    bool whole = file_read_start(path, start, sizeof start) == sizeof start;
    uint64_t magic = wire_load(start + 8, 8);
    return whole && (magic == DARSHAN_MAGIC || __builtin_bswap64(magic) == DARSHAN_MAGIC);
}

static bool read_numbered_line(struct parse *parse, char *line, const char *path, uint64_t number,
                               struct error *error)
{
    return read_line(parse, line, error) ||
           error_set(error, "%s, line %" PRIu64 ": %s", path, number, error->text);
}

static bool read_binary(struct parse *parse, const char *path, struct error *error)
{
    /* A name that starts with a dash must not pass for an option. */
    char *argument = text_format("%s%s", *path == '-' ? "./" : "", path);
    struct process_result result;
    bool done = process_run((const char *[]){"darshan-parser", "--base", "--perf", argument, NULL},
                            MAX_PARSER_BYTES, &result, error);
    if (!done)
        error_format(error,
                     "%s is a binary Darshan log: %s. Load Darshan's module, or give what "
                     "darshan-parser --base --perf prints",
                     path, error->text);
    else if (result.status != 0)
        done = error_set(error, "darshan-parser failed on %s with status %d: %.300s", path, result.status,
                         result.err.data);
    uint64_t number = 0;
    for (char *rest = result.out.data; rest && done;)
        done = read_numbered_line(parse, strsep(&rest, "\n"), path, ++number, error);
    process_result_destroy(&result);
    free(argument);
    return done;
}

static bool read_text(struct parse *parse, const char *path, struct error *error)
{
    struct line_input input = {0};
    struct buffer line = {0};
    bool done = true;
    for (line_input_open(&input, path); done && line_input_next(&input); line.size = 0) {
        buffer_append(&line, input.text, input.length);
        done = read_numbered_line(parse, line.data, path, input.line, error);
    }
    if (done && input.state != INPUT_ENDED)
        done = error_set(error, "cannot read %s: %s", path,
                         input.state == INPUT_CUT ? "its compressed data are cut off" : input.cause);
    line_input_close(&input);
    line_input_destroy(&input);
    free(line.data);
    return done;
}

bool darshan_read(const char *path, struct darshan *log, struct reporter *reporter, struct error *error)
{
    *log = (struct darshan){0};
    struct parse parse = {.log = log, .sums = darshan_sums_create()};
    bool done = (is_binary_log(path) ? read_binary : read_text)(&parse, path, error) &&
                finish(&parse, path, reporter, error);
    darshan_sums_destroy(parse.sums);
    return done;
}

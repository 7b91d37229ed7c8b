#include "replay/source/paraver/prv_names.h"

#include "replay/base/os/file.h"
#include "replay/source/paraver/prv_number.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define BLANKS " \t"

enum { FILE_LIMIT_BYTES = 64 << 20 };

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

/* GRADIENT ID LABEL */
static void add_type(struct app_trace *trace, const char *at)
{
    uint64_t id;
    at = skip_blanks(at + strcspn(at, BLANKS "\n"));
    if (!prv_read_number(&at, &id))
        return;
    if (id / APP_TRACE_BLOCK_IDS < APP_TRACE_BLOCKS)
        trace->block_used[id / APP_TRACE_BLOCK_IDS] = true;
    at = skip_blanks(at);
    size_t length = strcspn(at, "\n");
    while (length > 0 && isblank((unsigned char)at[length - 1]))
        length--;
    char *label = text_format("%.*s", (int)length, at);
    hash_table_intern(&trace->labels, label);
    free(label);
}

void prv_names_parse_pcf(struct app_trace *trace, const char *text)
{
    bool in_types = false;
    for (const char *at = text; *(at += strspn(at, BLANKS "\n")); at += strcspn(at, "\n")) {
        if (isalpha((unsigned char)*at))
            in_types = strncasecmp(at, "EVENT_TYPE", strlen("EVENT_TYPE")) == 0;
        else if (in_types)
            add_type(trace, at);
    }
}

/* LEVEL NAME SIZE COUNT, from NAME on. Returns the name for free(), or NULL. */
static char *read_heading(const char *at, uint64_t *count)
{
    size_t length = strcspn(at, BLANKS);
    const char *size = skip_blanks(at + length);
    if (strncasecmp(size, "SIZE", strlen("SIZE")) != 0)
        return NULL;
    size = skip_blanks(size + strlen("SIZE"));
    if (!prv_read_number(&size, count))
        return NULL;
    char *level = text_format("%.*s", (int)length, at);
    for (char *letter = level; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return level;
}

static bool is_heading(const char *line)
{
    line = skip_blanks(line);
    return strncasecmp(line, "LEVEL", strlen("LEVEL")) == 0 && isblank((unsigned char)line[strlen("LEVEL")]);
}

bool prv_names_parse_row(struct app_trace *trace, char *text, struct error *error)
{
    enum { MOST_LEVELS = 64 };
    uint64_t names_left = 0;
    uint64_t number = 1;
    for (const char *line; (line = strsep(&text, "\n")); number++) {
        /* A list may be shorter than its heading says: Extrae counts CPUs where it lists threads. */
        if (is_heading(line)) {
            char *level = read_heading(skip_blanks(skip_blanks(line) + strlen("LEVEL")), &names_left);
            if (level)
                *ARRAY_PUSH(&trace->rows) = (struct app_rows){.level = level};
            if (!level || trace->rows.count > MOST_LEVELS)
                return error_set(error, "%" PRIu64 ": '%.40s' is not a heading such as 'LEVEL NODE SIZE 4'",
                                 number, line);
        } else if (names_left > 0 && *skip_blanks(line) != '\0') {
            texts_add(&trace->rows.items[trace->rows.count - 1].names, line);
            names_left--;
        }
    }
    return true;
}

static bool is_missing(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

static bool read_pcf(struct app_trace *trace, const char *path, struct reporter *reporter,
                     struct error *error)
{
    if (is_missing(path)) {
        reporter_say(reporter, REPORT_WARNING, "there is no %s, so the trace's own events have no labels",
                     path);
        return true;
    }
    if (!file_read_text(path, FILE_LIMIT_BYTES, &trace->pcf, error))
        return false;
    prv_names_parse_pcf(trace, trace->pcf.data);
    return true;
}

static bool read_row(struct app_trace *trace, const char *path, struct error *error)
{
    struct buffer text = {0};
    bool done =
        is_missing(path) ||
        (file_read_text(path, FILE_LIMIT_BYTES, &text, error) &&
         (prv_names_parse_row(trace, text.data, error) || error_set(error, "%s:%s", path, error->text)));
    free(text.data);
    return done;
}

bool prv_names_read(struct app_trace *trace, struct reporter *reporter, struct error *error)
{
    char *pcf = text_format("%s.pcf", trace->base);
    char *row = text_format("%s.row", trace->base);
    bool done = read_pcf(trace, pcf, reporter, error) && read_row(trace, row, error);
    free(pcf);
    free(row);
    return done;
}

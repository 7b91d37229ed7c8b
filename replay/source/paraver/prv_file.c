#include "replay/source/paraver/prv_file.h"

#include "replay/source/line_input.h"
#include "replay/source/paraver/prv_header.h"
#include "replay/source/paraver/prv_names.h"
#include "replay/source/paraver/prv_number.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum { RECORD_STATE = 1, RECORD_EVENTS = 2, RECORD_MESSAGE = 3, RECORD_COLLECTIVE = 4 };

/* Every record starts with these. */
enum { FIELD_KIND, FIELD_CPU, FIELD_APPLICATION, FIELD_TASK, FIELD_THREAD, FIELD_TIME, FIELD_COUNT };

/* Extrae's event types and values. */
enum {
    EXTRAE_SYSTEM_CLOCK = 40000050,
    EXTRAE_MPI_FIRST = 50000001,
    EXTRAE_MPI_OTHER = 50000003,
    EXTRAE_MPI_LAST = 50000005,
    EXTRAE_MPI_INIT = 31,
    EXTRAE_MPI_FINALIZE = 32,
};

/* Extrae's clock usually counts from the node's boot. From 2001 to 2255 it is taken for Unix time. */
static const uint64_t EARLIEST_UNIX_NS = UINT64_C(1000000000000000000);
static const uint64_t LATEST_UNIX_NS = UINT64_C(9000000000000000000);

enum { LINES_BETWEEN_PROGRESS = 1 << 16 };

struct prv_reader {
    struct app_records records; /* first, so that its address is the reader's */
    const struct app_trace *trace;
    struct line_input input;
    uint64_t fields[FIELD_COUNT]; /* the kind is 0 for a line that is no record */
    const char *rest;             /* what follows them */
    const char *fault;            /* of the current line */
};

/* Moves to the next line that is not blank, and leaves out the blanks around it. */
static bool next_line(struct prv_reader *reader)
{
    while (line_input_next(&reader->input)) {
        const char *text = reader->input.text;
        const char *end = text + reader->input.length;
        while (text < end && (*text == ' ' || *text == '\t'))
            text++;
        while (text < end && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        reader->records.text = text;
        reader->records.length = (size_t)(end - text);
        if (text < end)
            return true;
    }
    return false;
}

static bool next_record(struct app_records *records)
{
    struct prv_reader *reader = (struct prv_reader *)records;
    if (reader->fault || !next_line(reader))
        return false;
    const char *at = records->text;
    reader->fields[FIELD_KIND] = records->time = 0;
    /* Comments, and the communicators that follow the header. */
    if (*at == '#' || (at[1] == ':' && *at && strchr("cCiI", *at)))
        return true;
    for (unsigned i = 0; i < FIELD_COUNT; i++) {
        if (!prv_read_number(&at, &reader->fields[i]) || !prv_read_mark(&at, ':')) {
            reader->fault = "is not a record of whole numbers between colons";
            return false;
        }
    }
    reader->rest = at;
    records->time = reader->fields[FIELD_TIME];
    if (reader->fields[FIELD_KIND] < RECORD_STATE || reader->fields[FIELD_KIND] > RECORD_COLLECTIVE)
        reader->fault = "is no kind of record that Paraver has";
    return !reader->fault;
}

/* Leaves the header as the current line, unless the file has none. */
static struct prv_reader *open_reader(const struct app_trace *trace)
{
    struct prv_reader *reader = memory_zeroed(1, sizeof *reader);
    *reader = (struct prv_reader){.records = {.next = next_record, .text = ""}, .trace = trace};
    line_input_open(&reader->input, trace->path);
    next_line(reader);
    return reader;
}

struct app_records *prv_file_open(const struct app_trace *trace)
{
    return &open_reader(trace)->records;
}

static void destroy_reader(struct prv_reader *reader)
{
    line_input_close(&reader->input);
    line_input_destroy(&reader->input);
    free(reader);
}

static bool check_reader(const struct prv_reader *reader, struct error *error)
{
    const char *path = reader->trace->path;
    const struct line_input *input = &reader->input;
    if (reader->fault)
        return error_set(error, "%s:%" PRIu64 ": '%.*s' %s%s", path, input->line,
                         (int)MIN_OF(reader->records.length, (size_t)80), reader->records.text, reader->fault,
                         input->terminated ? "" : "; the file seems to be cut short");
    if (input->state == INPUT_CUT)
        return error_set(error, "%s:%" PRIu64 ": the compressed data are cut short", path, input->line);
    if (input->state == INPUT_FAILED && input->line > 1)
        return error_set(error, "%s:%" PRIu64 ": %s", path, input->line, input->cause);
    return input->state != INPUT_FAILED || error_set(error, "cannot read %s: %s", path, input->cause);
}

bool prv_file_close(struct app_records *records, struct error *error)
{
    struct prv_reader *reader = (struct prv_reader *)records;
    bool done = check_reader(reader, error);
    destroy_reader(reader);
    return done;
}

static bool read_header(struct app_trace *trace, struct error *error)
{
    struct prv_reader *reader = open_reader(trace);
    char *line = text_format("%.*s", (int)reader->records.length, reader->records.text);
    bool done = (*line || check_reader(reader, error)) &&
                (prv_header_parse(trace, line, error) ||
                 error_set(error, "%s:%" PRIu64 ": %s", trace->path, reader->input.line, error->text));
    free(line);
    destroy_reader(reader);
    return done;
}

bool prv_file_describe(struct app_trace *trace, const char *path, struct reporter *reporter,
                       struct error *error)
{
    static const char *const extensions[] = {".gz", ".zst", ".prv"};
    *trace = (struct app_trace){.path = text_copy(path), .base = text_copy(path)};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (text_ends_with(trace->base, extensions[i]))
            trace->base[strlen(trace->base) - strlen(extensions[i])] = '\0';
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "cannot merge into %s: name a .prv or .prv.gz file, not a pipe or directory",
                         path);
    return read_header(trace, error) && prv_names_read(trace, reporter, error);
}

struct inspection {
    struct app_trace *trace;
    size_t *first_tasks;             /* of each application, and after the last */
    const struct app_task *starting; /* the task that was the first to call MPI_Init */
};

/* The task of a record's thread, or NULL if the header has no such thread. */
static const struct app_task *find_task(const struct inspection *inspection, const uint64_t *fields)
{
    uint64_t application = fields[FIELD_APPLICATION] - 1;
    if (application >= inspection->trace->application_count)
        return NULL;
    const size_t *first = inspection->first_tasks + application;
    if (fields[FIELD_TASK] - 1 >= first[1] - first[0])
        return NULL;
    const struct app_task *task = &inspection->trace->tasks.items[first[0] + fields[FIELD_TASK] - 1];
    return fields[FIELD_THREAD] - 1 < task->thread_count ? task : NULL;
}

static void note_event(struct inspection *inspection, const struct app_task *task, uint64_t time,
                       uint64_t type, uint64_t value)
{
    struct app_trace *trace = inspection->trace;
    if (type / APP_TRACE_BLOCK_IDS < APP_TRACE_BLOCKS)
        trace->block_used[type / APP_TRACE_BLOCK_IDS] = true;
    trace->has_mpi |= type >= EXTRAE_MPI_FIRST && type <= EXTRAE_MPI_LAST;
    if (time > trace->end)
        return;
    if (type == EXTRAE_SYSTEM_CLOCK && trace->unix_start_ms == 0 && value >= EARLIEST_UNIX_NS &&
        value <= LATEST_UNIX_NS)
        trace->unix_start_ms = (int64_t)(value / 1000000) - app_trace_ms(trace, time);
    if (type != EXTRAE_MPI_OTHER)
        return;
    if (value == EXTRAE_MPI_INIT && !inspection->starting)
        inspection->starting = task;
    else if (value == 0 && task == inspection->starting && trace->mpi_start == 0)
        trace->mpi_start = time;
    else if (value == EXTRAE_MPI_FINALIZE)
        trace->mpi_end = MAX_OF(trace->mpi_end, time);
}

/* Returns what is wrong with the current record, or NULL. */
static const char *inspect_record(struct inspection *inspection, const struct prv_reader *reader)
{
    static const size_t least_numbers[] = {[RECORD_STATE] = 2, [RECORD_EVENTS] = 2, [RECORD_MESSAGE] = 9};
    uint64_t kind = reader->fields[FIELD_KIND];
    if (kind == RECORD_COLLECTIVE)
        return NULL; /* Paraver passes over them too */
    /* Such a record would appear on the rows that are added. */
    const struct app_task *task = find_task(inspection, reader->fields);
    if (!task)
        return "belongs to a thread that the header does not list";
    const char *at = reader->rest;
    size_t count = 0;
    uint64_t previous = 0;
    do {
        bool negative = prv_read_mark(&at, '-');
        uint64_t number;
        if (!prv_read_number(&at, &number))
            return "is not a record of whole numbers between colons";
        if (++count % 2 == 0 && kind == RECORD_EVENTS)
            note_event(inspection, task, reader->records.time, previous, negative ? -number : number);
        previous = number;
    } while (prv_read_mark(&at, ':'));
    if (at != reader->records.text + reader->records.length)
        return "is not a record of whole numbers between colons";
    return count < least_numbers[kind] || (kind == RECORD_EVENTS && count % 2) ? "lacks a field" : NULL;
}

/* Paraver's cutter leaves #DATE:CUTTER:PROGRAM:"PATH":OFFSET:BEGIN:END for each cut. */
static void inspect_comment(struct app_trace *trace, const struct app_records *records)
{
    if (!memmem(records->text, records->length, ":CUTTER:", strlen(":CUTTER:")))
        return;
    trace->was_cut = true;
    const char *at = records->text + records->length;
    for (unsigned colons = 0; colons < 3 && at > records->text;)
        colons += *--at == ':';
    uint64_t offset;
    if (prv_read_mark(&at, ':') && prv_read_number(&at, &offset) && offset / trace->ticks_per_ms < INT32_MAX)
        trace->cut_offset = MIN_OF(trace->cut_offset + offset, INT32_MAX * trace->ticks_per_ms);
}

bool prv_file_inspect(struct app_trace *trace, struct reporter *reporter, struct error *error)
{
    static const char task[] = "checking the trace";
    struct inspection inspection = {
        .trace = trace, .first_tasks = memory_zeroed(trace->application_count + 1, sizeof(size_t))};
    for (size_t i = 0; i < trace->tasks.count; i++)
        inspection.first_tasks[trace->tasks.items[i].application] = i + 1;
    struct prv_reader *reader = open_reader(trace);
    for (uint64_t lines = 1; next_record(&reader->records); lines++) {
        if (reader->fields[FIELD_KIND] != 0)
            reader->fault = inspect_record(&inspection, reader);
        else
            inspect_comment(trace, &reader->records);
        if (lines % LINES_BETWEEN_PROGRESS == 0)
            reporter_progress(reporter, task, MIN_OF(reader->records.time, trace->end), trace->end + 1);
    }
    reporter_progress(reporter, task, 1, 1);
    free(inspection.first_tasks);
    return prv_file_close(&reader->records, error);
}

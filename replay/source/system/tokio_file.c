#include "replay/source/system/tokio_file.h"

#include "common/record.h"
#include "replay/base/os/forked_task.h"
#include "replay/source/system/hdf5.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_TIMES = 1 << 18,
    MAX_COLUMNS = 1 << 16,
    MAX_VALUES = 1 << 28,
    MAX_CPU_S = 120,
    BLOCK_VALUES = 1 << 21,
};

#define H5LMT_TIMES "FSStepsGroup/FSStepsDataSet"
#define H5LMT_MISSING "FSMissingGroup/FSMissingDataSet"
#define OPERATION(name) \
    TOKIO_OPERATIONS, name, "mdtargets/" name "rates", "mdtargets/" name "s", "MDSOpsGroup/MDSOpsDataSet"

const struct tokio_series tokio_series[TOKIO_SERIES_COUNT] = {
    {TOKIO_BYTES, "read", "datatargets/readrates", "datatargets/readbytes",
     "OSTReadGroup/OSTBulkReadDataSet"},
    {TOKIO_BYTES, "written", "datatargets/writerates", "datatargets/writebytes",
     "OSTWriteGroup/OSTBulkWriteDataSet"},
    {TOKIO_OSS_CPU, "oss", "dataservers/cpuload", NULL, "OSSCPUGroup/OSSCPUDataSet"},
    {TOKIO_MDS_CPU, "mds", "mdservers/cpuload", NULL, "MDSCPUGroup/MDSCPUDataSet"},
    {OPERATION("open")},
    {OPERATION("close")},
    {OPERATION("mknod")},
    {OPERATION("link")},
    {OPERATION("unlink")},
    {OPERATION("mkdir")},
    {OPERATION("rmdir")},
    {OPERATION("rename")},
    {OPERATION("getxattr")},
    {OPERATION("statfs")},
    {OPERATION("setattr")},
    {OPERATION("getattr")},
};

/* Where a file holds a series. */
struct table {
    const char *name;
    hdf5_id values;
    hdf5_id missing; /* H5LMT's flags for the values */
    bool is_h5lmt;   /* then a time is a column of the dataset, unless it has only one */
    bool is_transposed;
    bool has_counts;
    uint64_t first, width; /* the targets or servers */
    double *times_s;
    uint64_t length;
};

/* What the child process sends: this, and then the samples of each series if they are wanted. */
struct answer {
    bool done;
    struct error error;
    struct tokio_outline outline;
};

static void table_close(struct table *table)
{
    hdf5_close(table->values);
    hdf5_close(table->missing);
    free(table->times_s);
}

static bool check_times(const struct table *table, const char *name, struct error *error)
{
    for (uint64_t i = 0; i < table->length; i++)
        if (!(table->times_s[i] > (i > 0 ? table->times_s[i - 1] : 0) &&
              table->times_s[i] * 1000 <= (double)TIME_MAX_MS))
            return error_set(error, "%.200s must hold rising Unix seconds, but number %" PRIu64 " is %.15g",
                             name, i + 1, table->times_s[i]);
    return true;
}

static bool read_times(struct table *table, hdf5_id file, struct error *error)
{
    struct texts named = {0};
    hdf5_read_texts(table->values, "timestamps", &named);
    char *name = table->is_h5lmt ? text_copy(H5LMT_TIMES)
                 : named.count > 0
                     ? text_copy(named.items[0])
                     : text_format("%.*s/timestamps", (int)strcspn(table->name, "/"), table->name);
    texts_destroy(&named);
    hdf5_id times = hdf5_open_dataset(file, name);
    struct hdf5_shape shape;
    bool done = false;
    if (times < 0 || !hdf5_shape_of(times, &shape) || shape.columns != 1 || shape.rows < 2) {
        error_format(error, "%.200s is not a list of two or more times", name);
    } else if (shape.rows > MAX_TIMES) {
        error_format(error, "%.200s has more than %d times; split the file", name, MAX_TIMES);
    } else {
        table->length = shape.rows;
        table->times_s = memory_zeroed(shape.rows, sizeof(double));
        done = hdf5_read(times, (struct hdf5_shape){0, 0}, shape, table->times_s, error) &&
               check_times(table, name, error);
    }
    hdf5_close(times);
    free(name);
    return done;
}

/* H5LMT has all operations in one dataset. */
static void choose_operation(struct table *table, const char *operation)
{
    struct texts names = {0};
    hdf5_read_texts(table->values, "OpNames", &names);
    size_t count = MIN_OF(names.count, table->width);
    while (table->first < count && strcmp(names.items[table->first], operation) != 0)
        table->first++;
    table->width = table->first < count;
    texts_destroy(&names);
}

static void find_missing_flags(struct table *table, hdf5_id file, struct hdf5_shape shape)
{
    struct hdf5_shape flags;
    hdf5_id missing = hdf5_open_dataset(file, H5LMT_MISSING);
    if (missing >= 0 && hdf5_shape_of(missing, &flags) && flags.rows == shape.rows &&
        flags.columns == shape.columns)
        table->missing = missing;
    else
        hdf5_close(missing);
}

/* Leaves the width 0 if the file lacks the series. Close the table whether or not this succeeds. */
static bool table_open(struct table *table, hdf5_id file, const struct tokio_series *series,
                       struct error *error)
{
    *table = (struct table){.values = -1, .missing = -1};
    const char *names[] = {series->rates, series->counts, series->h5lmt};
    for (size_t i = 0; i < COUNT_OF(names) && table->values < 0; i++)
        if ((table->name = names[i]))
            table->values = hdf5_open_dataset(file, table->name);
    if (table->values < 0)
        return true;
    table->has_counts = table->name == series->counts;
    table->is_h5lmt = table->name == series->h5lmt;
    struct hdf5_shape shape;
    if (!hdf5_shape_of(table->values, &shape))
        return error_set(error, "it has neither one dimension nor two");
    if (!read_times(table, file, error))
        return false;
    table->is_transposed = table->is_h5lmt && shape.columns > 1;
    table->width = table->is_transposed ? shape.rows : shape.columns;
    /* An H5LMT file of an unfinished day has room for more times than it lists. */
    uint64_t room = table->is_transposed ? shape.columns : shape.rows;
    if (room < table->length || (room > table->length && !table->is_h5lmt))
        return error_set(error, "it has %" PRIu64 " samples for %" PRIu64 " times", room, table->length);
    if (table->width > MAX_COLUMNS || table->width * table->length > MAX_VALUES)
        return error_set(error, "it has more than %d columns or %d values", MAX_COLUMNS, MAX_VALUES);
    if (table->is_h5lmt && series->kind == TOKIO_OPERATIONS)
        choose_operation(table, series->word);
    if (table->is_h5lmt && series->kind == TOKIO_OSS_CPU)
        find_missing_flags(table, file, shape);
    return true;
}

/* Times may have holes, so the step is the shortest distance between two. */
static double step_s_of(const struct table *table)
{
    double step_s = INFINITY;
    for (uint64_t i = 1; i < table->length; i++)
        step_s = fmin(step_s, table->times_s[i] - table->times_s[i - 1]);
    return step_s;
}

static void add_to_outline(struct tokio_outline *outline, const struct table *table)
{
    int64_t from_ms = llround(table->times_s[0] * 1000);
    int64_t to_ms = llround((table->times_s[table->length - 1] + step_s_of(table)) * 1000);
    outline->from_ms = outline->to_ms > 0 ? MIN_OF(outline->from_ms, from_ms) : from_ms;
    outline->to_ms = MAX_OF(outline->to_ms, to_ms);
    struct texts columns = {0};
    struct lustre_name name;
    hdf5_read_texts(table->values, table->is_h5lmt ? "OSTNames" : "columns", &columns);
    if (!*outline->file_system && columns.count > 0 && lustre_name_parse(columns.items[0], &name))
        memcpy(outline->file_system, name.file_system, sizeof name.file_system);
    texts_destroy(&columns);
}

/* TOKIO writes -0.0 for a missing value, and some of its releases wrote negative ones by mistake. */
static void add_value(struct tokio_sample *sample, double value)
{
    if (signbit(value) || !isfinite(value))
        return;
    sample->sum += value;
    sample->least = fmin(sample->least, value);
    sample->most = fmax(sample->most, value);
    sample->known++;
    sample->zeros += value == 0;
}

static bool read_block(const struct table *table, hdf5_id dataset, uint64_t first, uint64_t count,
                       double *values, struct error *error)
{
    return table->is_transposed ? hdf5_read(dataset, (struct hdf5_shape){table->first, first},
                                            (struct hdf5_shape){table->width, count}, values, error)
                                : hdf5_read(dataset, (struct hdf5_shape){first, table->first},
                                            (struct hdf5_shape){count, table->width}, values, error);
}

static bool read_samples(const struct table *table, struct buffer *samples, struct error *error)
{
    uint64_t block_length = MIN_OF(table->length, BLOCK_VALUES / table->width);
    double *values = memory_zeroed(block_length * table->width, sizeof(double));
    double *missing = memory_zeroed(block_length * table->width, sizeof(double));
    double step_s = step_s_of(table);
    bool done = true;
    for (uint64_t first = 0; done && first < table->length; first += block_length) {
        uint64_t count = MIN_OF(block_length, table->length - first);
        done = read_block(table, table->values, first, count, values, error) &&
               (table->missing < 0 || read_block(table, table->missing, first, count, missing, error));
        for (uint64_t time = 0; done && time < count; time++) {
            struct tokio_sample sample = {.time_ms = llround(table->times_s[first + time] * 1000),
                                          .least = INFINITY,
                                          .values = (uint32_t)table->width,
                                          .step_s = (float)step_s};
            for (uint64_t column = 0; column < table->width; column++) {
                uint64_t at = table->is_transposed ? column * count + time : time * table->width + column;
                if (missing[at] == 0)
                    add_value(&sample, table->has_counts ? values[at] / step_s : values[at]);
            }
            buffer_append(samples, &sample, sizeof sample);
        }
    }
    free(values);
    free(missing);
    return done;
}

/* `samples` may be NULL. */
static bool read_file(const char *path, struct tokio_outline *outline, struct buffer *samples,
                      struct error *error)
{
    hdf5_id file;
    if (!hdf5_open_file(path, &file, error))
        return error_set(error, "it is not an HDF5 file, or is damaged (%s)", error->text);
    bool done = true;
    for (size_t i = 0; done && i < TOKIO_SERIES_COUNT; i++) {
        struct table table;
        done = table_open(&table, file, &tokio_series[i], error);
        if (done && table.width > 0) {
            add_to_outline(outline, &table);
            outline->counts[i] = table.length;
            done = !samples || read_samples(&table, samples, error);
        }
        if (!done)
            error_format(error, "dataset %s: %s", table.name, error->text);
        table_close(&table);
    }
    hdf5_close(file);
    if (done && outline->to_ms == 0)
        return error_set(error, "it has none of TOKIO's datasets, such as %s", tokio_series[0].rates);
    return done;
}

struct request {
    const char *path;
    bool with_samples;
    pid_t parent;
};

static void answer_request(void *context, struct buffer *result)
{
    const struct request *request = context;
    struct answer answer = {0};
    buffer_append(result, &answer, sizeof answer);
    /* A task whose child failed is run again in the parent, which must not fail in the same way. */
    if (getpid() == request->parent) {
        error_format(&answer.error, "libhdf5 crashed or hung on it; it is probably damaged");
    } else {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_CPU_S, MAX_CPU_S});
        answer.done =
            hdf5_load(&answer.error) &&
            read_file(request->path, &answer.outline, request->with_samples ? result : NULL, &answer.error);
    }
    memcpy(result->data, &answer, sizeof answer);
}

static bool read_in_child(struct tokio_file *file, bool with_samples, struct error *error)
{
    struct request request = {file->path, with_samples, getpid()};
    struct forked_task task = {0};
    forked_task_start(&task, answer_request, &request);
    while (!forked_task_finish(&task, -1, &file->memory))
        continue;
    forked_task_cancel(&task);
    struct answer answer;
    memcpy(&answer, file->memory.data, sizeof answer);
    if (answer.done)
        file->outline = answer.outline;
    if (!answer.done || !with_samples)
        tokio_file_unload(file);
    return answer.done || error_set(error, "cannot read the series %s: %s", file->path, answer.error.text);
}

bool tokio_file_open(struct tokio_file *file, const char *path, struct error *error)
{
    *file = (struct tokio_file){.path = path};
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return error_set(error, "cannot read the series %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, "cannot read the series %s: it is a directory or a pipe, not a file", path);
    return read_in_child(file, false, error);
}

bool tokio_file_load(struct tokio_file *file, struct error *error)
{
    if (file->memory.data)
        return true;
    if (!read_in_child(file, true, error))
        return false;
    const struct tokio_sample *next = (const void *)(file->memory.data + sizeof(struct answer));
    for (size_t i = 0; i < TOKIO_SERIES_COUNT; next += file->outline.counts[i++])
        file->samples[i] = next;
    return true;
}

void tokio_file_unload(struct tokio_file *file)
{
    free(file->memory.data);
    *file = (struct tokio_file){.path = file->path, .outline = file->outline};
}

#include "tests/host/files.h"

#include "common/crc32c.h"
#include "common/timeline_name.h"
#include "plugin/writer.h"
#include "tests/host/earl.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

static FILE *open_to_append(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    FILE *file = fopen(path, "a");
    if (!file)
        die("cannot write %s: %s", path, strerror(errno));
    return file;
}

static void close_file(FILE **file)
{
    if (*file && (ferror(*file) || fclose(*file) != 0))
        die("cannot write a file: %s", strerror(errno));
    *file = NULL;
}

static FILE *csv_files[RECORD_KIND_END];

/* Slots from `first` to `last`, in the order of EAR 5's signature. The GPUs follow. */
static const struct {
    unsigned first, last;
} csv_runs[] = {{SLOT_AVG_CPUFREQ, SLOT_INSTRUCTIONS},
                {SLOT_GFLOPS, SLOT_GFLOPS},
                {SLOT_L1_MISSES, SLOT_L3_MISSES},
                {SLOT_SPOPS_SINGLE, SLOT_TEMPERATURE_LAST}};

/* The column's name if there is no record. */
static void print_cell(FILE *file, enum record_kind kind, unsigned slot, const struct record *record)
{
    char name[COLUMN_NAME_BYTES];
    const struct metric *metric = catalogue_at(slot);
    union value value = record && record_has(record, slot) ? record->values[slot] : (union value){0};
    if (!record)
        fprintf(file, ";%s",
                kind == RECORD_APPLICATION && metric->aliases ? metric->aliases
                                                              : catalogue_column(slot, kind, name));
    else if (metric->type == TYPE_REAL)
        fprintf(file, ";%f", value.real);
    else
        fprintf(file, ";%" PRId64, value.integer);
}

static void print_signature(FILE *file, enum record_kind kind, const struct record *record)
{
    for (size_t i = 0; i < COUNT_OF(csv_runs); i++)
        for (unsigned slot = csv_runs[i].first; slot <= csv_runs[i].last; slot++)
            print_cell(file, kind, slot, record);
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        for (unsigned slot = SLOT_GPU_POWER; slot <= SLOT_GPU_MEM_TEMPERATURE; slot += WIDTH_GPU)
            print_cell(file, kind, slot + gpu, record);
}

static void print_date(FILE *file, time_t second, bool day_first)
{
    char text[32];
    strftime(text, sizeof text, day_first ? "%d-%m-%Y %H:%M:%S" : "%Y-%m-%d %H:%M:%S", gmtime(&second));
    fprintf(file, ";%s", text);
}

static FILE *open_csv(const char *directory, const char *node, enum record_kind kind)
{
    char path[PATH_MAX];
    const char *word = kind == RECORD_LOOP ? "loops" : "apps";
    snprintf(path, sizeof path, "%s/%s/job_%s_%s.csv", directory, word, node, word);
    FILE *file = open_to_append(path);
    if (ftell(file) > 0)
        return file;
    fputs(kind == RECORD_LOOP
              ? "JOBID;STEPID;APPID;NODENAME"
              : "NODENAME;JOBID;STEPID;APPID;USERID;GROUPID;JOBNAME;USER_ACC;ENERGY_TAG;POLICY;"
                "POLICY_TH;START_TIME;END_TIME;START_DATE;END_DATE",
          file);
    print_signature(file, kind, NULL);
    fputs(kind == RECORD_LOOP ? ";LOOPID;LOOP_NEST_LEVEL;LOOP_SIZE;TIMESTAMP;ELAPSED;DATE\n" : "\n", file);
    return file;
}

void csv_file_add(const char *directory, const struct lane_key *lane, int64_t start_ms, enum record_kind kind,
                  const struct record *record)
{
    if (kind == RECORD_EVENT)
        return;
    if (!csv_files[kind])
        csv_files[kind] = open_csv(directory, lane->node, kind);
    FILE *file = csv_files[kind];
    if (kind == RECORD_LOOP) {
        int64_t second = record->time_ms / 1000;
        fprintf(file, "%" PRIu64 ";%u;%" PRIu64 ";%s", lane->job, lane->step, lane->app, lane->node);
        print_signature(file, kind, record);
        fprintf(file, ";1;1;1;%" PRId64 ";%" PRId64, second, second - start_ms / 1000);
        print_date(file, second, true);
    } else {
        fprintf(file, "%s;%" PRIu64 ";%u;%" PRIu64 ";%s;%s;%s;%s; ;%s;0.000000", lane->node, lane->job,
                lane->step, lane->app, record_text(record, SLOT_USER), record_text(record, SLOT_GROUP),
                record_text(record, SLOT_JOB_NAME), record_text(record, SLOT_ACCOUNT),
                record_text(record, SLOT_POLICY));
        print_cell(file, kind, SLOT_EARL_START, record);
        print_cell(file, kind, SLOT_EARL_END, record);
        print_date(file, record->values[SLOT_EARL_START].integer, false);
        print_date(file, record->values[SLOT_EARL_END].integer, false);
        print_signature(file, kind, record);
    }
    fputc('\n', file);
}

void csv_file_close(void)
{
    close_file(&csv_files[RECORD_LOOP]);
    close_file(&csv_files[RECORD_APPLICATION]);
}

static struct {
    FILE *file;
    struct block_encoder *encoder;
    struct block_label labels[RECORD_KIND_END];
    struct batch batches[RECORD_KIND_END];
} sealed;

static void seal_batch(enum record_kind kind)
{
    struct batch *batch = &sealed.batches[kind];
    if (batch->count == 0)
        return;
    struct block_bytes block = block_encode(sealed.encoder, &sealed.labels[kind], batch->rows, batch->count);
    fwrite(block.data, 1, block.size, sealed.file);
    sealed.labels[kind].sequence += batch->count;
    batch_clear(batch);
}

void sealed_file_add(const char *prefix, const struct lane_key *lane, enum record_kind kind,
                     const struct record *record)
{
    if (!sealed.file) {
        char path[PATH_MAX];
        sealed.encoder = sealed.encoder ? sealed.encoder : block_encoder_create(NULL);
        if (!sealed.encoder || !timeline_name(path, sizeof path, prefix, lane->node, lane->job))
            die("cannot start a timeline under %s", prefix);
        sealed.file = open_to_append(path);
        uint64_t writer = (uint64_t)crc32c(lane->step, (const uint8_t *)path, strlen(path)) << 32 | lane->app;
        for (enum record_kind each = RECORD_LOOP; each < RECORD_KIND_END; each++)
            sealed.labels[each] = (struct block_label){each, *lane, writer, 0};
    }
    batch_add(&sealed.batches[kind], record);
    if (sealed.batches[kind].count == WRITER_SEAL_RECORDS || batch_is_full(&sealed.batches[kind]))
        seal_batch(kind);
}

void sealed_file_close(void)
{
    for (enum record_kind kind = RECORD_LOOP; kind < RECORD_KIND_END; kind++)
        seal_batch(kind);
    close_file(&sealed.file);
}

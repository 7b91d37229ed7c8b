#include "plugin/daemon.h"

#include "common/extras.h"
#include "common/timeline_name.h"
#include "plugin/notice.h"
#include "plugin/writer.h"

#include <errno.h>
#include <stdlib.h>

enum { MOST_STEPS = 1024, MOST_WAITING = 16, APPLICATION_BYTES = 4096, FIRST_DAEMON_EVENT = 100 };

/* Each step is a writer of its own, so that its file holds all of that writer's sequence numbers. */
struct daemon_step {
    uint64_t job; /* 0 in a free place */
    uint32_t id;
    bool has_coverage;
    uint64_t used_at; /* in periods */
    uint64_t writer;
    uint64_t sequences[RECORD_KIND_END];
    struct coverage coverage;
};

/* An application record that could not be written. */
struct waiting_application {
    uint64_t job; /* 0 in a free place */
    size_t size;
    uint8_t bytes[APPLICATION_BYTES];
};

struct daemon {
    const char *prefix;
    bool keeps_earl_records;
    char node[TEXT_MAX_BYTES + 1];
    struct block_encoder *encoder;
    struct extras extras;
    struct outlet file;
    struct record sample;
    struct daemon_step steps[MOST_STEPS];
    struct waiting_application waiting[MOST_WAITING];
    struct periods periods;
    struct batch samples;
};

struct daemon *daemon_create(const char *prefix, bool keeps_earl_records)
{
    struct daemon *daemon = calloc(1, sizeof *daemon);
    if (!daemon || !(daemon->encoder = block_encoder_create(&daemon->extras))) {
        free(daemon);
        return NULL;
    }
    extras_all_gpus_slot(&daemon->extras); /* the first extra, where the samples put it */
    daemon->prefix = prefix;
    daemon->keeps_earl_records = keeps_earl_records;
    daemon->file.kind = OUTLET_DAEMON;
    return daemon;
}

static void note_node(struct daemon *daemon, const char *node)
{
    size_t length = strnlen(node, TEXT_MAX_BYTES);
    memcpy(daemon->node, node, length);
    daemon->node[length] = '\0';
}

static bool append(struct daemon *daemon, uint64_t job, struct block_bytes block)
{
    if (!timeline_daemon_name(daemon->file.path, PATH_MAX, daemon->prefix, daemon->node, job))
        return notice_write(daemon->prefix, ENAMETOOLONG);
    int cause = outlet_append(&daemon->file, block);
    outlet_close(&daemon->file);
    return notice_write(daemon->file.path, cause);
}

static bool has_ended(const struct daemon_step *step)
{
    return step->has_coverage && coverage_has_ended(&step->coverage);
}

/* A requeued job runs its steps again, so one that has ended is not found. The longest unused makes room. */
static struct daemon_step *running_step(struct daemon *daemon, uint64_t job, uint32_t id)
{
    struct daemon_step *found = NULL;
    struct daemon_step *spare = daemon->steps;
    for (struct daemon_step *step = daemon->steps; !found && step < daemon->steps + MOST_STEPS; step++) {
        if (step->job == job && step->id == id && !has_ended(step))
            found = step;
        else if (spare->job != 0 && (step->job == 0 || step->used_at < spare->used_at))
            spare = step;
    }
    if (!found) {
        found = spare;
        *found = (struct daemon_step){.job = job, .id = id, .writer = writer_fresh_id(daemon->node)};
    }
    found->used_at = daemon->periods.count;
    return found;
}

static struct block_label label_of(const struct daemon *daemon, const struct daemon_step *step,
                                   enum record_kind kind, uint64_t app)
{
    return (struct block_label){
        kind, {step->job, app, step->id, daemon->node}, step->writer, step->sequences[kind]};
}

/* Samples that cannot be written are made again the next time. */
static void write_samples(struct daemon *daemon, struct daemon_step *step)
{
    struct batch *samples = &daemon->samples;
    do {
        struct coverage coverage = step->coverage;
        batch_clear(samples);
        while (samples->count < WRITER_SEAL_RECORDS &&
               coverage_next(&coverage, &daemon->periods, &daemon->sample))
            batch_add(samples, &daemon->sample);
        struct block_label label = label_of(daemon, step, RECORD_LOOP, 0);
        if (samples->count > 0 &&
            !append(daemon, step->job, block_encode(daemon->encoder, &label, samples->rows, samples->count)))
            return;
        step->sequences[RECORD_LOOP] += samples->count;
        step->coverage = coverage;
    } while (samples->count == WRITER_SEAL_RECORDS);
}

static void keep_waiting(struct daemon *daemon, uint64_t job, struct block_bytes block)
{
    struct waiting_application *waiting = daemon->waiting;
    while (waiting < daemon->waiting + MOST_WAITING - 1 && waiting->job != 0)
        waiting++;
    if (block.size > sizeof waiting->bytes)
        return;
    waiting->job = job;
    waiting->size = block.size;
    memcpy(waiting->bytes, block.data, block.size);
}

static void write_waiting(struct daemon *daemon)
{
    for (struct waiting_application *waiting = daemon->waiting; waiting < daemon->waiting + MOST_WAITING;
         waiting++)
        if (waiting->job != 0 &&
            append(daemon, waiting->job, (struct block_bytes){waiting->bytes, waiting->size}))
            waiting->job = 0;
}

void daemon_flush(struct daemon *daemon)
{
    write_waiting(daemon);
    for (struct daemon_step *step = daemon->steps; step < daemon->steps + MOST_STEPS; step++) {
        if (step->job == 0 || !step->has_coverage)
            continue;
        /* Nothing shows that a running step has lived on since it was last named. */
        struct coverage *coverage = &step->coverage;
        int64_t end_s = coverage->end_s;
        if (!has_ended(step)) {
            coverage_start(coverage, 0);
            coverage->end_s = coverage->until_s;
        }
        write_samples(daemon, step);
        coverage->end_s = end_s;
    }
}

void daemon_add_period(struct daemon *daemon, const struct ear_period *period)
{
    if (!periods_add(&daemon->periods, period))
        return;
    note_node(daemon, period->node);
    write_waiting(daemon);
    /* A step can end between eard's making a period that names it and reporting that. */
    bool names_running_step = period->job != 0;
    for (struct daemon_step *step = daemon->steps; step < daemon->steps + MOST_STEPS; step++) {
        if (step->job == 0 || !has_ended(step))
            continue;
        if (step->job == period->job && step->id == (uint32_t)period->step)
            names_running_step = false;
        write_samples(daemon, step);
        if (coverage_is_complete(&step->coverage))
            step->job = 0;
    }
    if (!names_running_step)
        return;
    struct daemon_step *step = running_step(daemon, period->job, (uint32_t)period->step);
    if (!step->has_coverage)
        step->coverage = coverage_from_latest(&daemon->periods);
    step->has_coverage = true;
    write_samples(daemon, step);
}

static bool are_equal(const struct record *record, unsigned a, unsigned b)
{
    return record_number(record, a) == record_number(record, b);
}

/* EARL fills the daemon's power figures of a step's further programs from its own, and eard passes them on.
 */
static bool is_from_earl(enum record_kind kind, const struct record *record)
{
    if (kind == RECORD_EVENT)
        return record_number(record, SLOT_EVENT_TYPE) < FIRST_DAEMON_EVENT;
    return kind == RECORD_LOOP || (record_number(record, SLOT_EARL_END) > 0 &&
                                   are_equal(record, SLOT_DAEMON_TIME, SLOT_ITERATION_TIME) &&
                                   are_equal(record, SLOT_DAEMON_MAX_DC_POWER, SLOT_DC_POWER) &&
                                   are_equal(record, SLOT_DAEMON_MIN_DC_POWER, SLOT_DC_POWER));
}

bool daemon_wants(const struct daemon *daemon, enum record_kind kind, const struct lane_key *lane,
                  const struct record *record)
{
    return lane->job != 0 && (daemon->keeps_earl_records || !is_from_earl(kind, record));
}

/* Without EARL the signature is all zeros, which are no measurements. */
static void mark_application(struct record *record)
{
    if (record_number(record, SLOT_EARL_ENABLED) == 0) {
        for (unsigned slot = 0; slot < SLOT_EXTRA; slot++)
            if (catalogue_at(slot)->records == IN_SIGNATURE)
                slotset_remove(&record->present, slot);
    }
    record_set_number(record, SLOT_FROM_DAEMON, 1);
}

static int64_t second_of(const struct record *record, unsigned slot)
{
    return record_has(record, slot) ? record->values[slot].integer : 0;
}

static void end_step(struct daemon *daemon, struct daemon_step *step, const struct record *application)
{
    int64_t start_s = second_of(application, SLOT_JOB_START);
    int64_t end_s = second_of(application, SLOT_JOB_END);
    /* Samples that end before the start are of an earlier run, whose end eard never reported. */
    if (!step->has_coverage || step->coverage.until_s < start_s)
        step->coverage = coverage_from(&daemon->periods, start_s > 0 ? start_s : end_s);
    step->has_coverage = true;
    coverage_start(&step->coverage, start_s);
    coverage_end(&step->coverage, &daemon->periods, end_s);
    write_samples(daemon, step);
}

void daemon_add(struct daemon *daemon, enum record_kind kind, const struct lane_key *lane,
                struct record *record)
{
    note_node(daemon, lane->node);
    struct daemon_step *step = running_step(daemon, lane->job, lane->step);
    if (kind == RECORD_APPLICATION && !is_from_earl(kind, record)) {
        mark_application(record);
        end_step(daemon, step, record);
    }
    struct block_label label = label_of(daemon, step, kind, lane->app);
    step->sequences[kind]++;
    struct block_bytes block = block_encode_record(daemon->encoder, &label, record);
    if (!append(daemon, lane->job, block) && kind == RECORD_APPLICATION)
        keep_waiting(daemon, lane->job, block);
}

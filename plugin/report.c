/* libear exports the same names as this file, so no entry point may call another: it would reach EARL's. */
#include "plugin/report.h"

#include "common/setting.h"
#include "plugin/context.h"
#include "plugin/daemon.h"
#include "plugin/guard.h"
#include "plugin/neighbours.h"
#include "plugin/notice.h"
#include "plugin/sanity.h"
#include "plugin/writer.h"

#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <time.h>

enum { REMEMBERED_BYTES = 8192 };

/* The bytes of the last call of one kind. */
struct last_call {
    size_t size;
    uint8_t bytes[REMEMBERED_BYTES];
};

struct recorder {
    pid_t owner;
    bool inherited;    /* forked, and has not had an init or a loop of its own */
    bool called;       /* something other than an init has come since the last init */
    bool listed_twice; /* EAR_REPORT_ADD names us twice, so every call comes twice */
    bool checked[STRUCT_COUNT];
    struct last_call last[STRUCT_EVENT + 1];
    struct error error;
    struct setup setup;
    struct extractor extractor;
    struct sanity sanity;
    struct context context;
    struct neighbours neighbours;
    struct daemon *daemon; /* inside eard, where it takes the writer's place; else NULL */
    struct writer writer;
};

/* EARL gives a plug-in nowhere else to keep state. It is never freed, since no call is certainly the last. */
static struct recorder *recorder;
/* Lets the calls of a process that records nothing return without a system call. */
static atomic_bool recording;

static bool is_master(const struct report_id *id)
{
    return !id || id->master_rank >= 0;
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void start_afresh(void)
{
    writer_reset(&recorder->writer);
    for (size_t i = 0; i < COUNT_OF(recorder->last); i++)
        recorder->last[i].size = 0;
}

/* What a forked child inherits is the parent's to write, and another thread may have left it half changed. */
static bool enter(struct guard *guard)
{
    if (!guard_enter(guard)) {
        NOTICE(
            "a write has hung for seconds; is the file system down? Records are dropped until it returns.");
        return false;
    }
    if (recorder && recorder->owner != guard->pid) {
        start_afresh();
        recorder->owner = guard->pid;
        recorder->inherited = recorder->called = true;
    }
    return true;
}

/*
 * Pages are private memory only once they are touched, and most of these never are. With transparent huge
 * pages, the first touch would take 2 MiB.
 */
static bool create_recorder(pid_t pid)
{
    static _Alignas(4096) struct recorder storage;
    struct recorder *fresh = &storage;
    madvise(fresh, sizeof *fresh, MADV_NOHUGEPAGE);
    size_t size = block_encoder_bytes();
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    madvise(memory, size, MADV_NOHUGEPAGE);
    fresh->writer.encoder = block_encoder_place(memory, NULL);
    if (!fresh->writer.encoder) {
        munmap(memory, size);
        return false;
    }
    fresh->writer.prefix = fresh->setup.prefix;
    fresh->writer.context = &fresh->context.record;
    fresh->owner = pid;
    fresh->called = true;
    recorder = fresh;
    return true;
}

static bool prepare_for_job(void)
{
    context_read(&recorder->context, recorder->extractor.layout.name, recorder->setup.host.version);
    recorder->writer.site = recorder->setup.uses_site ? &recorder->setup.site : NULL;
    neighbours_start(&recorder->neighbours);
    return true;
}

/* eard calls init again when it reloads its configuration, while its jobs go on. */
static bool prepare_for_daemon(void)
{
    if (!recorder->daemon)
        recorder->daemon = daemon_create(recorder->setup.prefix, setting_is_on("EARVIZ_DAEMON_LOOPS"));
    return recorder->daemon || error_set(&recorder->error, "out of memory.");
}

static bool begin(pid_t pid, const void *caller)
{
    if (recorder) {
        writer_finish(&recorder->writer);
        start_afresh();
    }
    if (!setting_prefix() && !setting_site_prefix())
        return false;
    notice_prepare();
    if (!recorder && !create_recorder(pid)) {
        NOTICE("not recording: out of memory.");
        return false;
    }
    recorder->listed_twice = !recorder->called;
    recorder->inherited = recorder->called = false;
    memset(recorder->checked, 0, sizeof recorder->checked);
    sanity_start(&recorder->sanity, &recorder->setup);
    if (setup_read(&recorder->setup, &recorder->extractor, caller, &recorder->error) &&
        (recorder->setup.in_daemon ? prepare_for_daemon() : prepare_for_job()))
        return true;
    NOTICE("not recording: ", recorder->error.text);
    return false;
}

/* With csv_ts.so loaded, a workflow's application comes twice, however often we are listed. */
static bool is_repeat(enum ear_struct which, const uint8_t *bytes, size_t size)
{
    struct last_call *last = &recorder->last[which];
    if (size > sizeof last->bytes || (which != STRUCT_APPLICATION && !recorder->listed_twice))
        return false;
    if (size == last->size && memcmp(bytes, last->bytes, size) == 0)
        return true;
    memcpy(last->bytes, bytes, size);
    last->size = size;
    return false;
}

static const enum record_kind kinds[] = {
    [STRUCT_LOOP] = RECORD_LOOP, [STRUCT_APPLICATION] = RECORD_APPLICATION, [STRUCT_EVENT] = RECORD_EVENT};

static void take_from_earl(enum ear_struct which, const uint8_t *bytes, int64_t time_ms)
{
    struct extractor *extractor = &recorder->extractor;
    /* From 5.2, EAR sends its estimates of CPU savings with the job, step and node left blank. */
    if (which == STRUCT_EVENT && extractor->node[0] == '\0') {
        if (recorder->writer.id == 0)
            return;
        extractor->lane = recorder->writer.lane;
    }
    const char *fault =
        recorder->checked[which] ? NULL : sanity_fault(&recorder->sanity, extractor, which, time_ms);
    recorder->checked[which] = true;
    if (fault) {
        NOTICE("not recording: ", recorder->setup.forced ? "EARVIZ_LAYOUT is " : "EAR measures as ",
               extractor->layout.name, ", but a record does not fit: ", fault, (". " EAR_LAYOUT_ADVICE));
        writer_finish(&recorder->writer);
        atomic_store(&recording, false);
        return;
    }
    extract_extension(extractor, which, bytes);
    if (which != STRUCT_EVENT)
        neighbours_add(&recorder->neighbours, kinds[which], &extractor->record);
    writer_add(&recorder->writer, kinds[which], &extractor->lane, &extractor->record);
}

/* Any user can have eard pass a record on, so each is checked, and a bad one does not end the recording. */
static void take_from_daemon(enum ear_struct which, int64_t time_ms)
{
    struct extractor *extractor = &recorder->extractor;
    if (!daemon_wants(recorder->daemon, kinds[which], &extractor->lane, &extractor->record))
        return;
    const char *fault = sanity_fault(&recorder->sanity, extractor, which, time_ms);
    if (fault)
        NOTICE("left out a record that does not fit the layout ", extractor->layout.name, ": ", fault, ".");
    else
        daemon_add(recorder->daemon, kinds[which], &extractor->lane, &extractor->record);
}

static void take_struct(enum ear_struct which, const uint8_t *bytes)
{
    struct extractor *extractor = &recorder->extractor;
    int64_t time_ms = now_ms();
    extract_struct(extractor, which, bytes);
    extractor->record.time_ms = extract_time_ms(extractor->second, time_ms);
    if (recorder->daemon)
        take_from_daemon(which, time_ms);
    else
        take_from_earl(which, bytes, time_ms);
}

static void take_periods(const uint8_t *bytes, unsigned count)
{
    bool has_gpus = recorder->extractor.layout.shapes[STRUCT_LOOP].roles[ROLE_GPUS].size > 0;
    size_t size = has_gpus ? sizeof(struct ear_period) : offsetof(struct ear_period, gpus_j);
    recorder->called = true;
    for (unsigned i = 0; i < count; i++) {
        struct ear_period period = {0};
        memcpy(&period, bytes + i * size, size);
        period.node[sizeof period.node - 1] = '\0';
        const char *fault = sanity_node_fault(&recorder->sanity, period.node);
        if (fault)
            NOTICE("left out periodic metrics that do not fit: ", fault, ".");
        else
            daemon_add_period(recorder->daemon, &period);
    }
}

static void take_call(enum ear_struct which, const uint8_t *bytes, unsigned count)
{
    size_t size = recorder->extractor.layout.shapes[which].size;
    recorder->called = true;
    /* Inside fork, and in 4.3 at the child's exit, EARL repeats the parent's summary events. */
    recorder->inherited &= which != STRUCT_LOOP;
    if ((recorder->inherited && which == STRUCT_EVENT) || is_repeat(which, bytes, size * count))
        return;
    for (unsigned i = 0; i < count && atomic_load(&recording); i++)
        take_struct(which, bytes + i * size);
}

static int take(const struct report_id *id, enum ear_struct which, const void *structs, unsigned count)
{
    if (!atomic_load(&recording) || !is_master(id) || !structs || count == 0)
        return 0;
    struct guard guard;
    if (enter(&guard))
        take_call(which, structs, count);
    guard_leave(&guard);
    return 0;
}

/* Also runs at exit, for an MPI program that never calls MPI_Finalize and so gets no dispose. */
__attribute__((destructor)) static void flush(void)
{
    if (!atomic_load(&recording))
        return;
    struct guard guard;
    if (enter(&guard)) {
        recorder->called = true;
        if (!recorder->inherited && recorder->daemon)
            daemon_flush(recorder->daemon);
        else if (!recorder->inherited)
            writer_finish(&recorder->writer);
    }
    guard_leave(&guard);
}

int report_init(const struct report_id *id, const void *configuration)
{
    (void)configuration;
    /* Calls under another rank's id are ignored one by one, and do not end what a master began. */
    if (!is_master(id))
        return 0;
    struct guard guard;
    if (enter(&guard))
        atomic_store(&recording, begin(guard.pid, __builtin_return_address(0)));
    guard_leave(&guard);
    return 0;
}

int report_loops(const struct report_id *id, const void *loops, unsigned count)
{
    return take(id, STRUCT_LOOP, loops, count);
}

int report_events(const struct report_id *id, const void *events, unsigned count)
{
    return take(id, STRUCT_EVENT, events, count);
}

int report_applications(const struct report_id *id, const void *applications, unsigned count)
{
    return take(id, STRUCT_APPLICATION, applications, count);
}

int report_misc(const struct report_id *id, unsigned type, const void *data, unsigned count)
{
    return type == REPORT_MISC_APPLICATION ? take(id, STRUCT_APPLICATION, data, count) : 0;
}

int report_periodic_metrics(const struct report_id *id, const void *periods, unsigned count)
{
    if (!atomic_load(&recording) || !is_master(id) || !periods)
        return 0;
    struct guard guard;
    if (enter(&guard) && recorder->daemon)
        take_periods(periods, count);
    guard_leave(&guard);
    return 0;
}

int report_dispose(const struct report_id *id)
{
    (void)id;
    flush();
    return 0;
}

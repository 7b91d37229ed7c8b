#include "plugin/writer.h"

#include "common/crc32c.h"
#include "common/timeline_name.h"
#include "plugin/guard.h"
#include "plugin/notice.h"

#include <errno.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static bool append(struct outlet *outlet, struct block_bytes block)
{
    return notice_write(outlet->path, outlet_append(outlet, block));
}

static struct block_label label_of(const struct writer *writer, enum record_kind kind, uint64_t sequence)
{
    return (struct block_label){kind, writer->lane, writer->id, sequence};
}

uint64_t writer_fresh_id(const char *node)
{
    uint64_t id;
    if (getrandom(&id, sizeof id, GRND_NONBLOCK) != sizeof id) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        uint32_t place = crc32c((uint32_t)getpid(), (const uint8_t *)node, strlen(node));
        id = ((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec) ^ (uint64_t)place << 32;
    }
    return id ? id : 1;
}

static bool name_tail(const struct writer *writer, char *path, uint64_t number)
{
    return timeline_tail_name(path, PATH_MAX, writer->file.path, writer->id, number);
}

static bool start(struct writer *writer, const struct lane_key *lane)
{
    size_t length = strnlen(lane->node, TEXT_MAX_BYTES);
    memcpy(writer->node, lane->node, length);
    writer->node[length] = '\0';
    writer->lane = (struct lane_key){lane->job, lane->app, lane->step, writer->node};
    /* A seal can fall inside an MPI call, so the nodes of a job should not all seal at once. */
    writer->seal_at =
        WRITER_SEAL_RECORDS - crc32c(0, (const uint8_t *)writer->node, length) % (WRITER_SEAL_RECORDS / 2);
    writer->file.kind = OUTLET_NODE;
    writer->tail.kind = OUTLET_TAIL;
    writer->spare.kind = OUTLET_SPARE;
    writer->file.site = writer->tail.site = writer->spare.site = writer->site;
    writer->id = writer_fresh_id(writer->node);
    writer->looked_s = guard_steady_seconds();
    if (timeline_name(writer->file.path, PATH_MAX, writer->prefix, writer->node, lane->job) &&
        name_tail(writer, writer->tail.path, 0))
        return true;
    writer->id = 0;
    return notice_write(writer->prefix, ENAMETOOLONG);
}

/* The spare tail is never removed once it has a record. One that reaches the size limit gets a successor. */
static bool append_to_spare(struct writer *writer, struct block_bytes blocks)
{
    int cause = writer->has_spare ? outlet_append(&writer->spare, blocks) : EFBIG;
    if (cause == EFBIG && name_tail(writer, writer->spare.path, writer->last_tail + 1)) {
        outlet_close(&writer->spare);
        cause = outlet_append(&writer->spare, blocks);
        writer->has_spare = cause == 0;
        writer->last_tail += writer->has_spare;
        if (!writer->has_spare)
            unlink(writer->spare.path);
    }
    outlet_close(&writer->spare);
    return cause == 0;
}

static bool append_for_good(struct writer *writer, struct block_bytes blocks)
{
    return append(&writer->file, blocks) || append_to_spare(writer, blocks);
}

static void write_backlog(struct writer *writer)
{
    if (writer->backlog_size > 0 &&
        append_for_good(writer, (struct block_bytes){writer->backlog, writer->backlog_size}))
        writer->backlog_size = 0;
}

/* For a record that no seal will cover. Half of the backlog is kept for applications, which matter most. */
static void write_unsealed(struct writer *writer, const struct block_label *label,
                           const struct record *record)
{
    struct block_bytes block = block_encode_record(writer->encoder, label, record);
    size_t room = sizeof writer->backlog / (label->kind == RECORD_APPLICATION ? 1 : 2);
    if (append_for_good(writer, block) || writer->backlog_size + block.size > room)
        return;
    memcpy(writer->backlog + writer->backlog_size, block.data, block.size);
    writer->backlog_size += block.size;
}

/* Also makes the node's file, which readers expect to be there before a tail is. */
static void state_context(struct writer *writer)
{
    struct block_label label = label_of(writer, RECORD_CONTEXT, 0);
    if (!writer->has_context)
        write_unsealed(writer, &label, writer->context);
    writer->has_context = true;
}

/* A deleted file can be read while it is open. The node's writers all choose one name, so one copies it. */
static bool rescue_file(struct writer *writer)
{
    uint64_t inode = outlet_deleted_inode(&writer->file);
    if (inode == 0 || !timeline_tail_name(writer->scratch_path, PATH_MAX, writer->file.path, 0, inode))
        return false;
    int cause = outlet_copy(&writer->file, writer->scratch_path);
    return cause == 0 || cause == EEXIST;
}

/* Writes to a deleted file succeed, so the path is looked at before anything that should last goes there. */
static void prepare_file(struct writer *writer)
{
    if (outlet_is_lost(&writer->file)) {
        if (rescue_file(writer))
            NOTICE(writer->file.path, " was deleted while the job ran. Its records are now in ",
                   writer->scratch_path, ", and recording goes on.");
        else
            NOTICE(writer->file.path,
                   " was deleted or moved while the job ran. Recording goes on in a new file.");
        outlet_close(&writer->file);
        writer->has_context = false;
        writer->awaits_sync = false; /* that tail, if it is still there, is now the only copy */
    }
    state_context(writer);
}

/* Removes the sealed tail, unless the node's file cannot be synced: then the tail stays for good. */
static void retire_tail(struct writer *writer)
{
    if (notice_write(writer->file.path, outlet_sync(&writer->file)) &&
        name_tail(writer, writer->scratch_path, writer->sealed_tail))
        unlink(writer->scratch_path);
}

/* False unless the node's file takes the block. Records that the tail lacks too then go to the spare one. */
static bool seal_batch(struct writer *writer, enum record_kind kind, struct batch *batch)
{
    if (batch->count == 0)
        return true;
    struct block_label label = label_of(writer, kind, writer->sequences[kind] - batch->count);
    struct block_bytes block = block_encode(writer->encoder, &label, batch->rows, batch->count);
    bool sealed = append(&writer->file, block);
    if (!sealed && writer->tail_lacks_records)
        append_to_spare(writer, block);
    batch_clear(batch);
    return sealed;
}

/* A tail whose records could not be sealed stays where it is, as an ordinary timeline. */
static void seal(struct writer *writer)
{
    if (writer->loops.count == 0 && writer->events.count == 0)
        return;
    prepare_file(writer);
    /* The system has long since written the previous block out, so this sync has little to wait for. */
    if (writer->awaits_sync)
        retire_tail(writer);
    bool loops_sealed = seal_batch(writer, RECORD_LOOP, &writer->loops);
    writer->awaits_sync = seal_batch(writer, RECORD_EVENT, &writer->events) && loops_sealed;

    outlet_close(&writer->tail);
    if (!writer->tail_has_records)
        unlink(writer->tail.path);
    writer->tail_has_records = writer->tail_lacks_records = false;
    writer->seal_at = WRITER_SEAL_RECORDS;
    writer->sealed_tail = writer->tail_number;
    writer->tail_number = ++writer->last_tail;
    if (!name_tail(writer, writer->tail.path, writer->tail_number))
        writer->tail.path[0] = '\0';
}

void writer_finish(struct writer *writer)
{
    write_backlog(writer);
    seal(writer);
    if (writer->awaits_sync && !outlet_is_lost(&writer->file))
        retire_tail(writer);
    writer->awaits_sync = false;
    writer->finished = true;
}

void writer_reset(struct writer *writer)
{
    outlet_close(&writer->file);
    outlet_close(&writer->tail);
    outlet_close(&writer->spare);
    batch_clear(&writer->loops);
    batch_clear(&writer->events);
    memset(writer->sequences, 0, sizeof writer->sequences);
    writer->id = writer->tail_number = writer->last_tail = writer->lane_loops = 0;
    writer->backlog_size = 0;
    writer->hopping = writer->has_spare = writer->tail_lacks_records = false;
    writer->has_context = writer->finished = writer->tail_has_records = writer->awaits_sync = false;
}

/* EARL keeps to one lane per process, but nothing promises it. */
static bool turn_to(struct writer *writer, enum record_kind kind, const struct lane_key *lane)
{
    bool hopping = writer->lane_loops == 1 || writer->hopping;
    if (writer->id != 0 && (lane->job != writer->lane.job || strcmp(lane->node, writer->node) != 0)) {
        bool finished = writer->finished;
        writer_finish(writer);
        writer_reset(writer);
        writer->finished = finished;
        writer->hopping = hopping;
    }
    if (writer->id == 0)
        return start(writer, lane);
    if (lane->step != writer->lane.step || (kind != RECORD_EVENT && lane->app != writer->lane.app)) {
        seal(writer);
        writer->lane.step = lane->step;
        writer->lane.app = lane->app;
        writer->lane_loops = 0;
        writer->hopping = hopping;
    }
    return true;
}

/* The next seal can be most of an hour away, and until then a kill would lose all that went to a lost file.
 */
static bool has_lost_a_file(struct writer *writer)
{
    time_t now_s = guard_steady_seconds();
    if (now_s - writer->looked_s < WRITER_LOOK_SECONDS)
        return false;
    writer->looked_s = now_s;
    return outlet_is_lost(&writer->tail) || outlet_is_lost(&writer->file);
}

void writer_add(struct writer *writer, enum record_kind kind, const struct lane_key *lane,
                const struct record *record)
{
    if (!turn_to(writer, kind, lane))
        return;
    write_backlog(writer);
    struct block_label label = label_of(writer, kind, writer->sequences[kind]++);
    if (kind == RECORD_LOOP && ++writer->lane_loops > 1)
        writer->hopping = false;
    if (writer->finished || writer->hopping || kind == RECORD_APPLICATION ||
        writer->sequences[RECORD_LOOP] == 0) {
        prepare_file(writer);
        write_unsealed(writer, &label, record);
        return;
    }
    state_context(writer);
    struct batch *batch = kind == RECORD_LOOP ? &writer->loops : &writer->events;
    const struct row *row = batch_add(batch, record);
    if (append(&writer->tail, block_encode(writer->encoder, &label, &row, 1)))
        writer->tail_has_records = true;
    else
        writer->tail_lacks_records = true;
    if (writer->loops.count >= writer->seal_at || batch_is_full(batch) || has_lost_a_file(writer))
        seal(writer);
}

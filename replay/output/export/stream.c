#include "replay/output/export/stream.h"

#include "common/timeline_name.h"
#include "replay/output/export/lane_records.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

struct stream {
    struct block_encoder *encoder;
    struct block_label label;
    struct batch batch;
    FILE *file;
};

static uint64_t hash_record(uint64_t hash, const struct record *record, enum record_kind kind)
{
    hash = hash_number(hash + kind, (uint64_t)record->time_ms);
    SLOTSET_EACH (slot, &record->present)
        hash = kind != RECORD_LOOP && catalogue_at(slot)->type == TYPE_TEXT
                   ? hash_text(hash + slot, record->values[slot].text)
                   : hash_number(hash + slot, record->values[slot].natural);
    return hash;
}

/*
 * A writer id made from the lane's records. Readers drop a record whose writer and number they have seen, so
 * different records need different ids. Of the loops, only the times and the first one's values are hashed.
 */
static uint64_t writer_of(const struct lane *lane)
{
    uint64_t hash = lane_key_hash(&lane->key);
    for (enum record_kind kind = RECORD_LOOP; kind < RECORD_KIND_END; kind++) {
        struct lane_records records;
        lane_records_open(&records, lane, kind);
        for (bool more = true; more && lane_records_next(&records); more = kind != RECORD_LOOP)
            hash = hash_record(hash, &records.record, kind);
        lane_records_close(&records);
    }
    static const uint16_t power[] = {SLOT_DC_POWER};
    struct cursor *loops = cursor_open(lane, power, COUNT_OF(power), CURSOR_EXACT);
    for (const struct sample *sample; (sample = cursor_next(loops));)
        hash = hash_number(hash, (uint64_t)sample->time_ms);
    cursor_close(loops);
    return hash ? hash : 1;
}

static void seal(struct stream *stream)
{
    if (stream->batch.count == 0)
        return;
    struct block_bytes block =
        block_encode(stream->encoder, &stream->label, stream->batch.rows, stream->batch.count);
    fwrite(block.data, 1, block.size, stream->file);
    stream->label.sequence += stream->batch.count;
    batch_clear(&stream->batch);
}

static void write_lane(struct stream *stream, const struct lane *lane)
{
    static const enum record_kind order[] = {RECORD_CONTEXT, RECORD_LOOP, RECORD_EVENT, RECORD_APPLICATION};
    uint64_t writer = writer_of(lane);
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        bool has_text = IN_DESCRIPTION >> order[i] & 1;
        struct lane_records records;
        stream->label = (struct block_label){.kind = order[i], .lane = lane->key, .writer = writer};
        lane_records_open(&records, lane, order[i]);
        while (lane_records_next(&records)) {
            batch_add(&stream->batch, &records.record);
            if (has_text || batch_is_full(&stream->batch))
                seal(stream);
        }
        seal(stream);
        lane_records_close(&records);
    }
}

/* A lane and the file that it goes to. Two nodes can have one file, if their names are odd enough. */
struct placed {
    char *path;
    const struct lane *lane;
    size_t index;
};

static int compare_placed(const void *a, const void *b)
{
    const struct placed *x = a;
    const struct placed *y = b;
    int order = text_compare_natural(x->path, y->path);
    return order != 0 ? order : COMPARE(x->index, y->index);
}

static bool place_lanes(const struct view *view, const char *prefix, struct placed *places,
                        struct error *error)
{
    for (size_t i = 0; i < view->lane_count; i++) {
        const struct lane *lane = view->lanes[i];
        char path[PATH_MAX];
        if (!timeline_name(path, sizeof path, prefix, lane->key.node, lane->key.job))
            return error_set(error, "cannot write timelines under %.200s: the name is too long", prefix);
        places[i] = (struct placed){text_copy(path), lane, i};
    }
    memory_sort(places, view->lane_count, sizeof *places, compare_placed);
    return true;
}

static bool sync_file(FILE *file, const char *path, struct error *error)
{
    return (fflush(file) == 0 && fsync(fileno(file)) == 0) ||
           error_set(error, "cannot write %s: %s", path, strerror(errno));
}

bool stream_export(const struct view *view, const char *prefix, bool sync, struct staging *staging,
                   struct reporter *reporter, struct error *error)
{
    size_t count = view->lane_count;
    struct placed *places = memory_zeroed(count, sizeof *places);
    struct stream *stream = memory_zeroed(1, sizeof *stream);
    stream->encoder = memory_checked(block_encoder_create(view->jobs->extras));
    bool done = place_lanes(view, prefix, places, error);
    for (size_t next = 0; done && next < count;) {
        const char *path = places[next].path;
        stream->file = staging_open(staging, path, error);
        for (; stream->file && next < count && strcmp(places[next].path, path) == 0; next++)
            write_lane(stream, places[next].lane);
        done = stream->file && (!sync || sync_file(stream->file, path, error)) &&
               staging_close(staging, stream->file, error);
        reporter_progress(reporter, "writing timelines", next, count);
    }
    for (size_t i = 0; i < count; i++)
        free(places[i].path);
    free(places);
    block_encoder_destroy(stream->encoder);
    free(stream);
    return done;
}

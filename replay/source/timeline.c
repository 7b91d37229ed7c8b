#include "replay/source/timeline.h"

#include "common/timeline_name.h"
#include "replay/base/file.h"
#include "replay/model/scan.h"
#include "replay/source/timeline_walk.h"
#include "replay/source/timeline_writers.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

enum { FOLLOW_KEEP_BYTES = 256 << 20, WRITE_PAUSE_NS = 20000000 };

struct timeline {
    char *path;
    size_t stem_length;
    bool tail, gone;
    uint64_t offset; /* of the first byte not dealt with */
    struct store_file *stored;
};

/* Bytes that were no block. They are no loss if a tail still has their records. */
struct hole {
    struct store_file *stored;
    uint64_t offset, size;
    struct writer *writer; /* NULL if even the header is lost */
    enum record_kind kind;
    struct range range;
};

/* A block of events whose application shows only once the rest of its node's files are read. */
struct deferred {
    uint8_t *bytes;
    size_t size;
    struct timeline file;
};

struct timeline_source {
    struct dataset *dataset;
    struct store *store;
    bool follow;
    size_t kept_bytes;
    uint64_t records;
    struct slotset numeric;
    ARRAY(struct timeline) files;
    struct writers writers;
    ARRAY(struct hole) holes;
    ARRAY(struct deferred) deferred;
};

struct timeline_source *timeline_source_create(struct dataset *dataset, bool follow)
{
    struct timeline_source *source = memory_zeroed(1, sizeof *source);
    *source =
        (struct timeline_source){.dataset = dataset, .store = dataset->workshop.store, .follow = follow};
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (catalogue_at(slot)->type != TYPE_TEXT)
            slotset_add(&source->numeric, slot);
    return source;
}

void timeline_source_destroy(struct timeline_source *source)
{
    if (!source)
        return;
    for (size_t i = 0; i < source->files.count; i++)
        free(source->files.items[i].path);
    for (size_t i = 0; i < source->deferred.count; i++)
        free(source->deferred.items[i].bytes);
    free(source->files.items);
    free(source->holes.items);
    free(source->deferred.items);
    writers_destroy(&source->writers);
    free(source);
}

uint64_t timeline_source_records(const struct timeline_source *source)
{
    return source->records;
}

static struct range range_of(const struct block_header *header)
{
    return (struct range){header->label.sequence, header->label.sequence + header->count};
}

static bool is_known_kind(const struct block_header *header)
{
    return header->label.kind >= RECORD_LOOP && header->label.kind < RECORD_KIND_END;
}

static void note_hole(struct timeline_source *source, const struct timeline *file,
                      const struct timeline_walk *walk)
{
    const struct block_header *header = &walk->header;
    if (walk->has_header && !selection_may_want_job(source->dataset->selection, header->label.lane.job))
        return;
    struct hole *hole = ARRAY_PUSH(&source->holes);
    *hole = (struct hole){.stored = file->stored, .offset = walk->offset, .size = walk->size};
    if (walk->has_header && is_known_kind(header) && walk->size <= header->size) {
        hole->writer = writers_find(&source->writers, header->label.writer);
        hole->kind = header->label.kind;
        hole->range = range_of(header);
    }
}

/* Decodes a block of several records and adds those that were not taken before. */
static void take_rows(struct timeline_source *source, const struct timeline *file, const uint8_t *bytes,
                      const struct block_header *header, struct lane *lane, const struct ranges *taken)
{
    struct series copy = {0};
    series_add_block(&copy, source->store, bytes, header, file->stored, file->offset, true);
    uint16_t slots[SLOT_COUNT];
    size_t slot_count = slotset_list(&copy.present, slots);
    struct scan scan;
    scan_open(&scan, source->store, copy.blocks.items, 1, slots, slot_count, false);
    struct record record;
    for (uint64_t number = header->label.sequence; scan_next(&scan); number++) {
        if (ranges_overlap(taken, (struct range){number, number + 1}) > 0)
            continue;
        record_assemble(&record, scan.time_ms, slots, slot_count, scan.values, scan.present);
        dataset_add(source->dataset, lane, header->label.kind, &record, header->label.writer);
    }
    scan_close(&scan);
    series_destroy(&copy);
}

/* Decodes a whole block, which lies at file->offset, into the lane. False if it is damaged. */
static bool take_records(struct timeline_source *source, const struct timeline *file, const uint8_t *bytes,
                         const struct block_header *header, struct lane *lane, const struct ranges *taken)
{
    enum record_kind kind = header->label.kind;
    bool in_series = kind == RECORD_LOOP || kind == RECORD_EVENT;
    struct record record;
    if (block_read_single(bytes, header, store_extras(source->store), &record)) {
        for (size_t word = 0; in_series && word < SLOTSET_WORDS; word++)
            record.present.words[word] &= source->numeric.words[word];
        dataset_add(source->dataset, lane, kind, &record, header->label.writer);
        return true;
    }
    if (!in_series || !block_body_is_intact(bytes, header))
        return false;
    take_rows(source, file, bytes, header, lane, taken);
    return true;
}

/* Lets the lane refer to a sealed block. False if it is damaged. */
static bool take_reference(struct timeline_source *source, const struct timeline *file,
                           struct timeline_walk *walk, struct lane *lane, const struct writer *writer)
{
    const struct block_header *header = &walk->header;
    bool keep = source->follow && source->kept_bytes + header->size <= FOLLOW_KEEP_BYTES;
    /* A block must prove intact before it displaces the same records in a tail. */
    bool check = keep || ranges_overlap(&writer->in_tails[header->label.kind], range_of(header)) > 0;
    const uint8_t *bytes = check ? timeline_walk_block(walk) : walk->header_bytes;
    if (check && (!bytes || !block_body_is_intact(bytes, header)))
        return false;
    source->kept_bytes += keep ? header->size : 0;
    series_add_block(header->label.kind == RECORD_LOOP ? &lane->loops : &lane->events, source->store, bytes,
                     header, file->stored, walk->offset, keep);
    return true;
}

/* Keeps a context, or events of an application that is not known yet. False if the block is damaged. */
static bool set_aside(struct timeline_source *source, const struct timeline *file, struct timeline_walk *walk,
                      struct writer *writer)
{
    const uint8_t *bytes = timeline_walk_block(walk);
    if (!bytes || !block_body_is_intact(bytes, &walk->header))
        return false;
    struct stored_record copy = {store_copy_block(bytes, walk->header.size), walk->header.size};
    if (walk->header.label.kind == RECORD_EVENT) {
        *ARRAY_PUSH(&source->deferred) = (struct deferred){copy.bytes, copy.size, *file};
    } else {
        free(writer->context.bytes);
        writer->context = copy;
    }
    return true;
}

static bool find_lane(struct timeline_source *source, const struct block_label *label, struct writer *writer,
                      struct lane **lane, struct error *error)
{
    struct lane_key key = label->lane;
    if (label->kind == RECORD_EVENT && key.app == 0)
        key.app = writer_app(writer, &key);
    if (!dataset_lane(source->dataset, &key, ORIGIN_TIMELINE, lane, error))
        return false;
    if (*lane)
        writer_add_lane(writer, *lane);
    return true;
}

static bool take_block(struct timeline_source *source, const struct timeline *file,
                       struct timeline_walk *walk, struct error *error)
{
    const struct block_header *header = &walk->header;
    const struct block_label *label = &header->label;
    struct lane *lane;
    if (!is_known_kind(header))
        return true;
    if (!selection_may_want_job(source->dataset->selection, label->lane.job))
        return label->kind == RECORD_CONTEXT ||
               dataset_lane(source->dataset, &label->lane, ORIGIN_TIMELINE, &lane, error);
    struct writer *writer = writers_find(&source->writers, label->writer);
    struct ranges *taken = &writer->taken[label->kind];
    uint64_t repeats = ranges_overlap(taken, range_of(header));
    if (repeats == header->count)
        return true;

    bool intact = true;
    bool unplaced =
        label->kind == RECORD_EVENT && label->lane.app == 0 && writer->lanes.count == 0 && repeats == 0;
    if (label->kind == RECORD_CONTEXT || unplaced) {
        intact = set_aside(source, file, walk, writer);
    } else if (!find_lane(source, label, writer, &lane, error)) {
        return false;
    } else if (lane && header->count > 1 && repeats == 0 && !file->tail &&
               label->kind != RECORD_APPLICATION) {
        intact = take_reference(source, file, walk, lane, writer);
    } else if (lane) {
        const uint8_t *bytes = timeline_walk_block(walk);
        intact = bytes && take_records(source, file, bytes, header, lane, taken);
    }
    if (intact) {
        ranges_add(taken, range_of(header));
        source->records += header->count - repeats;
    } else {
        note_hole(source, file, walk);
    }
    return true;
}

/* Whether a block is being written at the end of the file just now. */
static bool is_growing(const char *path, uint64_t size)
{
    struct stat status;
    if (stat(path, &status) == 0 && (uint64_t)status.st_size == size && time(NULL) - status.st_mtime <= 1)
        nanosleep(&(struct timespec){.tv_nsec = WRITE_PAUSE_NS}, NULL);
    return stat(path, &status) != 0 || (uint64_t)status.st_size != size;
}

static bool take_file(struct timeline_source *source, struct timeline *file, struct timeline_walk *walk,
                      struct error *error)
{
    for (enum walk_result result; (result = timeline_walk_next(walk)) != WALK_END;
         file->offset = walk->next) {
        if (result == WALK_FAILED)
            return error_set(error, "cannot read %s at byte %" PRIu64 ": %s", file->path, walk->offset,
                             strerror(walk->cause));
        if (result == WALK_NEWER)
            return error_set(error,
                             "%s, byte %" PRIu64 ": this timeline has format version %u, and this earviz "
                             "reads up to version %d; use a newer earviz",
                             file->path, walk->offset, walk->header.version, BLOCK_VERSION);
        if (result == WALK_CUT && (source->follow || is_growing(file->path, walk->file_size)))
            break;
        if (result != WALK_BLOCK)
            note_hole(source, file, walk);
        else if (!take_block(source, file, walk, error))
            return false;
    }
    return true;
}

/* Reads a tail into memory and notes which records it has. */
static int open_tail(struct timeline_source *source, struct timeline *file, struct timeline_walk *walk)
{
    int cause = timeline_walk_open(walk, file->path, file->offset, true);
    for (enum walk_result result; cause == 0 && (result = timeline_walk_next(walk)) <= WALK_CUT;) {
        const struct block_label *label = &walk->header.label;
        if (result == WALK_BLOCK && is_known_kind(&walk->header))
            ranges_add(&writers_find(&source->writers, label->writer)->in_tails[label->kind],
                       range_of(&walk->header));
    }
    walk->next = file->offset;
    return cause;
}

static bool place_deferred(struct timeline_source *source, struct error *error)
{
    for (size_t i = 0; i < source->deferred.count; i++) {
        struct deferred *deferred = &source->deferred.items[i];
        struct block_header header;
        struct lane *lane = NULL;
        if (block_parse_header(deferred->bytes, deferred->size, &header) == BLOCK_OK &&
            !find_lane(source, &header.label, writers_find(&source->writers, header.label.writer), &lane,
                       error))
            return false;
        if (lane)
            take_records(source, &deferred->file, deferred->bytes, &header, lane, &(struct ranges){0});
        free(deferred->bytes);
        deferred->bytes = NULL;
    }
    source->deferred.count = 0;
    return true;
}

static void count_losses(struct timeline_source *source)
{
    for (size_t i = 0; i < source->holes.count; i++) {
        const struct hole *hole = &source->holes.items[i];
        uint64_t lost = hole->range.end - hole->range.first;
        if (hole->writer)
            lost -= ranges_overlap(&hole->writer->taken[hole->kind], hole->range);
        if (lost > 0 || !hole->writer)
            store_note_damage(source->store, hole->stored, hole->offset, hole->size, lost);
    }
    source->holes.count = 0;
}

/* A tail that has vanished was sealed, and a node's file may not exist yet. */
static bool check_opened(struct timeline *file, int cause, struct error *error)
{
    bool vanished = cause == ENOENT || cause == ESTALE;
    file->gone = vanished && file->tail;
    return cause == 0 || vanished || error_set(error, "cannot read %s: %s", file->path, strerror(cause));
}

/*
 * Reads a node's file, which comes last in `files`, and its tails. The tails are read first, so that a
 * record that is sealed meanwhile is in one or both, but taken last, so that sealed records stay on disk.
 */
static bool read_node(struct timeline_source *source, struct timeline *files, size_t count,
                      struct error *error)
{
    struct timeline_walk *walks = memory_zeroed(count, sizeof *walks);
    bool done = true;
    size_t opened = 0;
    for (; opened < count && done; opened++) {
        struct timeline *file = &files[opened];
        int cause = file->tail ? open_tail(source, file, &walks[opened])
                               : timeline_walk_open(&walks[opened], file->path, file->offset, false);
        done = check_opened(file, cause, error) &&
               (file->tail || cause != 0 || take_file(source, file, &walks[opened], error));
    }
    for (size_t i = 0; i < opened; i++) {
        done = done && (!files[i].tail || files[i].gone || take_file(source, &files[i], &walks[i], error));
        timeline_walk_close(&walks[i]);
    }
    free(walks);
    done = done && place_deferred(source, error);
    count_losses(source);
    dataset_flush(source->dataset);
    return done;
}

static int compare_stems(const struct timeline *x, const struct timeline *y)
{
    int order = memcmp(x->path, y->path, MIN_OF(x->stem_length, y->stem_length));
    return order ? order : COMPARE(x->stem_length, y->stem_length);
}

static int compare_files(const void *a, const void *b)
{
    const struct timeline *x = a;
    const struct timeline *y = b;
    int order = compare_stems(x, y);
    return order ? order : x->tail != y->tail ? y->tail - x->tail : strcmp(x->path, y->path);
}

static void update_files(struct timeline_source *source, const struct texts *paths)
{
    size_t kept = 0;
    for (size_t i = 0; i < source->files.count; i++) {
        if (source->files.items[i].gone)
            free(source->files.items[i].path);
        else
            source->files.items[kept++] = source->files.items[i];
    }
    source->files.count = kept;
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        *ARRAY_PUSH(&source->files) = (struct timeline){.path = text_copy(path),
                                                        .stem_length = timeline_stem_length(path),
                                                        .tail = timeline_is_tail(path),
                                                        .stored = store_add_file(source->store, path)};
    }
    memory_sort(source->files.items, source->files.count, sizeof *source->files.items, compare_files);
}

bool timeline_source_read(struct timeline_source *source, const struct texts *paths, struct error *error)
{
    update_files(source, paths);
    struct timeline *files = source->files.items;
    size_t count = source->files.count;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && compare_stems(&files[first], &files[end]) == 0;)
            end++;
        if (!read_node(source, files + first, end - first, error))
            return false;
        if (!source->follow)
            reporter_progress(source->dataset->reporter, "reading timelines", end, count);
    }
    writers_share_contexts(&source->writers, source->dataset);
    uint64_t missing = source->follow ? 0 : writers_count_missing(&source->writers);
    if (missing > 0)
        reporter_say(source->dataset->reporter, REPORT_DAMAGE,
                     "the timelines lack %" PRIu64 " record%s between those they hold", missing,
                     text_plural(missing));
    return true;
}

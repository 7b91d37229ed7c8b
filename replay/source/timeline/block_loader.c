#include "replay/source/timeline/block_loader.h"

#include "replay/model/storage/scan.h"

/* Bytes that were no block. They are no loss if a tail still has their records. */
struct hole {
    struct timeline_file *file;
    uint64_t offset, size;
    struct known_writer *writer; /* NULL if even the header is lost */
    enum record_kind kind;
    struct range range;
};

/* A block of events whose application shows only once the rest of its node's files are read. */
struct deferred_block {
    uint8_t *bytes;
    size_t size;
    struct timeline_file *file;
};

void block_loader_open(struct block_loader *loader, struct dataset *dataset, size_t keep_bytes)
{
    *loader =
        (struct block_loader){.dataset = dataset, .store = dataset->builder.store, .keep_bytes = keep_bytes};
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (catalogue_at(slot)->type != TYPE_TEXT)
            slotset_add(&loader->numeric, slot);
}

void block_loader_close(struct block_loader *loader)
{
    for (size_t i = 0; i < loader->deferred.count; i++)
        free(loader->deferred.items[i].bytes);
    free(loader->holes.items);
    free(loader->deferred.items);
    writers_destroy(&loader->writers);
}

static struct store_file *stored_file(struct block_loader *loader, struct timeline_file *file)
{
    if (!file->stored)
        file->stored = store_add_file(loader->store, file->path);
    return file->stored;
}

static struct range range_of(const struct block_header *header)
{
    return (struct range){header->label.sequence, header->label.sequence + header->count};
}

static bool is_known_kind(const struct block_header *header)
{
    return header->label.kind >= RECORD_LOOP && header->label.kind < RECORD_KIND_END;
}

void block_loader_expect(struct block_loader *loader, const struct block_header *header)
{
    if (is_known_kind(header) && dataset_wants_job(loader->dataset, header->label.lane.job))
        ranges_add(&writers_find(&loader->writers, header->label.writer)->in_tails[header->label.kind],
                   range_of(header));
}

void block_loader_damage(struct block_loader *loader, struct timeline_file *file,
                         const struct block_finder *finder)
{
    const struct block_header *header = &finder->header;
    if (finder->has_header && !dataset_wants_job(loader->dataset, header->label.lane.job))
        return;
    struct hole *hole = ARRAY_PUSH(&loader->holes);
    *hole = (struct hole){.file = file, .offset = finder->offset, .size = finder->size};
    if (finder->has_header && is_known_kind(header) && finder->size <= header->size) {
        hole->writer = writers_find(&loader->writers, header->label.writer);
        hole->kind = header->label.kind;
        hole->range = range_of(header);
    }
}

/* Decodes a block of several records and adds those that were not taken before. */
static void take_rows(struct block_loader *loader, struct timeline_file *file, const uint8_t *bytes,
                      const struct block_header *header, struct lane *lane, const struct ranges *taken)
{
    struct series copy = {0};
    series_add_block(&copy, loader->store, bytes, header, stored_file(loader, file), file->offset, true);
    uint16_t slots[SLOT_COUNT];
    size_t slot_count = slotset_list(&copy.present, slots);
    struct scan scan;
    scan_open(&scan, loader->store, copy.blocks.items, 1, slots, slot_count, false);
    struct record record;
    for (uint64_t number = header->label.sequence; scan_next(&scan); number++) {
        if (ranges_overlap(taken, (struct range){number, number + 1}) > 0)
            continue;
        record_assemble(&record, scan.time_ms, slots, slot_count, scan.values, scan.present);
        dataset_add(loader->dataset, lane, header->label.kind, &record, header->label.writer);
    }
    scan_close(&scan);
    series_destroy(&copy);
}

/* Decodes a whole block, which lies at file->offset, into the lane. False if it is damaged. */
static bool take_records(struct block_loader *loader, struct timeline_file *file, const uint8_t *bytes,
                         const struct block_header *header, struct lane *lane, const struct ranges *taken)
{
    enum record_kind kind = header->label.kind;
    bool in_series = kind == RECORD_LOOP || kind == RECORD_EVENT;
    struct record record;
    if (block_read_single(bytes, header, store_extras(loader->store), &record)) {
        if (in_series)
            slotset_intersect(&record.present, &loader->numeric);
        dataset_add(loader->dataset, lane, kind, &record, header->label.writer);
        return true;
    }
    if (!in_series || !block_body_is_intact(bytes, header))
        return false;
    take_rows(loader, file, bytes, header, lane, taken);
    return true;
}

/*
 * Lets the lane refer to a sealed block. The `repeats` of its records that came from a tail earlier leave
 * memory, or else the block is decoded for the others. False if it is damaged.
 */
static bool take_sealed(struct block_loader *loader, struct timeline_file *file, struct block_finder *finder,
                        struct lane *lane, const struct known_writer *writer, uint64_t repeats)
{
    const struct block_header *header = &finder->header;
    enum record_kind kind = header->label.kind;
    struct series *series = kind == RECORD_LOOP ? &lane->loops : &lane->events;
    bool keep = header->size <= loader->keep_bytes;
    /* A block must prove intact before it displaces the same records in a tail. */
    bool check = keep || repeats > 0 || ranges_overlap(&writer->in_tails[kind], range_of(header)) > 0;
    const uint8_t *bytes = check ? block_finder_block(finder) : finder->header_bytes;
    if (check && (!bytes || !block_body_is_intact(bytes, header)))
        return false;
    if (repeats > 0 &&
        (kind != RECORD_LOOP || !series_release(series, &loader->dataset->builder, header, repeats)))
        return repeats == header->count ||
               take_records(loader, file, bytes, header, lane, &writer->taken[kind]);
    loader->keep_bytes -= keep ? header->size : 0;
    series_add_block(series, loader->store, bytes, header, stored_file(loader, file), finder->offset, keep);
    return true;
}

/* Keeps a context, or events of an application that is not known yet. False if the block is damaged. */
static bool set_aside(struct block_loader *loader, struct timeline_file *file, struct block_finder *finder,
                      struct known_writer *writer)
{
    const uint8_t *bytes = block_finder_block(finder);
    if (!bytes || !block_body_is_intact(bytes, &finder->header))
        return false;
    struct stored_record copy = {store_copy_block(bytes, finder->header.size), finder->header.size};
    if (finder->header.label.kind == RECORD_EVENT) {
        *ARRAY_PUSH(&loader->deferred) = (struct deferred_block){copy.bytes, copy.size, file};
    } else {
        free(writer->context.bytes);
        writer->context = copy;
    }
    return true;
}

static bool find_lane(struct block_loader *loader, const struct block_label *label,
                      struct known_writer *writer, struct lane **lane, struct error *error)
{
    struct lane_key key = label->lane;
    if (label->kind == RECORD_EVENT && key.app == 0)
        key.app = writer_app(writer, &key);
    if (!dataset_lane(loader->dataset, &key, ORIGIN_TIMELINE, lane, error))
        return false;
    if (*lane)
        writer_add_lane(writer, *lane);
    return true;
}

/* A window counts from the start of the whole job, which any node may show. Without one, only the selected
 * nodes matter. */
static bool is_excluded(const struct block_loader *loader, const struct block_label *label)
{
    const struct selection *selection = loader->dataset->selection;
    return label->kind == RECORD_LOOP && !selection_has_window(selection) &&
           !selection_wants_node(selection, label->lane.node);
}

bool block_loader_add(struct block_loader *loader, struct timeline_file *file, struct block_finder *finder,
                      struct error *error)
{
    const struct block_header *header = &finder->header;
    const struct block_label *label = &header->label;
    struct lane *lane;
    if (!is_known_kind(header))
        return true;
    if (!dataset_wants_job(loader->dataset, label->lane.job))
        return label->kind == RECORD_CONTEXT ||
               dataset_lane(loader->dataset, &label->lane, ORIGIN_TIMELINE, &lane, error);
    struct known_writer *writer = writers_find(&loader->writers, label->writer);
    struct ranges *taken = &writer->taken[label->kind];
    uint64_t repeats = ranges_overlap(taken, range_of(header));
    bool sealed = header->count > 1 && !file->tail && label->kind != RECORD_APPLICATION;
    writer->sealed |= sealed;
    bool displaces_tail = sealed && ranges_overlap(&writer->in_tails[label->kind], range_of(header)) > 0;
    if (repeats == header->count && !displaces_tail)
        return true;

    bool intact = true;
    bool unplaced =
        label->kind == RECORD_EVENT && label->lane.app == 0 && writer->lanes.count == 0 && repeats == 0;
    if (label->kind == RECORD_CONTEXT || unplaced) {
        intact = set_aside(loader, file, finder, writer);
    } else if (!find_lane(loader, label, writer, &lane, error)) {
        return false;
    } else if (lane && sealed) {
        intact = take_sealed(loader, file, finder, lane, writer, repeats);
    } else if (lane && !is_excluded(loader, label)) {
        const uint8_t *bytes = block_finder_block(finder);
        intact = bytes && take_records(loader, file, bytes, header, lane, taken);
    }
    if (intact) {
        ranges_add(taken, range_of(header));
        loader->changes++;
    } else {
        block_finder_reject(finder);
        block_loader_damage(loader, file, finder);
    }
    return true;
}

static bool place_deferred(struct block_loader *loader, struct error *error)
{
    for (size_t i = 0; i < loader->deferred.count; i++) {
        struct deferred_block *deferred = &loader->deferred.items[i];
        struct block_header header;
        struct lane *lane = NULL;
        if (block_parse_header(deferred->bytes, deferred->size, &header) == BLOCK_OK &&
            !find_lane(loader, &header.label, writers_find(&loader->writers, header.label.writer), &lane,
                       error))
            return false;
        if (lane)
            take_records(loader, deferred->file, deferred->bytes, &header, lane, &(struct ranges){0});
        free(deferred->bytes);
        deferred->bytes = NULL;
    }
    loader->deferred.count = 0;
    return true;
}

static void count_losses(struct block_loader *loader)
{
    for (size_t i = 0; i < loader->holes.count; i++) {
        const struct hole *hole = &loader->holes.items[i];
        uint64_t lost = hole->writer ? writer_lose(hole->writer, hole->kind, hole->range) : 0;
        if (lost > 0 || !hole->writer)
            store_note_damage(loader->store, stored_file(loader, hole->file), hole->offset, hole->size, lost);
    }
    loader->holes.count = 0;
}

bool block_loader_end_node(struct block_loader *loader, struct error *error)
{
    bool done = place_deferred(loader, error);
    count_losses(loader);
    dataset_flush(loader->dataset);
    return done;
}

#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

#include "common/timeline_name.h"
#include "replay/model/cursor.h"
#include "replay/source/timeline/timeline.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCKS = 7, PAGE_BYTES = 256 };

/* A timeline in memory whose record i has power_of(i) and comes 10 i seconds in. */
struct specimen {
    struct buffer bytes;
    size_t block_end[BLOCKS], record_end[BLOCKS];
    char path[256];
};

static double power_of(size_t record)
{
    return (double)(hash_number(0, record) % 1000000) / 1000;
}

/* Appends the records from `first` up to `end` as one block. */
static void put_block(struct buffer *bytes, size_t first, size_t end)
{
    struct block_encoder *encoder = block_encoder_create(NULL);
    struct batch *batch = memory_zeroed(1, sizeof *batch);
    struct block_label label = {RECORD_LOOP, {7, 1, 0, "n1"}, 1, first};
    batch_clear(batch);
    for (size_t next = first; next < end; next++) {
        struct record record = {.time_ms = SKETCH_START_MS + 10000 * (int64_t)next};
        record_set_number(&record, SLOT_DC_POWER, power_of(next));
        batch_add(batch, &record);
    }
    struct block_bytes block = block_encode(encoder, &label, batch->rows, batch->count);
    buffer_append(bytes, block.data, block.size);
    free(batch);
    block_encoder_destroy(encoder);
}

static void specimen_make(struct specimen *specimen)
{
    static const size_t counts[BLOCKS] = {60, 1, 1, 200, 2, 90, 1};
    *specimen = (struct specimen){0};
    for (size_t block = 0, next = 0; block < BLOCKS; next += counts[block++]) {
        put_block(&specimen->bytes, next, next + counts[block]);
        specimen->block_end[block] = specimen->bytes.size;
        specimen->record_end[block] = next + counts[block];
    }
    snprintf(specimen->path, sizeof specimen->path, "%s/earviz-test-XXXXXX", P_tmpdir);
    close(mkstemp(specimen->path));
}

static void specimen_destroy(struct specimen *specimen)
{
    unlink(specimen->path);
    free(specimen->bytes.data);
}

/* The file is dated long ago, or the reader would wait to see whether a cut-off block is still being written.
 */
static void save(const struct specimen *specimen, const char *bytes, size_t size)
{
    FILE *file = fopen(specimen->path, "r+");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fflush(file) | ftruncate(fileno(file), (off_t)size), 0);
    assert_int_equal(futimens(fileno(file), (struct timespec[]){{1, 0}, {1, 0}}), 0);
    fclose(file);
}

struct counter {
    struct reporter reporter;
    unsigned reports;
};

static void count_report(struct reporter *reporter, enum report_level level, const char *text)
{
    (void)text;
    ((struct counter *)reporter)->reports += level == REPORT_DAMAGE;
}

/* Checks that the sketch has exactly the records of the blocks that `lost`, a bit for each, does not name. */
static void expect_records(struct sketch *sketch, const struct specimen *specimen, unsigned lost)
{
    const struct job *job = sketch_job(sketch);
    struct cursor *cursor =
        job ? cursor_open(job->group.lanes[0], &(uint16_t){SLOT_DC_POWER}, 1, CURSOR_REAL) : NULL;
    for (size_t block = 0, record = 0; block < BLOCKS; block++) {
        for (; record < specimen->record_end[block]; record++) {
            if (lost >> block & 1)
                continue;
            const struct sample *sample = cursor ? cursor_next(cursor) : NULL;
            if (!sample || sample->values->real != power_of(record) ||
                sample->time_ms != SKETCH_START_MS + 10000 * (int64_t)record)
                fail_msg("record %zu is missing or wrong", record);
        }
    }
    assert_true(!cursor || !cursor_next(cursor));
    cursor_close(cursor);
}

/* Replays a changed copy. Only the blocks that differ may be lost, and a loss must be reported. */
static void expect_survivors(const struct specimen *specimen, const char *bytes, size_t size)
{
    unsigned lost = 0;
    bool cut_between_blocks = size == 0;
    for (size_t block = 0, start = 0; block < BLOCKS; start = specimen->block_end[block++]) {
        size_t end = specimen->block_end[block];
        lost |=
            (unsigned)(end > size || memcmp(bytes + start, specimen->bytes.data + start, end - start) != 0)
            << block;
        cut_between_blocks |= end == size && memcmp(bytes, specimen->bytes.data, size) == 0;
    }
    save(specimen, bytes, size);
    struct sketch sketch;
    struct counter counter = {.reporter.message = count_report};
    sketch_open(&sketch);
    struct timeline_source *source = timeline_source_create(sketch.dataset, false);
    assert_true(timeline_source_read(source, &(struct texts){(char *[]){(char *)specimen->path}, 1, 1},
                                     &sketch.error));
    expect_records(&sketch, specimen, lost);
    store_report_damage(sketch.dataset->builder.store, &counter.reporter);
    assert_int_equal(counter.reports, !cut_between_blocks);
    timeline_source_destroy(source);
    sketch_close(&sketch);
}

TEST(a_cut_at_any_byte_loses_only_the_blocks_after_it)
{
    struct specimen specimen;
    specimen_make(&specimen);
    for (size_t size = 0; size <= specimen.bytes.size; size++)
        expect_survivors(&specimen, specimen.bytes.data, size);
    specimen_destroy(&specimen);
}

TEST(a_flip_of_any_byte_loses_only_its_block)
{
    struct specimen specimen;
    specimen_make(&specimen);
    uint64_t seed = unit_seed();
    char *copy = memory_zeroed(specimen.bytes.size, 1);
    for (size_t round = 0; round < unit_rounds(specimen.bytes.size); round++) {
        memcpy(copy, specimen.bytes.data, specimen.bytes.size);
        ((uint8_t *)copy)[round % specimen.bytes.size] ^= (uint8_t)(1 + unit_random(&seed) % 255);
        expect_survivors(&specimen, copy, specimen.bytes.size);
    }
    free(copy);
    specimen_destroy(&specimen);
}

TEST(zeroed_pages_lose_only_the_blocks_they_touch)
{
    struct specimen specimen;
    specimen_make(&specimen);
    uint64_t seed = unit_seed();
    char *copy = memory_zeroed(specimen.bytes.size + PAGE_BYTES, 1);
    for (size_t round = 0; round < unit_rounds(300); round++) {
        memcpy(copy, specimen.bytes.data, specimen.bytes.size);
        for (size_t page = 0; page <= round % 3; page++)
            memset(copy + unit_random(&seed) % specimen.bytes.size, 0, PAGE_BYTES);
        expect_survivors(&specimen, copy, specimen.bytes.size);
    }
    free(copy);
    specimen_destroy(&specimen);
}

TEST(a_followed_file_gives_each_block_once_when_its_last_byte_arrives)
{
    struct specimen specimen;
    specimen_make(&specimen);
    struct sketch sketch;
    sketch_open(&sketch);
    struct timeline_source *source = timeline_source_create(sketch.dataset, true);
    struct texts paths = {(char *[]){specimen.path}, 1, 1};
    char *copy = memory_zeroed(specimen.bytes.size, 1);
    for (size_t size = 1, whole = 0; size <= specimen.bytes.size; size++, paths.count = 0) {
        copy[size - 1] = specimen.bytes.data[size - 1];
        save(&specimen, copy, size);
        assert_true(timeline_source_read(source, &paths, &sketch.error));
        /* Whatever it has read is wiped from the file, so reading that again would show. */
        if (size == specimen.block_end[whole]) {
            whole++;
            memset(copy, 0, size);
        }
        expect_records(&sketch, &specimen, ~0U << whole);
    }
    free(copy);
    timeline_source_destroy(source);
    sketch_close(&sketch);
    specimen_destroy(&specimen);
}

static void append_block(const char *path, size_t first, size_t end)
{
    struct buffer bytes = {0};
    put_block(&bytes, first, end);
    FILE *file = fopen(path, "a");
    assert_int_equal(fwrite(bytes.data, 1, bytes.size, file), bytes.size);
    fclose(file);
    free(bytes.data);
}

/* Otherwise following a job would keep all its records in memory, for each is first seen in a tail. */
TEST(a_sealed_block_takes_the_place_of_its_followed_tail)
{
    enum { SEAL_RECORDS = 59, SEALS = 6 };
    struct specimen specimen;
    specimen_make(&specimen);
    save(&specimen, "", 0);
    struct sketch sketch;
    sketch_open(&sketch);
    struct timeline_source *source = timeline_source_create(sketch.dataset, true);
    char tail[300];
    struct texts paths = {(char *[]){tail, specimen.path}, 2, 2};
    for (size_t record = 0; record < specimen.record_end[BLOCKS - 1]; record++) {
        size_t seal = record / SEAL_RECORDS;
        if (record % SEAL_RECORDS == 0 && seal > 0) {
            append_block(specimen.path, record - SEAL_RECORDS, record);
            unlink(tail);
            paths.count = 1;
        }
        assert_true(timeline_tail_name(tail, sizeof tail, specimen.path, 1, seal));
        append_block(tail, record, record + 1);
        /* Some seals come before the tail's last records were seen, and some after. */
        if (record % 2 == 0) {
            assert_true(timeline_source_read(source, &paths, &sketch.error));
            paths.count = 0;
            assert_int_equal(sketch_job(&sketch)->group.loop_count, record + 1);
        }
    }
    expect_records(&sketch, &specimen, 0);
    const struct series *loops = &sketch.dataset->lanes.items[0]->loops;
    assert_int_equal(loops->blocks.count, SEALS + 1);
    for (size_t i = 0; i < SEALS; i++)
        assert_non_null(loops->blocks.items[i].file);
    unlink(tail);
    timeline_source_destroy(source);
    sketch_close(&sketch);
    specimen_destroy(&specimen);
}

TEST(a_followed_file_that_is_made_again_is_read_from_its_start)
{
    struct specimen specimen;
    specimen_make(&specimen);
    struct sketch sketch;
    sketch_open(&sketch);
    struct timeline_source *source = timeline_source_create(sketch.dataset, true);
    size_t split = specimen.block_end[3];
    save(&specimen, specimen.bytes.data, split);
    assert_true(
        timeline_source_read(source, &(struct texts){(char *[]){specimen.path}, 1, 1}, &sketch.error));
    save(&specimen, specimen.bytes.data + split, specimen.bytes.size - split);
    assert_true(timeline_source_read(source, &(struct texts){0}, &sketch.error));
    expect_records(&sketch, &specimen, 0);
    timeline_source_destroy(source);
    sketch_close(&sketch);
    specimen_destroy(&specimen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_byte_loses_only_the_blocks_after_it),
        cmocka_unit_test(a_flip_of_any_byte_loses_only_its_block),
        cmocka_unit_test(zeroed_pages_lose_only_the_blocks_they_touch),
        cmocka_unit_test(a_followed_file_gives_each_block_once_when_its_last_byte_arrives),
        cmocka_unit_test(a_sealed_block_takes_the_place_of_its_followed_tail),
        cmocka_unit_test(a_followed_file_that_is_made_again_is_read_from_its_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/unit/unit.h"

#include "common/block_encoder.h"
#include "common/block_reader.h"
#include "common/crc32c.h"
#include "replay/base/memory.h"
#include "replay/model/storage/store.h"

#include <math.h>

enum { SHAPES = 12 };

/* Columns of every shape that the encoder tells apart, and some that it should not trip over. */
static union value draw(uint64_t *seed, unsigned shape, enum value_type type, size_t row)
{
    static const double reals[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 5e-324, 1.7e308, 0.1, 9.2e18};
    static const uint64_t wholes[] = {0, 1, UINT64_MAX, INT64_MAX, (uint64_t)INT64_MIN, UINT64_C(1) << 56};
    uint64_t random = unit_random(seed);
    uint64_t whole = 0;
    switch (shape) {
    case 0:
        return (union value){.natural = 0};
    case 1:
        return (union value){.natural = random};
    case 2:
        return type == TYPE_REAL ? (union value){.real = reals[random % COUNT_OF(reals)]}
                                 : (union value){.natural = wholes[random % COUNT_OF(wholes)]};
    case 3:
        whole = 42;
        break;
    case 4:
        whole = 2400000 + 1000 * (random % 4);
        break;
    case 5:
        whole = row * 10000 + random % 7;
        break;
    case 6:
        whole = random % 50 == 0 ? random >> 20 : 3;
        break;
    case 7:
        whole = 0 - random % 100000;
        break;
    default:
        whole = random >> (random % 64);
        break;
    }
    if (type != TYPE_REAL)
        return (union value){.natural = whole};
    double real = (double)(int64_t)whole;
    return (union value){.real = shape == 8    ? (float)real
                                 : shape == 9  ? real / 3
                                 : shape == 10 ? real / 1e9
                                               : real / 1e6};
}

/* Fills a batch with random records and returns them. */
static struct record *draw_records(uint64_t *seed, struct batch *batch)
{
    unsigned shapes[SLOT_COUNT];
    unsigned absent_in[SLOT_COUNT];
    unsigned one_in = 1 + unit_random(seed) % 60;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        bool used =
            slot < SLOT_EXTRA + 2 && catalogue_at(slot)->type != TYPE_TEXT && unit_random(seed) % one_in == 0;
        shapes[slot] = unit_random(seed) % SHAPES;
        absent_in[slot] = !used ? 1 : unit_random(seed) % 4 == 0 ? 2 + unit_random(seed) % 9 : 0;
    }
    size_t count = 1 + unit_random(seed) % (unit_random(seed) % 2 ? 4 : ENCODER_MAX_ROWS);
    bool shuffled = unit_random(seed) % 4 == 0;
    struct record *records = memory_zeroed(count, sizeof *records);
    batch_clear(batch);
    for (size_t row = 0; row < count && !batch_is_full(batch); row++) {
        records[row].time_ms =
            (int64_t)(shuffled ? unit_random(seed) % TIME_MAX_MS : row * 10000 + unit_random(seed) % 99);
        for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
            if (absent_in[slot] == 0 || (absent_in[slot] > 1 && unit_random(seed) % absent_in[slot] != 0))
                record_set(&records[row], slot, draw(seed, shapes[slot], catalogue_at(slot)->type, row));
        batch_add(batch, &records[row]);
    }
    return records;
}

static struct extras extras = {2, {"FIRST", "second one"}};
static const struct block_label label = {
    RECORD_LOOP, {.job = UINT64_MAX, .app = 77, .step = STEP_BATCH, .node = "cn1"}, 5, 900};

static void expect_records(struct block_bytes block, const struct record *records, size_t count,
                           size_t chunk_rows)
{
    uint16_t slots[SLOT_EXTRA + 2];
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        slots[i] = (uint16_t)(COUNT_OF(slots) - 1 - i);
    struct block_header header;
    assert_int_equal(block_parse_header(block.data, block.size, &header), BLOCK_OK);
    assert_int_equal(header.size, block.size);
    struct block_reader *reader = block_reader_create(slots, COUNT_OF(slots), chunk_rows, false);
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    assert_true(block_reader_load(reader, block.data, &header, &extras, zstd));
    size_t row = 0;
    for (struct block_chunk chunk; block_reader_next(reader, &chunk) && chunk.rows > 0;) {
        for (size_t i = 0; i < chunk.rows * COUNT_OF(slots); i++) {
            const struct record *record = &records[row + i / COUNT_OF(slots)];
            unsigned slot = slots[i % COUNT_OF(slots)];
            if (chunk.times_ms[i / COUNT_OF(slots)] != record->time_ms ||
                chunk.present[i] != record_has(record, slot) ||
                chunk.values[i].natural != record->values[slot].natural)
                fail_msg("row %zu, slot %u differs", row + i / COUNT_OF(slots), slot);
        }
        row += chunk.rows;
    }
    assert_int_equal(row, count);
    ZSTD_freeDCtx(zstd);
    block_reader_destroy(reader);
}

/* Columns of reals are decoded a vector at a time wherever that is exact. */
static void expect_real_columns(struct block_bytes block, const struct record *records)
{
    uint16_t slots[SLOT_EXTRA];
    size_t count = 0;
    for (unsigned slot = 0; slot < SLOT_EXTRA; slot++)
        if (catalogue_at(slot)->type != TYPE_TEXT)
            slots[count++] = (uint16_t)slot;
    struct block_header header;
    assert_int_equal(block_parse_header(block.data, block.size, &header), BLOCK_OK);
    struct block_reader *reader = block_reader_create(slots, count, COLUMN_READ_MAX, BLOCK_REAL_COLUMNS);
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    assert_true(block_reader_load(reader, block.data, &header, &extras, zstd));
    for (struct block_chunk chunk; block_reader_next(reader, &chunk) && chunk.rows > 0;
         records += chunk.rows) {
        for (size_t i = 0; i < count * chunk.rows; i++) {
            union value expected = {.real = record_number(&records[i % chunk.rows], slots[i / chunk.rows])};
            union value found = chunk.values[i / chunk.rows * COLUMN_READ_MAX + i % chunk.rows];
            if (found.natural != expected.natural && !(isnan(found.real) && isnan(expected.real)))
                fail_msg("slot %u is %a, not %a", slots[i / chunk.rows], found.real, expected.real);
        }
    }
    ZSTD_freeDCtx(zstd);
    block_reader_destroy(reader);
}

static void expect_random_records(struct block_encoder *encoder)
{
    uint64_t seed = unit_seed();
    struct batch *batch = memory_zeroed(1, sizeof *batch);
    for (size_t round = 0; round < unit_rounds(300); round++) {
        struct record *records = draw_records(&seed, batch);
        struct block_bytes block = block_encode(encoder, &label, batch->rows, batch->count);
        expect_records(block, records, batch->count, 1 + unit_random(&seed) % COLUMN_READ_MAX);
        expect_real_columns(block, records);
        free(records);
    }
    free(batch);
}

TEST(random_records_come_back_to_the_bit_from_small_and_from_quick_blocks)
{
    struct block_encoder *encoder = block_encoder_create(&extras);
    expect_random_records(encoder);
    block_encoder_prefer_speed(encoder);
    expect_random_records(encoder);
    block_encoder_destroy(encoder);
}

TEST(the_header_tells_whose_records_a_block_holds_and_when)
{
    struct block_encoder *encoder = block_encoder_create(NULL);
    struct batch *batch = memory_zeroed(1, sizeof *batch);
    struct record record = {0};
    record_set_number(&record, SLOT_CPI, 0);
    for (record.time_ms = 9000; record.time_ms > 6000; record.time_ms -= 1000) {
        record_set_number(&record, SLOT_GPU_POWER + 3, (double)record.time_ms);
        batch_add(batch, &record);
    }
    struct block_bytes block = block_encode(encoder, &label, batch->rows, batch->count);
    struct block_header header;
    assert_int_equal(block_parse_header(block.data, block.size, &header), BLOCK_OK);
    assert_true(header.label.lane.job == UINT64_MAX && header.label.lane.app == 77);
    assert_true(header.label.lane.step == STEP_BATCH && header.label.writer == 5 &&
                header.label.sequence == 900);
    assert_string_equal(header.label.lane.node, "cn1");
    assert_true(header.count == 3 && header.first_ms == 7000 && header.last_ms == 9000);
    assert_false(header.flags & BLOCK_FLAG_SORTED);
    struct slotset present = {{0}};
    struct slotset nonzero = {{0}};
    block_add_slots(block.data, &header, NULL, &present, &nonzero);
    assert_true(slotset_has(&present, SLOT_CPI) && !slotset_has(&nonzero, SLOT_CPI));
    assert_true(slotset_has(&nonzero, SLOT_GPU_POWER + 3) && !slotset_has(&present, SLOT_GPU_POWER));
    free(batch);
    block_encoder_destroy(encoder);
}

TEST(texts_are_kept_and_cut_at_255_bytes)
{
    char long_text[400] = {0};
    memset(long_text, 'x', sizeof long_text - 1);
    char wide_text[400] = {0};
    for (size_t i = 0; i < 199; i++)
        wire_store((uint8_t *)wide_text + 2 * i, 0xb1c3, 2); /* ñ */
    struct record record = {0};
    record_set(&record, SLOT_ACCOUNT, (union value){.text = wide_text});
    record_set(&record, SLOT_USER, (union value){.text = ""});
    record_set(&record, SLOT_JOB_NAME, (union value){.text = "a;b\n<ü>"});
    record_set(&record, SLOT_POLICY, (union value){.text = long_text});
    struct block_encoder *encoder = block_encoder_create(NULL);
    struct block_bytes block = block_encode_record(encoder, &label, &record);
    struct block_header header;
    assert_int_equal(block_parse_header(block.data, block.size, &header), BLOCK_OK);
    assert_true(block_read_single(block.data, &header, NULL, &record));
    assert_true(record_has(&record, SLOT_USER) && !record_has(&record, SLOT_GROUP));
    assert_string_equal(record_text(&record, SLOT_JOB_NAME), "a;b\n<ü>");
    assert_int_equal(strlen(record_text(&record, SLOT_POLICY)), 255);
    assert_int_equal(strlen(record_text(&record, SLOT_ACCOUNT)), 254);
    block_encoder_destroy(encoder);
}

TEST(every_flipped_bit_is_noticed)
{
    struct record record = {.time_ms = 1};
    record_set_number(&record, SLOT_DC_POWER, 1991.4832);
    struct block_encoder *encoder = block_encoder_create(NULL);
    struct block_bytes block = block_encode_record(encoder, &label, &record);
    uint8_t *bytes = store_copy_block(block.data, block.size);
    for (size_t bit = 0; bit < block.size * 8; bit++) {
        struct block_header header;
        bytes[bit / 8] ^= 1U << bit % 8;
        assert_false(block_parse_header(bytes, block.size, &header) == BLOCK_OK &&
                     block_body_is_intact(bytes, &header));
        bytes[bit / 8] ^= 1U << bit % 8;
    }
    free(bytes);
    block_encoder_destroy(encoder);
}

TEST(the_checksum_is_that_of_rfc_3720)
{
    static const uint8_t zeros[32] = {0};
    assert_int_equal(crc32c(0, zeros, sizeof zeros), 0x8a9136aa);
    assert_int_equal(crc32c(0, (const uint8_t *)"123456789", 9), 0xe3069283);
    assert_int_equal(crc32c_portable(crc32c(0, (const uint8_t *)"12", 2), (const uint8_t *)"3456789", 7),
                     0xe3069283);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_records_come_back_to_the_bit_from_small_and_from_quick_blocks),
        cmocka_unit_test(the_header_tells_whose_records_a_block_holds_and_when),
        cmocka_unit_test(texts_are_kept_and_cut_at_255_bytes),
        cmocka_unit_test(every_flipped_bit_is_noticed),
        cmocka_unit_test(the_checksum_is_that_of_rfc_3720),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/unit/unit.h"

#include "common/annotate.h"
#include "common/catalogue.h"

TEST(ids_rise_and_every_name_and_column_finds_its_own_row)
{
    for (size_t row = 0; row + 1 < catalogue_count; row++) {
        const struct metric *metric = &catalogue[row];
        assert_true(metric->id < metric[1].id);
        assert_ptr_equal(catalogue_by_id(metric->id), metric);
        assert_ptr_equal(catalogue_by_name(metric->name), metric);
        for (unsigned slot = metric->slot; slot < (unsigned)metric->slot + metric->width; slot++) {
            char name[COLUMN_NAME_BYTES];
            assert_ptr_equal(catalogue_at(slot), metric);
            assert_int_equal(catalogue_find_column(catalogue_column(slot, RECORD_LOOP, name)), slot);
            assert_int_equal(catalogue_find_column(catalogue_column(slot, RECORD_APPLICATION, name)), slot);
        }
    }
}

TEST(the_spellings_of_older_releases_are_known)
{
    assert_int_equal(catalogue_find_column("CPU-GFLOPS"), SLOT_GFLOPS);
    assert_int_equal(catalogue_find_column("dp_256"), SLOT_DPOPS_256);
    assert_int_equal(catalogue_find_column("START_TIME"), SLOT_EARL_START);
    assert_int_equal(catalogue_find_column("GPU7_MEMTEMP"), SLOT_GPU_MEM_TEMPERATURE + 7);
    static const char *const unknown[] = {"GPU8_TEMP", "GPU#_TEMP", "TEMP4", "TEMP", "CPIX", ""};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_int_equal(catalogue_find_column(unknown[i]), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_rise_and_every_name_and_column_finds_its_own_row),
        cmocka_unit_test(the_spellings_of_older_releases_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

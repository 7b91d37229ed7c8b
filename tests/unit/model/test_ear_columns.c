#include "tests/unit/unit.h"

#include "common/annotate.h"
#include "replay/model/ear_columns.h"

TEST(widths_are_those_of_the_files_that_ear_writes)
{
    static const struct {
        enum record_kind kind;
        unsigned variant;
        size_t widths[EAR_RELEASE_END];
    } files[] = {
        {RECORD_LOOP, 0, {75, 84, 104, 105, 133}},
        {RECORD_LOOP, VARIANT_PRINTED, {73, 81, 102, 103, 131}},
        {RECORD_LOOP, VARIANT_DCGMI, {75, 181, 201, 202, 230}},
        {RECORD_APPLICATION, 0, {76, 89, 109, 125, 153}},
        {RECORD_APPLICATION, VARIANT_DCGMI, {76, 194, 214, 230, 258}},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        for (enum ear_release release = 0; release < EAR_RELEASE_END; release++) {
            struct ear_columns columns;
            ear_columns_list(&columns, files[i].kind, release, files[i].variant);
            assert_int_equal(columns.count, files[i].widths[release]);
        }
    }
}

TEST(every_column_is_found_by_its_name)
{
    for (unsigned column = 0; column < COLUMN_SURPLUS_GPU; column++) {
        char name[COLUMN_NAME_BYTES];
        for (enum record_kind kind = RECORD_LOOP; kind <= RECORD_APPLICATION; kind++)
            if (column < SLOT_EXTRA || column >= SLOT_COUNT)
                assert_int_equal(ear_column_find(ear_column_name(column, kind, NULL, name)), column);
    }
    assert_int_equal(ear_column_find("start_date"), COLUMN_START_DATE);
    assert_int_equal(ear_column_find(""), COLUMN_UNUSED);
    assert_int_equal(ear_column_find("JOB"), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(widths_are_those_of_the_files_that_ear_writes),
        cmocka_unit_test(every_column_is_found_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

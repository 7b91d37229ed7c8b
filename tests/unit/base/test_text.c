#include "tests/unit/unit.h"

#include "replay/base/text.h"

TEST(numbers_within_names_sort_by_value)
{
    static const char *const sorted[] = {"", "a", "n01", "n1", "n2", "n10", "n10a", "n11", "r2n10", "r10n2"};
    for (size_t i = 0; i < COUNT_OF(sorted); i++)
        for (size_t j = 0; j < COUNT_OF(sorted); j++)
            assert_int_equal(COMPARE(text_compare_natural(sorted[i], sorted[j]), 0), COMPARE(i, j));
}

TEST(control_characters_and_broken_utf8_cannot_reach_a_terminal)
{
    char *text = text_printable("ü\033[2J\n\xc2\x9b\xff\xe2\x82", false);
    assert_string_equal(text, "ü?[2J"
                              "??????");
    free(text);
}

TEST(whole_numbers_are_parsed_strictly)
{
    uint64_t number;
    assert_true(text_to_natural("18446744073709551615", &number) && number == UINT64_MAX);
    static const char *const bad[] = {"18446744073709551616", "", "-1", "+1", " 1", "1x"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(text_to_natural(bad[i], &number));
}

TEST(only_a_near_word_is_suggested)
{
    static const char *const words[] = {"cpi", "dc_power", "gpu_power"};
    assert_string_equal(text_nearest("gpu_pwoer", words, COUNT_OF(words)), "gpu_power");
    assert_null(text_nearest("banana", words, COUNT_OF(words)));
}

TEST(the_longest_decimals_are_written_whole)
{
    struct buffer text = {0};
    buffer_put_integer(&text, INT64_MIN);
    buffer_put(&text, " ");
    buffer_put_decimal(&text, true, 5, 22);
    buffer_put(&text, " ");
    buffer_put_decimal(&text, false, UINT64_MAX, 6);
    assert_string_equal(text.data, "-9223372036854775808 -0.0000000000000000000005 18446744073709.551615");
    free(text.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_within_names_sort_by_value),
        cmocka_unit_test(control_characters_and_broken_utf8_cannot_reach_a_terminal),
        cmocka_unit_test(whole_numbers_are_parsed_strictly),
        cmocka_unit_test(only_a_near_word_is_suggested),
        cmocka_unit_test(the_longest_decimals_are_written_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

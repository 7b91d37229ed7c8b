#include "replay/base/json.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

TEST(numbers_are_short_and_null_where_not_finite)
{
    const double numbers[] = {0, -0.25, 1200, 0.001, 1e300, NAN, INFINITY};
    struct buffer json = {0};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        json_number(&(struct json){.text = &json}, NULL, numbers[i]);
        buffer_put(&json, " ");
    }
    assert_string_equal(json.data, "0 -0.25 1200 0.001 1e+300 null null ");
    free(json.data);
}

TEST(any_number_reads_back_exactly)
{
    uint64_t seed = unit_seed();
    struct buffer json = {0};
    for (size_t round = unit_rounds(20000); round > 0; round--) {
        double digits = (double)(unit_random(&seed) >> unit_random(&seed) % 64);
        double number = digits / pow(10, (double)(unit_random(&seed) % 40) - 10);
        json.size = 0;
        json_number(&(struct json){.text = &json}, NULL, number);
        assert_true(strtod(json.data, NULL) == number);
    }
    free(json.data);
}

TEST(text_is_valid_and_cannot_end_a_script)
{
    struct buffer json = {0};
    json_text(&(struct json){.text = &json}, NULL, "<\"\n\xff é\u2029");
    assert_string_equal(json.data, "\"\\u003c\\u0022\\u000a? é\\u2029\"");
    free(json.data);
}

static void write_sample(struct json *json)
{
    json_open_object(json, NULL);
    json_open_array(json, "empty");
    json_close(json);
    json_open_array(json, "a\"");
    json_open_object(json, NULL);
    json_flag(json, "on", true);
    json_text(json, "none", NULL);
    json_close(json);
    json_numbers(json, NULL, (double[]){1, NAN}, 2);
    json_integer(json, NULL, INT64_MAX);
    json_close(json);
    json_break(json, "\n");
    json_rounded(json, "third", 1.0 / 3, 2);
    json_break(json, "\n");
    json_close(json);
}

TEST(commas_and_brackets_follow_the_nesting)
{
    struct buffer text = {0};
    write_sample(&(struct json){.text = &text});
    assert_string_equal(text.data, "{\"empty\":[],\"a\\u0022\":[{\"on\":true,\"none\":null},[1,null],"
                                   "9223372036854775807],\n\"third\":0.33\n}");
    text.size = 0;
    write_sample(&(struct json){.text = &text, .spaced = true});
    assert_string_equal(text.data,
                        "{\"empty\": [], \"a\\u0022\": [{\"on\": true, \"none\": null}, [1, null], "
                        "9223372036854775807],\n\"third\": 0.33\n}");
    free(text.data);
}

TEST(a_stream_gets_all_the_text_while_little_is_held)
{
    enum { ROWS = 200000 };
    struct buffer text = {0};
    char *written;
    size_t size;
    struct json json = {.text = &text, .stream = open_memstream(&written, &size)};
    json_open_array(&json, NULL);
    for (size_t i = 0; i < ROWS; i++)
        json_numbers(&json, NULL, &(double){7}, 1);
    json_close(&json);
    fclose(json.stream);
    assert_int_equal(size, ROWS * strlen("[7],") + 1);
    for (size_t i = 0; i + 1 < ROWS; i++)
        assert_memory_equal(written + 1 + 4 * i, "[7],", 4);
    assert_string_equal(written + size - 4, "[7]]");
    assert_true(text.capacity < size / 4);
    free(written);
    free(text.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_short_and_null_where_not_finite),
        cmocka_unit_test(any_number_reads_back_exactly),
        cmocka_unit_test(text_is_valid_and_cannot_end_a_script),
        cmocka_unit_test(commas_and_brackets_follow_the_nesting),
        cmocka_unit_test(a_stream_gets_all_the_text_while_little_is_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

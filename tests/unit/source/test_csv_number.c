#include "tests/unit/unit.h"

#include "replay/output/export/csv_field.h"
#include "replay/source/csv/csv_number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* A field as it lies in a line, with other digits after it. */
static struct csv_field field_of(const char *text)
{
    static char line[512];
    snprintf(line, sizeof line, "%s;123456789", text);
    return (struct csv_field){line, (uint32_t)strlen(text), false};
}

static void expect_bits(double found, double expected, const char *text)
{
    if ((union value){.real = found}.natural != (union value){.real = expected}.natural)
        fail_msg("%s gave %.17g, not %.17g", text, found, expected);
}

static void expect_like_strtod(const char *text)
{
    struct csv_field field = field_of(text);
    struct csv_number number;
    double quick;
    if (csv_plain_real(&field, '.', &quick))
        expect_bits(quick, strtod(text, NULL), text);
    assert_int_equal(csv_number_read(field, '.', &number), NUMBER_READ);
    expect_bits(number.real, strtod(text, NULL), text);
}

TEST(decimals_of_any_length_are_rounded_as_strtod_rounds_them)
{
    uint64_t seed = unit_seed();
    for (size_t round = unit_rounds(50000); round > 0; round--) {
        char text[48] = {0};
        size_t point = 1 + unit_random(&seed) % 20;
        size_t length = point + (round % 2 ? 7 : unit_random(&seed) % 22);
        for (size_t i = 0; i < length; i++)
            text[i] = (char)(i == point ? '.' : '0' + unit_random(&seed) % 10);
        expect_like_strtod(text);
    }
    expect_like_strtod("9007199254740993");
    expect_like_strtod("4.9406564584124654e-324");
    expect_like_strtod("-0.000000");
}

TEST(natural_numbers_keep_all_64_bits)
{
    uint64_t seed = unit_seed();
    for (size_t round = unit_rounds(20000); round > 0; round--) {
        uint64_t expected = round == 1 ? UINT64_MAX : unit_random(&seed) >> round % 64;
        char text[24];
        snprintf(text, sizeof text, "%" PRIu64, expected);
        struct csv_field field = field_of(text);
        struct csv_number number;
        uint64_t quick = expected;
        assert_int_equal(csv_plain_natural(&field, &quick), strlen(text) <= 16);
        assert_int_equal(quick, expected);
        assert_int_equal(csv_number_read(field, 0, &number), NUMBER_READ);
        assert_true(number.whole);
        assert_int_equal(number.magnitude, expected);
    }
}

TEST(the_quick_ways_notice_any_byte_that_is_no_digit)
{
    for (size_t at = 0; at < 15; at++) {
        for (int byte = 1; byte < 256; byte++) {
            char natural[] = "123456789012345";
            char real[] = "12345678.012345";
            bool digit = byte >= '0' && byte <= '9';
            union value value;
            natural[at] = real[at] = (char)byte;
            struct csv_field field = field_of(natural);
            assert_int_equal(csv_plain_natural(&field, &value.natural), digit);
            field = field_of(real);
            assert_int_equal(csv_plain_real(&field, '.', &value.real), digit || (at == 8 && byte == '.'));
        }
    }
}

TEST(what_is_written_reads_back_to_the_bit)
{
    uint64_t seed = unit_seed();
    for (size_t round = unit_rounds(20000); round > 0; round--) {
        union value value = {.natural = unit_random(&seed)};
        if (round % 2 || isnan(value.real))
            value.real = (double)(value.natural >> round % 64) / 1e6;
        struct buffer text = {0};
        csv_field_real(&text, value.real);
        expect_bits(strtod(text.data, NULL), value.real, text.data);
        expect_like_strtod(text.data);
        free(text.data);
    }
}

TEST(spellings_of_spreadsheets_are_read_by_their_own_evidence_or_the_files_mark)
{
    static const struct {
        const char *text;
        double value;
        char mark;
    } cases[] = {
        {"0,5", 0.5, 0},
        {"0,500", 0.5, '.'},
        {"1.234,5", 1234.5, 0},
        {"1,234.5", 1234.5, 0},
        {"1,234", 1234, '.'},
        {"1,234", 1.234, ','},
        {"1.234", 1234, ','},
        {"1.234", 1.234, 0},
        {"1.234.567", 1234567, 0},
        {"1 234,5", 1234.5, 0},
        {"1'234.5", 1234.5, 0},
        {" +7 ", 7, 0},
        {"\xe2\x88\x92"
         "7",
         -7, 0},
        {"1,5E+03", 1500, 0},
        {".5", 0.5, 0},
        {"-inf", -INFINITY, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct csv_number number;
        assert_int_equal(csv_number_read(field_of(cases[i].text), cases[i].mark, &number), NUMBER_READ);
        expect_bits(number.real, cases[i].value, cases[i].text);
    }
}

TEST(what_is_no_number_is_never_read_as_one)
{
    static const char *const invalid[] = {"12 W", "1.2.3", "1,23,456", "1 2", "0x10",    "1e",
                                          "e5",   "--1",   "5%",       ".",   "1e99999", "#DIV/0!"};
    struct csv_number number;
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_int_equal(csv_number_read(field_of(invalid[i]), '.', &number), NUMBER_INVALID);
    assert_int_equal(csv_number_read(field_of("1,234"), 0, &number), NUMBER_AMBIGUOUS);
    assert_int_equal(csv_number_read(field_of(" n/a"), 0, &number), NUMBER_ABSENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_of_any_length_are_rounded_as_strtod_rounds_them),
        cmocka_unit_test(natural_numbers_keep_all_64_bits),
        cmocka_unit_test(the_quick_ways_notice_any_byte_that_is_no_digit),
        cmocka_unit_test(what_is_written_reads_back_to_the_bit),
        cmocka_unit_test(spellings_of_spreadsheets_are_read_by_their_own_evidence_or_the_files_mark),
        cmocka_unit_test(what_is_no_number_is_never_read_as_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

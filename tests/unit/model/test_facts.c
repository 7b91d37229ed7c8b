#include "replay/model/facts.h"
#include "tests/unit/unit.h"

#include <math.h>

TEST(every_key_has_a_name_of_its_own_and_a_label)
{
    for (enum key key = KEY_NONE + 1; key < KEY_END; key++) {
        assert_int_equal(key_by_name(key_table[key].name), key);
        assert_true(*key_table[key].label);
    }
    assert_int_equal(key_by_name("energy_joules"), KEY_NONE);
}

TEST(the_keys_of_statistics_follow_from_the_catalogue)
{
    static const char *const suffixes[STATS] = {
        [STAT_TOTAL] = "total",   [STAT_MEAN] = "mean",   [STAT_MIN] = "min",
        [STAT_MAX] = "max",       [STAT_COUNT] = "count", [STAT_MISSING] = "missing_frac",
        [STAT_ZERO] = "zero_frac"};
    for (const struct metric *metric = catalogue; metric < catalogue + catalogue_count; metric++) {
        for (enum statistic_kind kind = 0; kind < STATS; kind++) {
            char *name = text_format("%s_%s", metric->name, suffixes[kind]);
            assert_string_equal(key_table[key_of_statistic(metric, kind)].name, name);
            free(name);
        }
    }
    assert_string_equal(key_table[KEY_DC_POWER_MEAN].unit, "W");
    assert_string_equal(key_table[KEY_DC_POWER_TOTAL].unit, "W s");
    assert_string_equal(key_table[KEY_IO_READ_BYTES_TOTAL].unit, "B");
}

TEST(a_fact_is_found_by_its_key_and_by_its_name)
{
    struct facts facts = {0};
    assert_null(facts_find(&facts, KEY_ENERGY_J));
    facts_add_number(&facts, facts_key_for(&facts, "own"), 1);
    facts_add_number(&facts, facts_key_for(&facts, "energy_j"), 2);
    facts_add_text(&facts, KEY_USER, "ada");
    assert_true(facts_number_named(&facts, "own") == 1);
    assert_true(facts_number(&facts, KEY_ENERGY_J) == 2);
    assert_string_equal(facts_find_named(&facts, "user")->text, "ada");
    assert_true(isnan(facts_number(&facts, KEY_USER)));
    assert_null(facts_find_named(&facts, "other"));
    facts_destroy(&facts);
}

TEST(merging_copies_only_the_new_facts)
{
    struct facts facts = {0};
    struct facts other = {0};
    facts_add_number(&facts, facts_key_for(&facts, "both"), 1);
    facts_add_integer(&facts, KEY_NODES, 2);
    facts_add_text(&other, facts_key_for(&other, "new"), "text");
    facts_add_number(&other, facts_key_for(&other, "both"), 3);
    facts_add_integer(&other, KEY_NODES, 4);
    facts_add_integer(&other, KEY_GPUS, 5);
    facts_merge(&facts, &other);
    facts_destroy(&other);
    assert_int_equal(facts.count, 4);
    assert_true(facts_number_named(&facts, "both") == 1);
    assert_true(facts_number(&facts, KEY_NODES) == 2 && facts_number(&facts, KEY_GPUS) == 5);
    assert_string_equal(facts_find_named(&facts, "new")->text, "text");
    facts_destroy(&facts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_has_a_name_of_its_own_and_a_label),
        cmocka_unit_test(the_keys_of_statistics_follow_from_the_catalogue),
        cmocka_unit_test(a_fact_is_found_by_its_key_and_by_its_name),
        cmocka_unit_test(merging_copies_only_the_new_facts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

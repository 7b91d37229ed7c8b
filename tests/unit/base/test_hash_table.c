#include "replay/base/hash_table.h"
#include "tests/unit/unit.h"

enum { ITEMS = 200 };

static bool is_same(const void *item, const void *key)
{
    return item == key;
}

/* Few hashes make long runs of entries, and high ones make them wrap around the table's end. */
static uint64_t crowded_hash(size_t item)
{
    return UINT64_MAX - item % 7;
}

TEST(items_are_found_until_they_are_removed)
{
    struct hash_table table = {0};
    bool is_in[ITEMS] = {0};
    uint64_t seed = unit_seed();
    for (size_t round = 0; round < unit_rounds(1000); round++) {
        size_t item = unit_random(&seed) % ITEMS;
        if (is_in[item])
            hash_table_remove(&table, crowded_hash(item), &is_in[item]);
        else
            hash_table_add(&table, crowded_hash(item), &is_in[item]);
        is_in[item] = !is_in[item];
        for (size_t i = 0; i < ITEMS; i++)
            assert_int_equal(hash_table_find(&table, crowded_hash(i), is_same, &is_in[i]) != NULL, is_in[i]);
    }
    hash_table_destroy(&table, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(items_are_found_until_they_are_removed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

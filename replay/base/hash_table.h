/* A hash table of pointers. The caller hashes and compares; all zero bytes are an empty table. */
#ifndef EARVIZ_HASH_TABLE_H
#define EARVIZ_HASH_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hash_table {
    struct hash_table_entry *entries;
    size_t count, capacity;
};

/* Mixes a number or a string into a hash. The results never change between releases: --shard uses them. */
static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    uint64_t mixed = (hash ^ number) + UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

uint64_t hash_text(uint64_t hash, const char *text);

/* The item with this hash for which `matches` holds, or NULL. */
void *hash_table_find(const struct hash_table *table, uint64_t hash,
                      bool (*matches)(const void *item, const void *key), const void *key);

/* Adds an item that is not there yet. */
void hash_table_add(struct hash_table *table, uint64_t hash, void *item);

/* Takes out an item that is there. */
void hash_table_remove(struct hash_table *table, uint64_t hash, const void *item);

/* For a table of strings, to be released with free: its one copy of a text, which is made if it is new. */
const char *hash_table_intern(struct hash_table *table, const char *text);
bool hash_table_has_text(const struct hash_table *table, const char *text);

/* Passes each item to `release`, unless that is NULL, and empties the table. */
void hash_table_destroy(struct hash_table *table, void (*release)(void *item));

#endif

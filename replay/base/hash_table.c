#include "replay/base/hash_table.h"

#include "replay/base/memory.h"
#include "replay/base/text.h"

#include <string.h>

struct hash_table_entry {
    uint64_t hash;
    void *item;
};

uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash_number(hash, 0);
}

void *hash_table_find(const struct hash_table *table, uint64_t hash,
                      bool (*matches)(const void *item, const void *key), const void *key)
{
    size_t mask = table->capacity - 1;
    for (size_t at = hash & mask; table->count > 0 && table->entries[at].item; at = (at + 1) & mask)
        if (table->entries[at].hash == hash && matches(table->entries[at].item, key))
            return table->entries[at].item;
    return NULL;
}

static void place(struct hash_table_entry *entries, size_t capacity, struct hash_table_entry entry)
{
    size_t at = entry.hash & (capacity - 1);
    while (entries[at].item)
        at = (at + 1) & (capacity - 1);
    entries[at] = entry;
}

void hash_table_add(struct hash_table *table, uint64_t hash, void *item)
{
    if (++table->count * 2 > table->capacity) {
        size_t capacity = table->capacity ? table->capacity * 2 : 16;
        struct hash_table_entry *entries = memory_zeroed(capacity, sizeof *entries);
        for (size_t i = 0; i < table->capacity; i++)
            if (table->entries[i].item)
                place(entries, capacity, table->entries[i]);
        free(table->entries);
        table->entries = entries;
        table->capacity = capacity;
    }
    place(table->entries, table->capacity, (struct hash_table_entry){hash, item});
}

void hash_table_remove(struct hash_table *table, uint64_t hash, const void *item)
{
    size_t mask = table->capacity - 1;
    size_t at = hash & mask;
    while (table->entries[at].item != item)
        at = (at + 1) & mask;
    table->entries[at].item = NULL;
    table->count--;
    /* A search ends at the first vacancy, so the entries that follow are placed again. */
    for (at = (at + 1) & mask; table->entries[at].item; at = (at + 1) & mask) {
        struct hash_table_entry entry = table->entries[at];
        table->entries[at].item = NULL;
        place(table->entries, table->capacity, entry);
    }
}

static bool is_text(const void *item, const void *text)
{
    return strcmp(item, text) == 0;
}

const char *hash_table_intern(struct hash_table *table, const char *text)
{
    uint64_t hash = hash_text(0, text);
    char *copy = hash_table_find(table, hash, is_text, text);
    if (!copy) {
        copy = text_copy(text);
        hash_table_add(table, hash, copy);
    }
    return copy;
}

bool hash_table_has_text(const struct hash_table *table, const char *text)
{
    return hash_table_find(table, hash_text(0, text), is_text, text) != NULL;
}

void hash_table_destroy(struct hash_table *table, void (*release)(void *item))
{
    for (size_t i = 0; release && i < table->capacity; i++)
        if (table->entries[i].item)
            release(table->entries[i].item);
    free(table->entries);
    *table = (struct hash_table){0};
}

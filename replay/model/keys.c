#include "replay/model/keys.h"

#include "replay/base/hash_table.h"

#include <pthread.h>
#include <string.h>

#define KEY(symbol, name_, type_, combine_, unit_, ...) \
    [KEY_##symbol] = {.name = (name_),                  \
                      .type = FACT_##type_,             \
                      .combine = COMBINE_##combine_,    \
                      .unit = (unit_),                  \
                      .label = __VA_ARGS__},
const struct key_info key_table[KEY_END] = {
#include "replay/model/keys.def"
};

static struct hash_table by_name;

static void index_names(void)
{
    for (enum key key = KEY_NONE + 1; key < KEY_END; key++)
        hash_table_add(&by_name, hash_text(0, key_table[key].name), (void *)&key_table[key]);
}

static bool has_name(const void *info, const void *name)
{
    return strcmp(((const struct key_info *)info)->name, name) == 0;
}

enum key key_by_name(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_names);
    const struct key_info *info = hash_table_find(&by_name, hash_text(0, name), has_name, name);
    return info ? (enum key)(info - key_table) : KEY_NONE;
}

const char *key_brief(enum key key)
{
    return key_table[key].brief ? key_table[key].brief : key_table[key].label;
}

enum key key_of_statistic(const struct metric *metric, enum statistic_kind kind)
{
    return (enum key)(KEY_END - (catalogue + catalogue_count - metric) * STATS + kind);
}

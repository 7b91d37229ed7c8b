#include "replay/cli/config.h"

#include <math.h>

void config_destroy(struct config *config)
{
    cJSON_Delete(config->root);
    for (enum config_layer layer = 0; layer < CONFIG_LAYERS; layer++) {
        free(config->files[layer].path);
        texts_destroy(&config->files[layer].keys);
    }
    *config = (struct config){0};
}

const char *config_origin(const struct config *config, const char *path)
{
    const char *origin = NULL;
    for (const struct config_file *file = config->files; file < config->files + CONFIG_LAYERS; file++)
        if (file->keys.count > 0 && texts_allow(&file->keys, path, false))
            origin = file->path;
    return origin;
}

bool config_blame(const struct config *config, const char *file, struct error *error)
{
    if (file == config->files[CONFIG_SITE].path)
        error_append(error, "\nThat is the site's configuration. EARVIZ_SITE_CONFIG=none runs without it.");
    return false;
}

char *config_describe_file(const struct config *config, enum config_layer layer)
{
    const struct config_file *file = &config->files[layer];
    struct buffer text = {0};
    buffer_format(&text, "%s %s sets", layer == CONFIG_SITE ? "the site's" : "your", file->path);
    size_t count = 0;
    for (size_t i = 0; i < file->keys.count; i++)
        if (layer == CONFIG_USER || config_origin(config, file->keys.items[i]) == file->path)
            buffer_format(&text, "%s %s", count++ > 0 ? "," : "", file->keys.items[i]);
    buffer_put(&text, count > 0 ? "" : " nothing that is in force");
    return buffer_take(&text);
}

const cJSON *config_item(const struct config *config, const char *path)
{
    char *copy = text_copy(path);
    const cJSON *item = config->root;
    for (char *rest = copy; rest && item;)
        item = cJSON_GetObjectItemCaseSensitive(item, strsep(&rest, "."));
    free(copy);
    return item;
}

/* NOLINTNEXTLINE(misc-no-recursion): cJSON bounds the nesting */
static void flatten(const cJSON *object, const char *path, struct facts *facts)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, object) {
        char *key = text_format("%s%s%s", path, *path ? "." : "", item->string);
        if (cJSON_IsObject(item))
            flatten(item, key, facts);
        else if (cJSON_IsNumber(item))
            facts_add_number(facts, facts_key_for(facts, key), item->valuedouble);
        else if (cJSON_IsBool(item))
            facts_add_flag(facts, facts_key_for(facts, key), cJSON_IsTrue(item));
        else if (cJSON_IsString(item))
            facts_add_text(facts, facts_key_for(facts, key), item->valuestring);
        free(key);
    }
}

void config_flatten(const struct config *config, const char *section, struct facts *facts)
{
    flatten(config_item(config, section), "", facts);
}

struct interval_rule config_interval_rule(const struct config *config)
{
    double least_ms = config_item(config, "interval.gap_seconds")->valuedouble * 1000;
    return (struct interval_rule){.usual_distances =
                                      config_item(config, "interval.gap_distances")->valuedouble,
                                  .least_ms = (int64_t)fmin(least_ms, (double)TIME_MAX_MS)};
}

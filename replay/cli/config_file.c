#include "replay/cli/config_file.h"

#include "common/setting.h"
#include "replay/base/asset.h"
#include "replay/base/os/file.h"
#include "replay/cli/config_metrics.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

enum { CONFIG_MAX_BYTES = 1 << 20 };

#define DEFAULTS_DIRECTORY "config/"

/* Objects whose keys are the user's own, or ear-job-visualizer's that have no effect here. */
static const char *const open_sections[] = {
    "runtime.metrics",
    "runtime.gpu_metrics",
    "runtime.socket_metrics",
    "runtime.app_info",
    "runtime.gpu_data",
    "ear2prv.job",
    "ear2prv.loop",
    "events",
    "phases",
    "fleet.feature_sets",
    "site",
};

struct config_merge {
    const char *file;
    struct reporter *reporter;
    struct error *error;
    struct texts *keys; /* gets those of the values that are taken; may be NULL */
};

static bool is_open_section(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(open_sections); i++)
        if (strcmp(key, open_sections[i]) == 0)
            return true;
    return false;
}

static const char *type_name(const cJSON *item)
{
    return cJSON_IsObject(item)   ? "an object"
           : cJSON_IsArray(item)  ? "a list"
           : cJSON_IsString(item) ? "a string"
           : cJSON_IsNumber(item) ? "a number"
           : cJSON_IsBool(item)   ? "true or false"
                                  : "null";
}

static void warn_unknown(const struct config_merge *merge, const cJSON *known, const cJSON *item,
                         const char *key)
{
    ARRAY(const char *) names = {0};
    const cJSON *sibling;
    cJSON_ArrayForEach (sibling, known)
        *ARRAY_PUSH(&names) = sibling->string;
    const char *nearest = text_nearest(item->string, names.items, names.count);
    reporter_say(merge->reporter, REPORT_WARNING, "%s: the key %s is unknown and has no effect%s%s%s",
                 merge->file, key, nearest ? "; did you mean " : "", nearest ? nearest : "",
                 nearest ? "?" : "");
    free(names.items);
}

static void put_copy(cJSON *object, const cJSON *item)
{
    cJSON *copy = memory_checked(cJSON_Duplicate(item, true));
    if (cJSON_GetObjectItemCaseSensitive(object, item->string))
        cJSON_ReplaceItemInObjectCaseSensitive(object, item->string, copy);
    else
        cJSON_AddItemToObject(object, item->string, copy);
}

/* NOLINTNEXTLINE(misc-no-recursion): cJSON bounds the nesting */
static void note_keys(const struct config_merge *merge, const cJSON *item, const char *key)
{
    if (merge->keys && !cJSON_IsObject(item))
        texts_add(merge->keys, key);
    for (const cJSON *member = cJSON_IsObject(item) ? item->child : NULL; member; member = member->next) {
        char *below = text_format("%s.%s", key, member->string);
        note_keys(merge, member, below);
        free(below);
    }
}

/* Lays `patch` over `base`. In an open section keys may be added and removed; elsewhere they keep their
 * types. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the defaults */
static bool lay_over(const struct config_merge *merge, cJSON *base, const cJSON *patch, const char *path,
                     bool open)
{
    bool valid = true;
    for (const cJSON *item = patch->child; item && valid; item = item->next) {
        char *key = text_format("%s%s%s", path, *path ? "." : "", item->string);
        cJSON *known = cJSON_GetObjectItemCaseSensitive(base, item->string);
        bool descends = cJSON_IsObject(known) && cJSON_IsObject(item);
        bool unknown = !known && !open && !is_open_section(key);
        if (!descends && !unknown)
            note_keys(merge, item, key);
        if (descends)
            valid = lay_over(merge, known, item, key, open || is_open_section(key));
        else if (open && cJSON_IsNull(item))
            cJSON_DeleteItemFromObjectCaseSensitive(base, item->string);
        else if (unknown)
            warn_unknown(merge, base, item, key);
        else if (!open && known && strcmp(type_name(known), type_name(item)) != 0)
            valid = error_set(merge->error, "%s: %s must be %s, not %s", merge->file, key, type_name(known),
                              type_name(item));
        else if (!open && cJSON_IsNumber(item) && !(isfinite(item->valuedouble) && item->valuedouble >= 0))
            valid = error_set(merge->error, "%s: %s must be a finite number that is not negative",
                              merge->file, key);
        else
            put_copy(base, item);
        free(key);
    }
    return valid;
}

static void move_member(cJSON *root, cJSON *from, const char *name, const char *section_name)
{
    if (!cJSON_GetObjectItemCaseSensitive(from, name))
        return;
    cJSON *section = cJSON_GetObjectItemCaseSensitive(root, section_name);
    if (!section)
        section = memory_checked(cJSON_AddObjectToObject(root, section_name));
    if (cJSON_IsObject(section))
        cJSON_AddItemToObject(section, name, cJSON_DetachItemFromObjectCaseSensitive(from, name));
}

/*
 * Older configurations of ear-job-visualizer have at the top, or in "columns", what now stands in "runtime"
 * and "ear2prv".
 */
static void lift_flat_form(cJSON *root)
{
    static const char *const moved[][2] = {
        {"metrics", "runtime"},  {"gpu_metrics", "runtime"}, {"socket_metrics", "runtime"},
        {"app_info", "runtime"}, {"gpu_data", "runtime"},    {"job", "ear2prv"},
        {"loop", "ear2prv"}};
    cJSON *columns = cJSON_GetObjectItemCaseSensitive(root, "columns");
    for (size_t i = 0; i < COUNT_OF(moved); i++) {
        move_member(root, root, moved[i][0], moved[i][1]);
        /* One version kept its unused "columns" beside "runtime". */
        if (cJSON_GetObjectItemCaseSensitive(cJSON_GetObjectItemCaseSensitive(root, moved[i][1]),
                                             moved[i][0]))
            cJSON_DeleteItemFromObjectCaseSensitive(columns, moved[i][0]);
        move_member(root, columns, moved[i][0], moved[i][1]);
    }
    /* Its one other member names the columns of a loop's key, which are found by themselves. */
    cJSON_DeleteItemFromObjectCaseSensitive(columns, "loop_info");
    if (cJSON_IsObject(columns) && !columns->child)
        cJSON_DeleteItemFromObjectCaseSensitive(root, "columns");
}

static void refuse_syntax(const char *file, const char *text, const char *at, struct error *error)
{
    unsigned line = 1;
    const char *line_start = text;
    for (const char *c = text; c < at; c++) {
        if (*c == '\n') {
            line++;
            line_start = c + 1;
        }
    }
    error_format(error,
                 "%s, line %u, column %d: this is not valid JSON; look for a missing or extra comma, "
                 "quote or bracket, or a comment",
                 file, line, (int)(at - line_start) + 1);
}

static cJSON *parse_file(const char *path, struct error *error)
{
    struct buffer text = {0};
    cJSON *root = NULL;
    const char *end = NULL;
    if (file_read_text(path, CONFIG_MAX_BYTES, &text, error) &&
        !(root = cJSON_ParseWithOpts(text.data, &end, true)))
        refuse_syntax(path, text.data, end ? end : text.data, error);
    free(text.data);
    if (root && !cJSON_IsObject(root)) {
        error_format(error, "%s must hold an object, not %s; --print-config shows one", path,
                     type_name(root));
        cJSON_Delete(root);
        return NULL;
    }
    return root;
}

static bool load_defaults(struct config *config, struct error *error)
{
    config->root = memory_checked(cJSON_CreateObject());
    config_metrics_add_defaults(config->root);
    bool valid = true;
    for (const struct asset *asset = assets; asset->name && valid; asset++) {
        if (strncmp(asset->name, DEFAULTS_DIRECTORY, strlen(DEFAULTS_DIRECTORY)) != 0 ||
            !text_ends_with(asset->name, ".json"))
            continue;
        cJSON *part = cJSON_Parse(asset->data);
        valid = cJSON_IsObject(part) ? lay_over(&(struct config_merge){asset->name, NULL, error, NULL},
                                                config->root, part, "", true)
                                     : error_set(error, "the built-in %s is not valid JSON", asset->name);
        cJSON_Delete(part);
    }
    return valid;
}

/* `path` is the configuration's from here on, and may be NULL. */
static bool load_file(struct config *config, enum config_layer layer, char *path, struct reporter *reporter,
                      struct error *error)
{
    if (!path)
        return true;
    config->path = config->files[layer].path = path;
    cJSON *own = parse_file(path, error);
    if (!own)
        return false;
    lift_flat_form(own);
    config_metrics_drop_headings(config->root, own);
    config_metrics_make_way(config->root, own);
    struct config_merge merge = {path, reporter, error, &config->files[layer].keys};
    bool valid = lay_over(&merge, config->root, own, "", false) && config_metrics_check(config, error);
    cJSON_Delete(own);
    return valid;
}

char *config_installed_path(void)
{
    char *program = realpath("/proc/self/exe", NULL);
    for (int level = 0; level < 2 && program && strchr(program, '/'); level++)
        *strrchr(program, '/') = '\0';
    char *path = text_format("%s/etc/earviz/config.json", program ? program : "");
    free(program);
    return path;
}

/* For free(), or NULL. A file that is there but closed to this user is an error later, not a silent default.
 */
static char *find_site_file(void)
{
    const char *named = setting_get("EARVIZ_SITE_CONFIG");
    if (named)
        return strcmp(named, "none") == 0 ? NULL : text_copy(named);
    char *path = config_installed_path();
    if (access(path, F_OK) == 0 || errno == EACCES)
        return path;
    free(path);
    return NULL;
}

bool config_load(struct config *config, const char *path, struct reporter *reporter, struct error *error)
{
    *config = (struct config){0};
    if (!load_defaults(config, error))
        return false;
    return (load_file(config, CONFIG_SITE, find_site_file(), reporter, error) &&
            load_file(config, CONFIG_USER, path ? text_copy(path) : NULL, reporter, error)) ||
           config_blame(config, config->path, error);
}

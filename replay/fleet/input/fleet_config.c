#include "replay/fleet/input/fleet_config.h"

#include "replay/model/dataset.h"

#include <math.h>
#include <string.h>

enum { MAX_FEATURES = 256 };

/* Where in the configuration the reading is. */
struct place {
    const char *file, *set, *feature;
    struct error *error;
};

static bool refuse(const struct place *place, const char *key, const char *cause)
{
    return error_set(place->error, "%s: fleet.feature_sets.%s%s%s%s%s %s", place->file, place->set,
                     place->feature ? ".features." : "", place->feature ? place->feature : "", key ? "." : "",
                     key ? key : "", cause);
}

static bool read_keys(const cJSON *list, struct texts *keys)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        if (!cJSON_IsString(item))
            return false;
        texts_add(keys, item->valuestring);
    }
    return cJSON_IsArray(list);
}

static bool read_whole(const cJSON *item, struct feature *feature)
{
    if (!cJSON_IsNumber(item))
        return read_keys(item, &feature->parts) && feature->parts.count > 0;
    feature->whole = item->valuedouble;
    return feature->whole > 0 && isfinite(feature->whole);
}

static bool read_setting(const struct place *place, const cJSON *item, struct feature *feature)
{
    const struct {
        const char *key, **field;
    } texts[] = {
        {"share", &feature->key},   {"log", &feature->key},
        {"label", &feature->label}, {"unit", &feature->unit},
        {"low", &feature->low},     {"high", &feature->high},
        {"none", &feature->none},   {"zero_without", &feature->zero_without},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (strcmp(item->string, texts[i].key) == 0) {
            *texts[i].field = cJSON_GetStringValue((cJSON *)item);
            return cJSON_IsString(item) || refuse(place, item->string, "must be a string");
        }
    }
    if (strcmp(item->string, "of") == 0)
        return read_whole(item, feature) ||
               refuse(place, item->string, "must be a number above 0 or a list of summary keys");
    if (strcmp(item->string, "shown_only") == 0) {
        feature->shown_only = cJSON_IsTrue(item);
        return cJSON_IsBool(item) || refuse(place, item->string, "must be true or false");
    }
    return refuse(place, item->string,
                  "is unknown; a feature takes share, of, log, zero_without, shown_only, label, unit, low, "
                  "high and none");
}

static bool read_feature(struct place place, const cJSON *object, struct feature *feature)
{
    place.feature = object->string;
    *feature = (struct feature){.name = object->string, .label = object->string, .unit = ""};
    feature->is_share = cJSON_GetObjectItemCaseSensitive(object, "share") != NULL;
    if (!cJSON_IsObject(object) ||
        feature->is_share == (cJSON_GetObjectItemCaseSensitive(object, "log") != NULL))
        return refuse(&place, NULL,
                      "must be an object with either \"share\" or \"log\", naming a summary key");
    const cJSON *item;
    cJSON_ArrayForEach (item, object)
        if (!read_setting(&place, item, feature))
            return false;
    bool has_whole = feature->whole > 0 || feature->parts.count > 0;
    if (!has_whole)
        feature->whole = 1;
    return feature->is_share || !has_whole || refuse(&place, "of", "goes with \"share\", not with \"log\"");
}

static bool read_set(const struct place *place, const cJSON *object, struct feature_set *set)
{
    const cJSON *features = cJSON_GetObjectItemCaseSensitive(object, "features");
    if (!cJSON_IsObject(features) || !features->child || cJSON_GetArraySize(features) > MAX_FEATURES)
        return refuse(place, "features", "must be an object that holds from 1 to 256 features");
    const cJSON *item;
    cJSON_ArrayForEach (item, object) {
        if (item != features && strcmp(item->string, "needs") != 0)
            return refuse(place, item->string, "is unknown; a set takes needs and features");
        if (item != features && !read_keys(item, &set->needs))
            return refuse(place, item->string, "must be a list of summary keys");
    }
    cJSON_ArrayForEach (item, features)
        if (!read_feature(*place, item, ARRAY_PUSH(&set->features)))
            return false;
    return true;
}

bool fleet_config_features(const cJSON *section, const char *path, const char *name, struct feature_set *set,
                           struct error *error)
{
    const char *file = path ? path : "the built-in configuration";
    const cJSON *sets = cJSON_GetObjectItemCaseSensitive(section, "feature_sets");
    *set = (struct feature_set){
        .name = name ? name : cJSON_GetObjectItemCaseSensitive(section, "features")->valuestring};
    const cJSON *object = cJSON_GetObjectItem(sets, set->name);
    if (object) {
        set->name = object->string;
        return read_set(&(struct place){file, set->name, NULL, error}, object, set);
    }
    error_format(error, "%s%sthere is no feature set '%.80s'; choose from", name ? "" : file,
                 name ? "" : ": fleet.features: ", set->name);
    cJSON_ArrayForEach (object, sets)
        error_append(error, " %s", object->string);
    error->usage = name != NULL;
    return false;
}

double fleet_config_number(const cJSON *section, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(section, key)->valuedouble;
}

static size_t bounded_count(double count, size_t least)
{
    return (size_t)fmin(fmax(ceil(count), (double)least), DATASET_MAX_LANES);
}

struct fleet_settings fleet_config_settings(const cJSON *section, struct hdbscan_settings asked, size_t jobs)
{
    double share = fmin(fleet_config_number(section, "min_cluster_share"), 1);
    double size = fmax(fleet_config_number(section, "min_cluster_size"), share * (double)jobs);
    if (asked.min_samples == 0)
        asked.min_samples = bounded_count(fleet_config_number(section, "min_samples"), 1);
    asked.min_samples = MIN_OF(asked.min_samples, jobs);
    if (asked.min_cluster_size == 0)
        asked.min_cluster_size = bounded_count(size, 2);
    return (struct fleet_settings){.hdbscan = asked, .display_share = share};
}

#include "replay/source/timeline/site_places.h"

#include "common/setting.h"
#include "common/site_prefix.h"
#include "replay/base/os/file.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

/* A pattern for glob that matches the prefix of any month, or the files that start with one. For free(). */
static char *pattern_of(const char *prefix)
{
    struct buffer pattern = {0};
    for (const char *c = prefix; *c; c++) {
        if (*c == SITE_PREFIX_ANY_DIGIT)
            buffer_put(&pattern, "[0-9]");
        else
            buffer_format(&pattern, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    }
    buffer_put(&pattern, text_ends_with(prefix, "/") ? "" : "*");
    return buffer_take(&pattern);
}

static void add_if_own(const struct site_prefix *site, const char *prefix, struct texts *prefixes,
                       struct reporter *reporter)
{
    char *path = file_is_directory(prefix) ? file_join(prefix, "") : text_copy(prefix);
    int directory = site_prefix_open_directory(site, path, false);
    if (directory >= 0) {
        texts_add(prefixes, prefix);
        close(directory);
    } else {
        reporter_say(reporter, REPORT_WARNING, "skipped %s: %s", prefix,
                     errno == SITE_PREFIX_FOREIGN ? SITE_PREFIX_FOREIGN_TEXT : strerror(errno));
    }
    free(path);
}

void site_places_list(struct texts *prefixes, struct reporter *reporter)
{
    const char *given = setting_get("EARVIZ_SITE_PREFIX");
    struct site_prefix site;
    struct error error = {0};
    if (!given)
        return;
    if (!site_prefix_expand(&site, given, -1, &error)) {
        reporter_say(reporter, REPORT_WARNING, "%s", error.text);
        return;
    }
    /* glob would not keep a doubled slash, and the matches are cut to the prefix's length. */
    for (char *twice; (twice = strstr(site.text, "//"));) {
        site.own_from -= (size_t)(twice - site.text) < site.own_from;
        memmove(twice, twice + 1, strlen(twice));
    }
    int length = (int)strlen(site.text);
    char *pattern = pattern_of(site.text);
    glob_t found = {0};
    struct texts met = {0};
    if (glob(pattern, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++) {
            char *prefix = text_format("%.*s", length, found.gl_pathv[i]);
            if (texts_add_once(&met, prefix))
                add_if_own(&site, prefix, prefixes, reporter);
            free(prefix);
        }
    }
    texts_destroy(&met);
    globfree(&found);
    free(pattern);
}

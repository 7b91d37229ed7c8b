#include "replay/cli/column_pattern.h"

#include "replay/base/memory.h"

#include <string.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Enough for any sensible pattern on a column's name; a runaway one gives up at once. */
enum { MATCH_STEP_LIMIT = 10000 };

static pcre2_code *compile(const char *pattern, struct error *error)
{
    int code;
    PCRE2_SIZE offset;
    pcre2_code *compiled =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_CASELESS, &code, &offset, NULL);
    if (!compiled) {
        PCRE2_UCHAR why[160];
        pcre2_get_error_message(code, why, sizeof why);
        error_format(error, "%s at character %zu", (const char *)why, (size_t)offset + 1);
    }
    return compiled;
}

bool column_pattern_check(const char *pattern, struct error *error)
{
    pcre2_code *compiled = compile(pattern, error);
    pcre2_code_free(compiled);
    return compiled != NULL;
}

static int device_of(unsigned slot, const char *name, const PCRE2_SIZE *group)
{
    const struct metric *metric = catalogue_at(slot);
    if (metric->scope != SCOPE_EXTRA)
        return metric->scope == SCOPE_NODE ? -1 : (int)(slot - metric->slot);
    int device = group && group[0] < group[1] && group[1] - group[0] <= 2 ? 0 : -1;
    for (size_t at = group ? group[0] : 0; device >= 0 && at < group[1]; at++)
        device = name[at] >= '0' && name[at] <= '9' ? device * 10 + name[at] - '0' : -1;
    return device;
}

size_t column_pattern_find(const char *pattern, const struct extras *extras,
                           struct column_match matches[SLOT_COUNT])
{
    struct error ignored;
    pcre2_code *compiled = compile(pattern, &ignored);
    if (!compiled)
        return 0;
    pcre2_match_data *data = memory_checked(pcre2_match_data_create_from_pattern(compiled, NULL));
    pcre2_match_context *context = memory_checked(pcre2_match_context_create(NULL));
    pcre2_set_match_limit(context, MATCH_STEP_LIMIT);
    size_t count = 0;
    for (unsigned slot = 0; slot < SLOT_EXTRA + (extras ? extras->count : 0); slot++) {
        char name[COLUMN_NAME_BYTES];
        if (!(catalogue_at(slot)->records & IN_LOOP) || catalogue_at(slot)->type == TYPE_TEXT)
            continue;
        extras_column(extras, slot, RECORD_LOOP, name);
        int groups = pcre2_match(compiled, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, data, context);
        const PCRE2_SIZE *spans = pcre2_get_ovector_pointer(data);
        if (groups > 0)
            matches[count++] =
                (struct column_match){.slot = (uint16_t)slot,
                                      .device = device_of(slot, name, groups > 1 ? spans + 2 : NULL),
                                      .whole = spans[0] == 0 && spans[1] == strlen(name)};
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(data);
    pcre2_code_free(compiled);
    return count;
}

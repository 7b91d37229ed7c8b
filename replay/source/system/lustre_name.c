#include "replay/source/system/lustre_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { KIND_LENGTH = 3, INDEX_LENGTH = 4 };

static bool starts_with_target(const char *text)
{
    return (strncasecmp(text, "OST", KIND_LENGTH) == 0 || strncasecmp(text, "MDT", KIND_LENGTH) == 0) &&
           strspn(text + KIND_LENGTH, "0123456789abcdefABCDEF") == INDEX_LENGTH &&
           strchr("_-:", text[KIND_LENGTH + INDEX_LENGTH]);
}

bool lustre_name_parse(const char *text, struct lustre_name *name)
{
    /* A file system's name may have dashes of its own. */
    const char *target = text;
    while (!starts_with_target(target)) {
        target = strchr(target, '-');
        if (!target || ++target - text > LUSTRE_NAME_BYTES)
            return false;
    }
    snprintf(name->file_system, sizeof name->file_system, "%.*s",
             target > text ? (int)(target - text) - 1 : 0, text);
    name->is_ost = strncasecmp(target, "OST", KIND_LENGTH) == 0;
    name->index = (unsigned)strtoul(target + KIND_LENGTH, NULL, 16);
    return true;
}

#include "replay/base/os/terminal.h"

#include "common/annotate.h"

#include <stdlib.h>
#include <string.h>

bool terminal_is_dumb(void)
{
    const char *name = getenv("TERM");
    return name && strcmp(name, "dumb") == 0;
}

bool terminal_declines_colour(void)
{
    const char *value = getenv("NO_COLOR");
    return value && *value;
}

bool terminal_speaks_utf8(void)
{
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value && *value)
            return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
    }
    return false;
}

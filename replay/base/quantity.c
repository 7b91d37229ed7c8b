#include "replay/base/quantity.h"

#include "common/annotate.h"
#include "replay/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Units that take a prefix, with the one they already have. */
static const struct {
    const char *unit, *base;
    double factor;
} prefixed_units[] = {
    {"J", "J", 1},     {"W", "W", 1},        {"Wh", "Wh", 1},          {"kHz", "Hz", 1e3}, {"B", "B", 1},
    {"B/s", "B/s", 1}, {"GB/s", "B/s", 1e9}, {"GFLOPS", "FLOPS", 1e9}, {"", "", 1},
};

struct phrase quantity_si(double value, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t prefix = 0;
    for (size_t i = 0; i < COUNT_OF(prefixed_units) && value != 0 && isfinite(value); i++) {
        if (strcmp(unit, prefixed_units[i].unit) != 0)
            continue;
        unit = prefixed_units[i].base;
        value *= prefixed_units[i].factor;
        for (; fabs(value) >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
            value /= 1000;
        break;
    }
    double size = fabs(value);
    const char *space = prefix > 0 || *unit ? " " : "";
    struct phrase phrase;
    if (size < 0.9995 || !(size < 1e9))
        snprintf(phrase.text, sizeof phrase.text, "%.3g%s%s%s", value, space, prefixes[prefix], unit);
    else
        snprintf(phrase.text, sizeof phrase.text, "%.*f%s%s%s",
                 size >= 99.95 || (prefix == 0 && size == floor(size)) ? 0
                 : size >= 9.995                                       ? 1
                                                                       : 2,
                 value, space, prefixes[prefix], unit);
    return phrase;
}

struct phrase quantity_duration(int64_t ms)
{
    static const struct {
        const char *name;
        long long ms;
    } units[] = {{"d", 86400000}, {"h", 3600000}, {"min", 60000}, {"s", 1000}};
    struct phrase phrase;
    for (size_t i = 0; i + 1 < COUNT_OF(units); i++) {
        /* Rounded as the next smaller pair would be, so that 59.9 s is not "60 s". */
        if (ms + units[MIN_OF(i + 2, COUNT_OF(units) - 1)].ms / 2 < units[i].ms)
            continue;
        long long small = (ms + units[i + 1].ms / 2) / units[i + 1].ms;
        long long ratio = units[i].ms / units[i + 1].ms;
        if (small % ratio == 0)
            snprintf(phrase.text, sizeof phrase.text, "%lld %s", small / ratio, units[i].name);
        else
            snprintf(phrase.text, sizeof phrase.text, "%lld %s %lld %s", small / ratio, units[i].name,
                     small % ratio, units[i + 1].name);
        return phrase;
    }
    if (ms > 0 && ms < 1000)
        snprintf(phrase.text, sizeof phrase.text, "%d ms", (int)ms);
    else
        snprintf(phrase.text, sizeof phrase.text, "%lld s", llround((double)ms / 1000));
    return phrase;
}

struct phrase quantity_date(int64_t unix_ms)
{
    struct phrase phrase = {"?"};
    time_t seconds = (time_t)(unix_ms / 1000);
    struct tm fields;
    if (localtime_r(&seconds, &fields))
        strftime(phrase.text, sizeof phrase.text, "%Y-%m-%d %H:%M:%S %Z", &fields);
    return phrase;
}

struct phrase quantity_exact(double value)
{
    struct phrase phrase;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(phrase.text, sizeof phrase.text, "%.*g", digits, value);
        if (strtod(phrase.text, NULL) == value)
            break;
    }
    return phrase;
}

char *quantity_heading(const char *label, const char *unit)
{
    return *unit ? text_format("%s (%s)", label, unit) : text_copy(label);
}

#include "replay/base/moment.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

static const double UNIX_TIME_FROM_S = 1e9;
static const double LONGEST_S = 2e11;
enum { DAY_S = 86400 };

/* Reads digits with an optional fraction; strtod alone would take signs, exponents and "inf" too. */
static bool read_decimal(const char **at, double *number)
{
    size_t length = strspn(*at, DIGITS);
    if (length > 0 && (*at)[length] == '.')
        length += 1 + strspn(*at + length + 1, DIGITS);
    char *end;
    *number = strtod(*at, &end);
    bool valid = length > 0 && end == *at + length;
    *at += length;
    return valid;
}

/* 90, 15m, 1h30m */
static bool read_units(const char *at, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 0.001}, {"min", 60}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    *seconds = 0;
    for (const char *start = at; at == start || *at;) {
        bool first = at == start;
        double number;
        if (!read_decimal(&at, &number))
            return false;
        size_t unit = 0;
        while (unit < COUNT_OF(units) && strncasecmp(at, units[unit].name, strlen(units[unit].name)) != 0)
            unit++;
        if (unit == COUNT_OF(units)) {
            *seconds = number;
            return first && *at == '\0';
        }
        *seconds += number * units[unit].seconds;
        at += strlen(units[unit].name);
    }
    return true;
}

/* Slurm's forms: M:S, H:M:S, D-H, D-H:M and D-H:M:S. */
static bool read_clock(const char *at, double *seconds)
{
    double days = 0;
    bool has_days = at[strspn(at, DIGITS)] == '-';
    if (has_days && (!read_decimal(&at, &days) || *at++ != '-'))
        return false;
    *seconds = 0;
    unsigned parts = 0;
    do {
        double number;
        if (!read_decimal(&at, &number) || (parts > 0 && number >= 60))
            return false;
        *seconds = *seconds * 60 + number;
    } while (++parts < 3 && *at == ':' && at++);
    if (has_days)
        *seconds = *seconds * pow(60, 3 - parts) + days * 86400;
    return *at == '\0';
}

static long utc_offset_s(time_t time)
{
    struct tm local;
    return localtime_r(&time, &local) ? local.tm_gmtoff : 0;
}

/*
 * The Unix time at which local clocks show what UTC shows at `wall`. Around a change of the clocks, mktime's
 * answer depends on its previous call. Here the offset from before the change holds wherever there is doubt.
 */
static time_t from_local(time_t wall, bool *repeated)
{
    tzset();
    long before_s = utc_offset_s(wall - DAY_S);
    long after_s = utc_offset_s(wall + DAY_S);
    bool fits_before = utc_offset_s(wall - before_s) == before_s;
    bool fits_after = utc_offset_s(wall - after_s) == after_s;
    *repeated = fits_before && fits_after && before_s != after_s;
    return wall - (fits_after && !fits_before ? after_s : before_s);
}

static bool read_date(const char *text, double *seconds, bool *repeated)
{
    struct tm fields = {0};
    const char *at = strptime(text, "%Y-%m-%d", &fields);
    double second = 0;
    if (at && (*at == 'T' || *at == 't' || *at == ' '))
        at = strptime(at + 1, "%H:%M", &fields);
    if (!at || (*at == ':' && (at++, !read_decimal(&at, &second) || second >= 61)))
        return false;
    struct tm zone = {0};
    bool zoned = *at != '\0';
    if (strcasecmp(at, "Z") == 0 || strcasecmp(at, " UTC") == 0)
        at = "";
    else if (zoned)
        at = strptime(at, "%z", &zone);
    int day = fields.tm_mday;
    time_t wall = timegm(&fields);
    *seconds = (double)(zoned ? wall - zone.tm_gmtoff : from_local(wall, repeated)) + second;
    /* timegm turns 30 February into a day of March. */
    return at && *at == '\0' && fields.tm_mday == day && *seconds >= 0;
}

bool moment_parse(const char *text, struct moment *moment, struct error *error)
{
    double seconds = 0;
    bool repeated = false;
    bool date = strspn(text, DIGITS) == 4 && text[4] == '-';
    bool valid = date                  ? read_date(text, &seconds, &repeated)
                 : strpbrk(text, ":-") ? read_clock(text, &seconds)
                                       : read_units(text, &seconds);
    if (!valid || seconds > LONGEST_S)
        return error_set(
            error,
            "'%.80s' is not a time; write 90, 15m or 1:30:00 for the time since the job's start, "
            "or a date as 2026-01-31T14:30:00",
            text);
    moment->kind = date || seconds >= UNIX_TIME_FROM_S ? MOMENT_ABSOLUTE : MOMENT_RELATIVE;
    moment->ms = llround(seconds * 1000);
    moment->repeated = repeated;
    return true;
}

int64_t moment_resolve(struct moment moment, int64_t job_start_ms, int64_t unset_ms)
{
    if (moment.kind == MOMENT_UNSET)
        return unset_ms;
    return moment.kind == MOMENT_RELATIVE ? job_start_ms + moment.ms : moment.ms;
}

int64_t moment_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

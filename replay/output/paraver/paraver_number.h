/* The whole numbers of a trace: exact scaling, and digits at the speed that millions of them need. */
#ifndef EARVIZ_PARAVER_NUMBER_H
#define EARVIZ_PARAVER_NUMBER_H

#include <endian.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    PARAVER_SCALE = 1000000,
    PARAVER_NUMBER_BYTES = 24, /* the room that writing a number needs, which is more than it keeps */
};

/* The digits of each number below 10000 as byte values, the first in the lowest byte. */
extern const uint32_t paraver_four_digits[10000];

/* The same for the eight digits of a number below 1e8. */
static inline uint64_t paraver_spread_digits(uint32_t number)
{
    return paraver_four_digits[number / 10000] | (uint64_t)paraver_four_digits[number % 10000] << 32;
}

static inline char *paraver_put_digits(char *at, uint64_t digits, unsigned skipped)
{
    uint64_t text = htole64((digits | UINT64_C(0x3030303030303030)) >> skipped * 8);
    memcpy(at, &text, sizeof text);
    return at + sizeof text - skipped;
}

/* A number below 1e8, without leading zeros. */
static inline char *paraver_put_short(char *at, uint32_t number)
{
    uint64_t digits = paraver_spread_digits(number);
    return paraver_put_digits(at, digits, (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
}

/* These write a number in decimal and return its end. */
__attribute__((always_inline)) static inline char *paraver_put_natural(char *at, uint64_t number)
{
    const uint64_t eight_digits = 100000000;
    if (number < eight_digits)
        return paraver_put_short(at, (uint32_t)number);
    uint64_t high = number / eight_digits;
    if (high < 10) {
        *at++ = (char)('0' + high);
    } else if (high < eight_digits) {
        at = paraver_put_short(at, (uint32_t)high);
    } else {
        at = paraver_put_short(at, (uint32_t)(high / eight_digits));
        at = paraver_put_digits(at, paraver_spread_digits((uint32_t)(high % eight_digits)), 0);
    }
    return paraver_put_digits(at, paraver_spread_digits((uint32_t)(number % eight_digits)), 0);
}

static inline char *paraver_put_integer(char *at, int64_t number)
{
    *at = '-';
    return paraver_put_natural(at + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

/*
 * A value from 0 to 1e9 in millionths, rounded as printf's %f rounds. EAR's CSV is printed that way, so a
 * job gives the same trace from its CSV files as from its timelines.
 */
static inline uint64_t paraver_millionths(double value)
{
    const double no_fraction = 0x1p52;
    double product = value * PARAVER_SCALE;
    double nearest = (product + no_fraction) - no_fraction;
    if (fabs(product - nearest) == 0.5) {
        /* The product may only have been rounded to a tie. */
        double lost = fma(value, PARAVER_SCALE, -product);
        if (lost != 0)
            nearest = product + copysign(0.5, lost);
    }
    return (uint64_t)(int64_t)nearest;
}

/* The same for any value. False for NaN and for what a signed 64-bit number cannot hold. */
static inline bool paraver_scale_real(double value, int64_t *scaled)
{
    double size = fabs(value);
    if (!(size < 1e13))
        return false;
    uint64_t whole = size < 1e9 ? 0 : (uint64_t)size;
    uint64_t millionths = whole * PARAVER_SCALE + paraver_millionths(size - (double)whole);
    if (millionths > INT64_MAX)
        return false;
    *scaled = value < 0 ? -(int64_t)millionths : (int64_t)millionths;
    return true;
}

#endif

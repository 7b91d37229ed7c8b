/* Numbers, durations and dates as people read them. Results are values: use quantity_si(...).text at once. */
#ifndef EARVIZ_QUANTITY_H
#define EARVIZ_QUANTITY_H

#include <stdint.h>

struct phrase {
    char text[64];
};

/* Three digits, with a prefix where the unit takes one: "239 kJ", "2.40 GHz" from kHz, "0.36", "62 °C". */
struct phrase quantity_si(double value, const char *unit);

/* The two largest units: "850 ms", "42 s", "4 min 20 s", "1 h 5 min", "2 d 3 h". */
struct phrase quantity_duration(int64_t ms);

/* Local time with its zone: "2026-01-31 14:30:00 CET". */
struct phrase quantity_date(int64_t unix_ms);

/* "Node power (W)", or the label alone where there is no unit. For free(). */
char *quantity_heading(const char *label, const char *unit);

/* A short decimal that reads back as the same double: "0.1", "2400000", "1e+300", "nan". */
struct phrase quantity_exact(double value);

#endif

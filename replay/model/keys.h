/* The keys of summary rows. The table is keys.def; code names a key as KEY_ENERGY_J or KEY_CPI_MEAN. */
#ifndef EARVIZ_KEYS_H
#define EARVIZ_KEYS_H

#include "common/catalogue.h"

enum fact_type { FACT_NUMBER, FACT_INTEGER, FACT_TEXT, FACT_FLAG };

/* How the values of steps that do not overlap give their job's. The mean is weighted by node-hours. */
enum combine { COMBINE_NONE, COMBINE_SUM, COMBINE_MIN, COMBINE_MAX, COMBINE_MEAN };

/* The keys that every metric has, in the order of STATISTICS below. */
enum statistic_kind { STAT_TOTAL, STAT_MEAN, STAT_MIN, STAT_MAX, STAT_COUNT, STAT_MISSING, STAT_ZERO, STATS };

#define FIRST_ARGUMENT(first, ...) first
#define STATISTICS(symbol, name, nature, label, unit)                                                     \
    KEY(symbol##_TOTAL, name "_total", NUMBER, SUM, NATURE_##nature == NATURE_COUNT ? (unit) : unit " s", \
        label)                                                                                            \
    KEY(symbol##_MEAN, name "_mean", NUMBER, MEAN, unit, label)                                           \
    KEY(symbol##_MIN, name "_min", NUMBER, MIN, unit, label)                                              \
    KEY(symbol##_MAX, name "_max", NUMBER, MAX, unit, label)                                              \
    KEY(symbol##_COUNT, name "_count", INTEGER, SUM, "", label)                                           \
    KEY(symbol##_MISSING_FRAC, name "_missing_frac", NUMBER, MEAN, "frac", label)                         \
    KEY(symbol##_ZERO_FRAC, name "_zero_frac", NUMBER, MEAN, "frac", label)

enum key {
    KEY_NONE,
#define KEY(symbol, ...) KEY_##symbol,
#include "replay/model/keys.def"
#undef KEY
    KEY_END
};

extern const struct key_info {
    const char *name;  /* in JSON and CSV */
    const char *unit;  /* "frac" is a share of 1 */
    const char *label; /* for people; that of a statistic is its metric's */
    const char *brief; /* the label within a line that has a heading, or NULL if it is the same */
    enum fact_type type;
    enum combine combine;
} key_table[KEY_END];

const char *key_brief(enum key key);

/* KEY_NONE for a name that the table lacks. */
enum key key_by_name(const char *name);

enum key key_of_statistic(const struct metric *metric, enum statistic_kind kind);

#endif

/* A set of slots. All zero bytes are the empty set. */
#ifndef EARVIZ_SLOTSET_H
#define EARVIZ_SLOTSET_H

#include "common/catalogue.h"

enum { SLOTSET_WORDS = (SLOT_COUNT + 63) / 64 };

struct slotset {
    uint64_t words[SLOTSET_WORDS];
};

static inline bool slotset_has(const struct slotset *set, unsigned slot)
{
    return set->words[slot / 64] >> (slot % 64) & 1;
}

static inline void slotset_add(struct slotset *set, unsigned slot)
{
    set->words[slot / 64] |= UINT64_C(1) << (slot % 64);
}

static inline void slotset_remove(struct slotset *set, unsigned slot)
{
    set->words[slot / 64] &= ~(UINT64_C(1) << (slot % 64));
}

/* Adds the members of `other`. */
static inline void slotset_merge(struct slotset *set, const struct slotset *other)
{
    for (unsigned i = 0; i < SLOTSET_WORDS; i++)
        set->words[i] |= other->words[i];
}

/* Removes the members that `other` lacks. */
static inline void slotset_intersect(struct slotset *set, const struct slotset *other)
{
    for (unsigned i = 0; i < SLOTSET_WORDS; i++)
        set->words[i] &= other->words[i];
}

/* Adds the metric for every socket or GPU. */
static inline void slotset_add_metric(struct slotset *set, const struct metric *metric)
{
    for (unsigned device = 0; device < metric->width; device++)
        slotset_add(set, metric->slot + device);
}

/* The first member from `slot` on, or SLOT_COUNT. */
static inline unsigned slotset_next(const struct slotset *set, unsigned slot)
{
    for (; slot < SLOT_COUNT; slot = (slot | 63) + 1) {
        uint64_t rest = set->words[slot / 64] >> (slot % 64);
        if (rest)
            return slot + (unsigned)__builtin_ctzll(rest);
    }
    return SLOT_COUNT;
}

/* Whether the set has the metric for any socket or GPU. */
static inline bool slotset_has_metric(const struct slotset *set, const struct metric *metric)
{
    return slotset_next(set, metric->slot) < (unsigned)metric->slot + metric->width;
}

/* Loops over the members in rising order, declaring `slot`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the first use declares it */
#define SLOTSET_EACH(slot, set)                                       \
    for (unsigned slot = slotset_next((set), 0); (slot) < SLOT_COUNT; \
         (slot) = slotset_next((set), (slot) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Lists the members in rising order and returns their number. */
static inline size_t slotset_list(const struct slotset *set, uint16_t slots[SLOT_COUNT])
{
    size_t count = 0;
    SLOTSET_EACH (slot, set)
        slots[count++] = (uint16_t)slot;
    return count;
}

#endif

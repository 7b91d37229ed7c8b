/* cmocka, with the headers that it needs before it, and what the unit tests share. */
#ifndef EARVIZ_UNIT_H
#define EARVIZ_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* The seed of the random tests: EARVIZ_SEED, or 1. */
uint64_t unit_seed(void);

/* How often a random test repeats: `quick` times EARVIZ_EFFORT, which is 1 unless set. */
size_t unit_rounds(size_t quick);

/* The next number of a seeded sequence. */
uint64_t unit_random(uint64_t *seed);

#endif

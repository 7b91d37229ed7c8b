/* The unsigned numbers of Paraver's files. */
#ifndef EARVIZ_PRV_NUMBER_H
#define EARVIZ_PRV_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* Reads the digits at *at and moves past them. False if there are none, or too many for 64 bits. */
static inline bool prv_read_number(const char **at, uint64_t *number)
{
    const char *start = *at;
    const char *next = start;
    uint64_t value = 0;
    for (unsigned digit; (digit = (unsigned)(*next - '0')) <= 9; next++)
        if (__builtin_mul_overflow(value, 10U, &value) || __builtin_add_overflow(value, digit, &value))
            return false;
    *at = next;
    *number = value;
    return next > start;
}

/* Moves past one character, if it is the expected one. */
static inline bool prv_read_mark(const char **at, char mark)
{
    if (**at != mark)
        return false;
    ++*at;
    return true;
}

#endif

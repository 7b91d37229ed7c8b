/* Allocation for earviz-replay. When memory runs out the program says so and exits, so none of this fails. */
#ifndef EARVIZ_MEMORY_H
#define EARVIZ_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull))

_Noreturn void memory_exhausted(void);

/* Passes on the result of a library's allocation, or exits if it is NULL. */
static inline void *memory_checked(void *pointer)
{
    if (!pointer)
        memory_exhausted();
    return pointer;
}

/* `count` zeroed elements; 0 is allowed. Free with free(). */
NEVER_NULL void *memory_zeroed(size_t count, size_t size);

/* As realloc, for `count` elements. New ones are not zeroed. */
NEVER_NULL void *memory_resize(void *items, size_t count, size_t size);

/* Returns `items` with room for at least `needed` elements, growing *capacity by doubling. */
NEVER_NULL void *memory_reserve(void *items, size_t *capacity, size_t needed, size_t size);

/* A growing array. All zero bytes are an empty one; free `items` when done. */
#define ARRAY(type)                                           \
    struct {                                                  \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count, capacity;                               \
    }

/* Appends an undefined element and yields its address: `*ARRAY_PUSH(&list) = value`. */
#define ARRAY_PUSH(array)                                                                                \
    ((array)->items =                                                                                    \
         memory_reserve((array)->items, &(array)->capacity, (array)->count + 1, sizeof *(array)->items), \
     &(array)->items[(array)->count++])

/* As qsort, which must not be given the NULL of an empty array. */
void memory_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif

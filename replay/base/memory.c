#include "replay/base/memory.h"

#include "common/annotate.h"

#include <stdint.h>
#include <stdio.h>

void memory_exhausted(void)
{
    fputs("earviz-replay: out of memory; select less with -s, --nodes, --from and --to\n", stderr);
    exit(1);
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_checked(calloc(MAX_OF(count, 1), MAX_OF(size, 1)));
}

void *memory_resize(void *items, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        memory_exhausted();
    return memory_checked(realloc(items, MAX_OF(bytes, 1)));
}

void *memory_reserve(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items && needed <= *capacity)
        return items;
    *capacity = MAX_OF(needed, *capacity * 2);
    return memory_resize(items, *capacity, size);
}

void memory_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}

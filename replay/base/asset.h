/* Files that the build embeds in the program: mk/assets.mk says which. */
#ifndef EARVIZ_ASSET_H
#define EARVIZ_ASSET_H

#include <stddef.h>

struct asset {
    const char *name; /* its path in the source tree, such as "config/default.json" */
    const char *data; /* followed by a NUL that `size` leaves out */
    size_t size;
};

/* All of them, sorted by name, and then one whose name is NULL. */
extern const struct asset assets[];

/* NULL if the build did not have the file. */
const struct asset *asset_find(const char *name);

#endif

/* Slurm's host lists, such as cn[01-16,20],r[1-2]n[0-3]. */
#ifndef EARVIZ_HOSTLIST_H
#define EARVIZ_HOSTLIST_H

#include "common/error.h"
#include "replay/base/text.h"

enum { HOSTLIST_MAX_NAMES = 1 << 20, HOSTLIST_MAX_NAME_BYTES = 255 };

/* Appends the names of a list, whose parts are separated by commas or blanks. The error names the place. */
MUST_CHECK bool hostlist_expand(const char *list, struct texts *names, struct error *error);

/* The reverse, for names in natural order: cn01, cn02, cn04 give cn[01-02,04]. Free the result. */
NEVER_NULL char *hostlist_compress(const char *const *names, size_t count);

/* The same for a message: a list of more than a line or two is cut short, and says how many names it has. */
NEVER_NULL char *hostlist_brief(const char *const *names, size_t count);

#endif

/* A database's client library is loaded when it is needed, so that other runs neither wait for it nor need
 * it. */
#ifndef EARVIZ_CLIENT_LIBRARY_H
#define EARVIZ_CLIENT_LIBRARY_H

#include "common/error.h"

#include <stddef.h>

struct client_function {
    const char *name;
    void *pointer; /* to the pointer that gets the function's address */
};

/* For a list of functions written as F(name) F(name): the members of `client`, and their table. */
#define CLIENT_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define CLIENT_FUNCTION(name) {#name, (void *)&client.name},

/* Looks for `file` where the dynamic linker does, then in `directory`. The library stays loaded. */
MUST_CHECK bool client_library_load(const char *file, const char *directory,
                                    const struct client_function *functions, size_t count,
                                    struct error *error);

#endif

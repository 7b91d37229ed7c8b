/*
 * The connections that have not yet shown the token. Only so many may wait: a new one ends the oldest, and
 * those of other users first, so that nobody can lock the owner out by holding connections open.
 */
#ifndef EARVIZ_ADMISSION_H
#define EARVIZ_ADMISSION_H

#include <stdbool.h>
#include <stddef.h>

enum { ADMISSION_MOST_WAITING = 64 };

/* All zero bytes are an empty one. */
struct admission {
    struct waiting_connection {
        const void *connection;
        int descriptor;
        bool is_own;
    } waiting[ADMISSION_MOST_WAITING + 1]; /* the oldest first */
    size_t count;
};

/* `descriptor` is a TCP socket on loopback. One that has to go is shut down, and not closed. */
void admission_add(struct admission *admission, const void *connection, int descriptor);

/* Call it when a connection has shown the token, and when it is closed. */
void admission_remove(struct admission *admission, const void *connection);

#endif

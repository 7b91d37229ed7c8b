/* Which server to connect to: from --db, else EARVIZ_DB, else a readable $EAR_ETC/ear/ear.conf. */
#ifndef EARVIZ_LOGINS_H
#define EARVIZ_LOGINS_H

#include "replay/source/database/driver/driver.h"
#include "replay/source/source.h"

/* In the order in which to try them. An ear.conf may name two hosts, and need not say which server they run.
 */
struct logins {
    struct login items[4];
    size_t count;
    struct texts texts; /* those of the items */
};

/* `option` is --db, or NULL. Destroy the logins either way. No message holds a password. */
MUST_CHECK enum source_status logins_find(struct logins *logins, const char *option, struct error *error);
void logins_destroy(struct logins *logins);

#endif

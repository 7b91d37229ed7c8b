/* PostgreSQL, through libpq. */
#ifndef EARVIZ_POSTGRES_H
#define EARVIZ_POSTGRES_H

#include "replay/source/database/driver/driver.h"

/* It has no functions in a build without that library's headers. */
extern const struct driver postgres_driver;

#endif

/* The source that runs EAR's eacct: the only route for ordinary users, and to a MariaDB database. */
#ifndef EARVIZ_EACCT_H
#define EARVIZ_EACCT_H

#include "replay/source/source.h"

extern const struct source eacct_source;

#endif

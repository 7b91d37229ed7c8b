/* EAR's database as a source of jobs. One without usable loops gets whole-node samples instead. */
#ifndef EARVIZ_DATABASE_SOURCE_H
#define EARVIZ_DATABASE_SOURCE_H

#include "replay/source/source.h"

extern const struct source database_source;

#endif

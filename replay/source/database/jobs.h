/* EAR's database as a source of jobs. One without usable loops gets whole-node samples instead. */
#ifndef EARVIZ_JOBS_H
#define EARVIZ_JOBS_H

#include "replay/source/source.h"

extern const struct source database_source;

#endif

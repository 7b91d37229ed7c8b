/* What Slurm's plugstack.conf says of EAR's plug-in. */
#ifndef EARVIZ_PLUGSTACK_H
#define EARVIZ_PLUGSTACK_H

#include <stdbool.h>

/* The file that lists earplug.so, for free(), or NULL. `is_on` tells whether EARL runs without --ear=on. */
char *plugstack_find_ear(bool *is_on);

#endif

/* Environment variables, looked up as EAR looks up its own. */
#ifndef EARVIZ_SETTING_H
#define EARVIZ_SETTING_H

#include <stdbool.h>

/* The first of NAME, SCHED_NAME, SLURM_NAME, OAR_NAME and PBS_NAME that is set and not empty, or NULL. */
const char *setting_get(const char *name);

/* Whether the variable is set to something other than 0. */
bool setting_is_on(const char *name);

/* Where the plug-in records: EARVIZ_PREFIX, else the prefix of srun --ear-user-db. NULL with neither. */
const char *setting_prefix(void);

#endif

/* Environment variables, looked up as EAR looks up its own. */
#ifndef EARVIZ_SETTING_H
#define EARVIZ_SETTING_H

#include <stdbool.h>

/* The first of NAME, SCHED_NAME, SLURM_NAME, OAR_NAME and PBS_NAME that is set and not empty, or NULL. */
const char *setting_get(const char *name);

/* Whether the variable is set to something other than 0. */
bool setting_is_on(const char *name);

/* The user's own prefix: EARVIZ_PREFIX, else that of srun --ear-user-db. NULL with neither. */
const char *setting_prefix(void);

/* EARVIZ_SITE_PREFIX if the plug-in records there: the user has no prefix and has not opted out. Else NULL.
 */
const char *setting_site_prefix(void);

#endif

/* The one line that the plug-in may write to the job's stderr. Call these within a guard. */
#ifndef EARVIZ_NOTICE_H
#define EARVIZ_NOTICE_H

#include <stdbool.h>

/* Notes which file stderr is. Should the job put another on that descriptor, nothing is written to it. */
void notice_prepare(void);

/* Joins the parts, which end with NULL. Only the first notice of a process and its forks is shown. */
void notice_parts(const char *const *parts);
#define NOTICE(...) notice_parts((const char *const[]){__VA_ARGS__, NULL})

/* Says that a write to `path` failed, unless `cause` is 0. Returns whether it is. */
bool notice_write(const char *path, int cause);

#endif

/* The one line that the plug-in may write to the job's stderr. Call these within a guard. */
#ifndef EARVIZ_NOTICE_H
#define EARVIZ_NOTICE_H

/* Notes which file stderr is. Should the job put another on that descriptor, nothing is written to it. */
void notice_prepare(void);

/* Joins the parts, which end with NULL. Only the first notice of a process and its forks is shown. */
void notice_parts(const char *const *parts);
#define NOTICE(...) notice_parts((const char *const[]){__VA_ARGS__, NULL})

/* In place of strerror, which may allocate and so is not for signal handlers. */
const char *notice_cause(int cause);

#endif

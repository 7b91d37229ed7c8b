/* The system as the plug-in sees it. The host replaces a few of libc's functions, to pretend and to watch. */
#ifndef EARVIZ_SYSTEM_H
#define EARVIZ_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct system {
    char host_name[256]; /* empty for the real one */
    bool skip_sync;      /* fdatasync returns at once */
    int sync_error;      /* or fails with this */
    int write_error;     /* writes to files fail with this, once `room` more bytes are written */
    size_t room;
    unsigned skipped_s; /* added to the steady clock */
    size_t write_limit; /* the most that one write takes, or 0 */
    const char *gpus;   /* for each /dev/nvidiaN, y if it may be opened, n if not, - if it is missing */
    void (*before_write)(size_t size); /* called inside the plug-in */
    void (*before_sync)(void);
};
extern struct system pretend;

/* The time of day for this thread, or 0 for the real one. */
void system_set_clock(int64_t time_ms);

int64_t system_real_ms(void);
void system_sleep(double seconds);

/* While set, an allocation by this thread ends the host, except under a sanitizer. Returns the old setting.
 */
bool system_forbid_allocation(bool forbid);

#endif

/* What must be undone even if the program exits early or is ended by SIGINT, SIGTERM, SIGHUP or SIGPIPE. */
#ifndef EARVIZ_CLEANUP_H
#define EARVIZ_CLEANUP_H

/* The caller keeps it in place between cleanup_add and cleanup_remove. */
struct cleanup {
    void (*undo)(void *context); /* may run in a signal handler: only async-signal-safe calls */
    void *context;
    struct cleanup *older, *newer;
};

/* Installs the handlers. After the clean-ups, newest first, the signal ends the program as it would have. */
void cleanup_install(void);

/* These are for the main thread, while no other runs. */
void cleanup_add(struct cleanup *cleanup);
void cleanup_remove(struct cleanup *cleanup);

/* Keeps those signals waiting between the two calls, for a step that must not be cut in half. They nest. */
void cleanup_hold(void);
void cleanup_release(void);

#endif

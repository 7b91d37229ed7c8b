#include "replay/base/os/cleanup.h"

#include "common/annotate.h"

#include <signal.h>
#include <stdlib.h>

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU};

/* Global, because signal handlers have no other way to it. */
static struct cleanup *volatile newest;
static unsigned holds;
static sigset_t mask_before_hold;

static sigset_t ending_set(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaddset(&set, endings[i]);
    return set;
}

static void run_all(void)
{
    for (struct cleanup *cleanup; (cleanup = newest);) {
        newest = cleanup->older;
        cleanup->undo(cleanup->context);
    }
}

static void on_ending(int number)
{
    run_all();
    signal(number, SIG_DFL);
    raise(number);
}

void cleanup_install(void)
{
    struct sigaction action = {.sa_handler = on_ending, .sa_mask = ending_set()};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        /* What nohup ignores stays ignored. */
        struct sigaction before;
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
    }
    /* Past a file size limit a write then fails, and is reported like any other. */
    signal(SIGXFSZ, SIG_IGN);
    atexit(run_all);
}

void cleanup_hold(void)
{
    sigset_t set = ending_set();
    if (holds++ == 0)
        pthread_sigmask(SIG_BLOCK, &set, &mask_before_hold);
}

void cleanup_release(void)
{
    if (--holds == 0)
        pthread_sigmask(SIG_SETMASK, &mask_before_hold, NULL);
}

void cleanup_add(struct cleanup *cleanup)
{
    cleanup_hold();
    cleanup->older = newest;
    cleanup->newer = NULL;
    if (newest)
        newest->newer = cleanup;
    newest = cleanup;
    cleanup_release();
}

void cleanup_remove(struct cleanup *cleanup)
{
    cleanup_hold();
    if (cleanup->older)
        cleanup->older->newer = cleanup->newer;
    if (cleanup->newer)
        cleanup->newer->older = cleanup->older;
    if (newest == cleanup)
        newest = cleanup->older;
    cleanup->older = cleanup->newer = NULL;
    cleanup_release();
}

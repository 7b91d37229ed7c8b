/*
 * meter REPORT COMMAND...   runs a command and writes "wall_s cpu_s peak_kib" to the file REPORT.
 *
 * A process inherits the peak memory of the one that forked it, so Python cannot measure a small program.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { STATUS_BROKEN = 125, STATUS_SIGNALLED = 128 };

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int fail(const char *what)
{
    perror(what);
    return STATUS_BROKEN;
}

int main(int count, char **words)
{
    if (count < 3) {
        fputs("usage: meter REPORT COMMAND...\n", stderr);
        return STATUS_BROKEN;
    }
    double started_s = now_s();
    pid_t child = fork();
    if (child == 0) {
        execvp(words[2], words + 2);
        _exit(fail(words[2]));
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        return fail(words[2]);
    double wall_s = now_s() - started_s;
    FILE *report = fopen(words[1], "w");
    if (!report)
        return fail(words[1]);
    fprintf(report, "%f %f %ld\n", wall_s, seconds(usage.ru_utime) + seconds(usage.ru_stime),
            usage.ru_maxrss);
    if (fclose(report) != 0)
        return fail(words[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
}

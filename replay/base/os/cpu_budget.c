#include "replay/base/os/cpu_budget.h"

#include <math.h>
#include <sys/resource.h>
#include <time.h>

static double clock_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double used_s(void)
{
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    return clock_s(CLOCK_PROCESS_CPUTIME_ID) + (double)(children.ru_utime.tv_sec + children.ru_stime.tv_sec) +
           (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec) / 1e6;
}

bool cpu_budget_begin(struct cpu_budget *budget)
{
    double now_s = clock_s(CLOCK_MONOTONIC);
    if (budget->earned_until_s > 0 && budget->left_s < budget->most_saved_s)
        budget->left_s =
            fmin(budget->most_saved_s, budget->left_s + budget->share * (now_s - budget->earned_until_s));
    budget->earned_until_s = now_s;
    budget->began_s = used_s();
    return budget->left_s > 0;
}

void cpu_budget_end(struct cpu_budget *budget)
{
    budget->left_s -= used_s() - budget->began_s;
}

/*
 * sim-load PHASE...: a program that tells the simulated meter what it draws, and sleeps.
 *
 * A phase is SECONDS:WATTS[:WATTS_PER_GPU][:stuck]. The watts come on top of the idle node's, and the GPUs
 * are those that Slurm granted. With WITH_MPI, the ranks also meet once a second. meter.py describes the
 * messages.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : "-";
}

static int meter_connect(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "/run/site/meter/socket"};
    int meter = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    char node[64] = "";

    if (meter < 0 || connect(meter, (struct sockaddr *)&address, sizeof address) != 0 ||
        gethostname(node, sizeof node - 1) != 0) {
        perror("sim-load: cannot reach the meter");
        exit(1);
    }
    dprintf(meter, "%s %s %s %s %s\n", node, variable("SLURM_JOB_ID"), variable("SITE_SCENARIO"),
            variable("LOGNAME"), variable("SLURM_STEP_GPUS"));
    return meter;
}

/* Deadlines are absolute, so that EARL's signals and a busy machine do not lengthen a phase. */
static void pass_second(struct timespec *deadline)
{
    deadline->tv_sec++;
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, deadline, NULL) == EINTR)
        continue;
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#endif
}

static void run_phase(int meter, char *phase, struct timespec *deadline)
{
    long seconds = strtol(phase, &phase, 10);
    long power_w = *phase ? strtol(phase + 1, &phase, 10) : 0;
    long gpu_power_w = *phase ? strtol(phase + 1, &phase, 10) : 0;

    dprintf(meter, "%ld %ld %d\n", power_w, gpu_power_w, strstr(phase, "stuck") != NULL);
    while (seconds-- > 0)
        pass_second(deadline);
}

int main(int count, char **words)
{
#ifdef WITH_MPI
    MPI_Init(&count, &words);
#endif
    int meter = meter_connect();
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    for (int i = 1; i < count; i++)
        run_phase(meter, words[i], &deadline);
    close(meter);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}

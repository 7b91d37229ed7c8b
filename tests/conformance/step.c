/*
 * An MPI program to trace. It waits, calls MPI_Barrier as a whole second of the day begins, and waits again.
 * Rank 0 prints the time of day after MPI_Init, at the barrier and before MPI_Finalize.
 */
#include <stdio.h>
#include <time.h>

#ifdef WITH_MPI /* the linter has no mpi.h */
#include <mpi.h>

enum { WAIT_S = 3 };

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void wait_until(long second)
{
    clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &(struct timespec){.tv_sec = second}, NULL);
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    double start_s = now_s();
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long second = (long)start_s + WAIT_S;
    MPI_Bcast(&second, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    wait_until(second);
    double barrier_s = now_s();
    MPI_Barrier(MPI_COMM_WORLD);
    wait_until(second + WAIT_S);
    MPI_Sendrecv_replace(&second, 1, MPI_LONG, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 0)
        printf("times %.6f %.6f %.6f\n", start_s, barrier_s, now_s());
    MPI_Finalize();
    return 0;
}
#endif

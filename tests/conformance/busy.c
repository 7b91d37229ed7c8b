/* A program to run under a real EARL. It computes until a file called `stop` appears; `busy fork` forks
 * first. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

int main(int count, char **words)
{
#ifdef WITH_MPI
    MPI_Init(&count, &words);
#endif
    pid_t child = count > 1 && strcmp(words[1], "fork") == 0 ? fork() : 0;
    for (int done = 0; !done;) {
        for (volatile int i = 0; i < 1000000;)
            i = i + 1;
        usleep(5000);
        done = access("stop", F_OK) == 0;
#ifdef WITH_MPI
        MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
#endif
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return child > 0 && waitpid(child, NULL, 0) != child;
}

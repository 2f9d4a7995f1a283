#include <mpi.h>
#include <stdio.h>

unsigned work(void);

int main(int argc, char **argv)
{
    int rank;
    unsigned own, total;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    own = work();
    MPI_Reduce(&own, &total, 1, MPI_UNSIGNED, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%u\n", total);
    return MPI_Finalize();
}

// The last rank goes wrong in the way that the argument names.
#include <mpi.h>
#include <cstdio>
#include <string>

int main(int count, char **argv)
{
    std::string fault = argv[1];
    int rank, size;

    MPI_Init(&count, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == size - 1 && fault == "send") MPI_Send(&rank, 1, MPI_INT, 9, 0, MPI_COMM_WORLD);
    if (rank == size - 1 && fault == "abort") MPI_Abort(MPI_COMM_WORLD, 3);
    if (rank == size - 1 && fault == "crash") return *(volatile int *)nullptr;
    if (rank == size - 1 && fault == "say") puts("ERROR: the mesh has no cells"), fflush(stdout), MPI_Abort(MPI_COMM_WORLD, 3);
    MPI_Finalize();
}

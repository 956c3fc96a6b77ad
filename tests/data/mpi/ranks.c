/* Each rank takes the device that its rank within its node names, as GPU libraries do, and the
 * first prints what all of them took. So the output proves that the ranks reach each other. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LINE_SIZE = 128
};

int main(int argc, char **argv)
{
    const char *devices = getenv("CUDA_VISIBLE_DEVICES");
    char line[LINE_SIZE];
    int visible = 1;
    int rank;
    int ranks;
    int local;
    MPI_Comm node;

    if (!devices)
        return 2;
    for (const char *at = devices; *at; at++)
        visible += *at == ',';
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local);
    snprintf(line, sizeof(line), "rank %d/%d took %s:%d", rank, ranks, getenv("SLURMD_NODENAME"),
             local % visible);

    char(*lines)[LINE_SIZE] = calloc((size_t)ranks, LINE_SIZE);
    MPI_Gather(line, LINE_SIZE, MPI_CHAR, lines, LINE_SIZE, MPI_CHAR, 0, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < ranks; i++)
        puts(lines[i]);
    free(lines);
    MPI_Finalize();
    return 0;
}

// Heat diffusion on a ring, with a stretch for each MPI rank. A sine wave keeps its shape and
// decays at a known rate, so the answer can be checked. Usage: heat CELLS STEPS
#include <mpi.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

__host__ __device__ static double diffuse(const double *u, long i)
{
    return 0.25 * u[i - 1] + 0.5 * u[i] + 0.25 * u[i + 1];
}

__global__ static void diffuse_all(const double *u, double *next, long cells)
{
    long i = 1 + blockIdx.x * (long)blockDim.x + threadIdx.x;

    if (i <= cells)
        next[i] = diffuse(u, i);
}

static void check(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "heat: %s\n", cudaGetErrorString(status));
    MPI_Abort(MPI_COMM_WORLD, 1);
}

// Sends our first and last cell to the neighbours, and puts theirs beyond our ends.
static void exchange(std::vector<double> &u, int rank, int ranks)
{
    int left = (rank + ranks - 1) % ranks;
    int right = (rank + 1) % ranks;

    MPI_Sendrecv(&u[1], 1, MPI_DOUBLE, left, 0, &u.back(), 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(&u[u.size() - 2], 1, MPI_DOUBLE, right, 1, &u.front(), 1, MPI_DOUBLE, left, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void run_on_gpu(std::vector<double> &u, long steps, int rank, int ranks)
{
    long cells = u.size() - 2;
    size_t bytes = u.size() * sizeof(double);
    double *now;
    double *next;

    check(cudaMalloc(&now, bytes));
    check(cudaMalloc(&next, bytes));
    check(cudaMemcpy(now, u.data(), bytes, cudaMemcpyHostToDevice));
    for (long step = 0; step < steps; step++) {
        for (long i : {1L, cells})
            check(cudaMemcpy(&u[i], now + i, sizeof(double), cudaMemcpyDeviceToHost));
        exchange(u, rank, ranks);
        for (long i : {0L, cells + 1})
            check(cudaMemcpy(now + i, &u[i], sizeof(double), cudaMemcpyHostToDevice));
        diffuse_all<<<(cells + 255) / 256, 256>>>(now, next, cells);
        check(cudaGetLastError());
        std::swap(now, next);
    }
    check(cudaMemcpy(u.data(), now, bytes, cudaMemcpyDeviceToHost));
    check(cudaFree(now));
    check(cudaFree(next));
}

static void run_on_cpu(std::vector<double> &u, long steps, int rank, int ranks)
{
    std::vector<double> next(u.size());

    for (long step = 0; step < steps; step++) {
        exchange(u, rank, ranks);
        for (size_t i = 1; i < u.size() - 1; i++)
            next[i] = diffuse(u.data(), i);
        u.swap(next);
    }
}

// Like many programs, this one says nothing when it finds no GPU. `gpu-used` is there for that.
static bool take_gpu()
{
    MPI_Comm node;
    int local_rank;
    int devices = 0;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local_rank);
    MPI_Comm_free(&node);
    if (cudaGetDeviceCount(&devices) != cudaSuccess || !devices)
        return false;
    check(cudaSetDevice(local_rank % devices));
    return true;
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    long total = argc == 3 ? atol(argv[1]) : 0;
    long steps = argc == 3 ? atol(argv[2]) : 0;
    if (total < ranks || steps < 1) {
        fprintf(stderr, "usage: heat CELLS STEPS\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }

    long first = total * rank / ranks;
    long cells = total * (rank + 1) / ranks - first;
    double angle = 2 * M_PI * (total / 256 + 1) / total;
    auto wave = [&](long i) { return sin(angle * (first + i - 1)); };
    std::vector<double> u(cells + 2);
    for (long i = 1; i <= cells; i++)
        u[i] = wave(i);

    auto run = take_gpu() ? run_on_gpu : run_on_cpu;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    run(u, steps, rank, ranks);
    double seconds = MPI_Wtime() - start;

    double decay = pow(cos(angle / 2), 2.0 * steps);
    double error = 0;
    for (long i = 1; i <= cells; i++) {
        double difference = fabs(u[i] - decay * wave(i));

        error = std::isnan(difference) ? INFINITY : fmax(error, difference);
    }
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("ranks %d max_abs_diff %.3e cells_per_s %.4e\n", ranks, error,
               total * steps / seconds);
    MPI_Finalize();
    return error < 1e-9 ? 0 : 1;
}

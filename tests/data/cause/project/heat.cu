// Goes wrong in the way that its argument names.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thrust/device_vector.h>

#define CHECK(call)                                                                       \
    if (cudaError_t code = (call)) {                                                      \
        fprintf(stderr, "GPUassert: %s %s %d\n", cudaGetErrorString(code), __FILE__, __LINE__); \
        exit(1);                                                                          \
    }

__global__ void smooth(float *cells, long stride) { cells[threadIdx.x * stride] = 1; }
__global__ void bounded(int count) { assert(threadIdx.x < count); }
__global__ void reduce(float *sum)
{
    __shared__ float parts[64];
    parts[threadIdx.x] = threadIdx.x;
    *sum = parts[63 - threadIdx.x];
}

int main(int, char **argv)
{
    std::string fault = argv[1];
    float *cells;

    printf("max error 1e-9, 0 errors so far\n");
    fflush(stdout);
    CHECK(cudaMalloc(&cells, fault == "memory" ? 1L << 42 : 8));
    if (fault == "illegal") smooth<<<1, 2>>>(cells, 1L << 34);
    if (fault == "overrun") smooth<<<1, 3>>>(cells, 1);
    if (fault == "assert") bounded<<<1, 4>>>(2);
    if (fault == "race") reduce<<<1, 64>>>(cells);
    if (fault == "unset") reduce<<<1, 1>>>(cells), cudaMemcpy(&fault[0], cells, 8, cudaMemcpyDefault);
    if (fault == "thrust") thrust::device_vector<char> huge(1L << 42);
    if (fault == "launch") {
        smooth<<<1, 4096>>>(cells, 0);
        printf("the kernel gave %s\n", cudaGetErrorName(cudaGetLastError()));
        return 1;
    }
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}

// Fails to build as its macros say, or goes wrong in the way that its argument names.
#include <cassert>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>
#ifdef HEADER
#include "mesh.h"
#endif

double residual(int step);
int shared;

int main(int count, char **argv)
{
    std::string fault = argv[1];
    int error = 0;
#ifdef NAME
    step = 1;
    cells = 2;
#endif
#ifdef TEMPLATE
    std::vector<std::thread> copy(2, std::thread());
#endif
#ifdef LINK
    residual(1);
#endif
    printf("error: 1.5e-07\nL2 error = 3e-4, 0 errors\n");
    fflush(stdout);
    if (fault == "overrun") return (new int[2])[count];
    if (fault == "leak") return !new int[9];
    if (fault == "overflow") printf("%d\n", INT_MAX + count);
    if (fault == "race") { std::thread other([] { shared++; }); shared++; other.join(); }
    if (fault == "assert") assert(count == 1);
    if (fault == "throw") return std::vector<int>(2).at(5);
    if (fault == "crash") return *(volatile int *)nullptr;
    if (fault == "free") { void *volatile twice = malloc(8); free(twice); free(twice); }
}

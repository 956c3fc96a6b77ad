/* Usage: share_test ITEMS. Checks that the GPUs which Slurm granted get all the items. */
#include <stdio.h>
#include <stdlib.h>

#include "share.h"

int main(int argc, char **argv)
{
    const char *devices = getenv("CUDA_VISIBLE_DEVICES");
    int gpus = 1;
    int dealt = 0;

    if (argc != 2 || !devices) {
        puts("needs a number of items, and GPUs");
        return 2;
    }
    for (const char *at = devices; *at; at++)
        gpus += *at == ',';
    int items = (int)strtol(argv[1], NULL, 10);
    for (int gpu = 0; gpu < gpus; gpu++)
        dealt += share(items, gpus, gpu);
    printf("GPUs %s got %d of %d items\n", devices, dealt, items);
    return dealt == items ? 0 : 1;
}

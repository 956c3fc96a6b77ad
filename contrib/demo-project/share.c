#include "share.h"

/* The remainder is dropped on purpose: the demo shows the tests fail, and then mends this. */
int share(int items, int gpus, int gpu)
{
    return items / gpus;
}

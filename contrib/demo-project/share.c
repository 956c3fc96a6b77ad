#include "share.h"

/* The "+ 1" is a bug on purpose: the demo shows the tests fail, and then mends this. */
int share(int items, int gpus, int gpu)
{
    return items / gpus + (gpu + 1 < items % gpus);
}

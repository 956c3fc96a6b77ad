#pragma once

/* How many of `items` go to the GPU numbered `gpu`, of `gpus`. */
int share(int items, int gpus, int gpu);

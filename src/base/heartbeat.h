/* A sign of life that is given at a steady pace, however long the main thread is busy. */
#pragma once

/* Calls `beat` from a thread of its own every `period` seconds, first after one period. */
struct heartbeat *heartbeat_start(double period, void (*beat)(void *context), void *context);
/* Returns once no beat is under way. Accepts NULL. */
void heartbeat_stop(struct heartbeat *heartbeat);

/* Requests to stop: SIGINT, SIGTERM and SIGHUP. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* From now on they are counted instead of ending the process, and they interrupt blocking calls.
 * A SIGHUP that was ignored, as under nohup, stays so. */
void signals_catch(void);
/* Counts the death of the parent process as a SIGTERM. */
void signals_follow_parent(void);
/* How many have come. Slow work gives up when this changes. */
int signals_count(void);
/* The number of the latest, or 0. */
int signals_last(void);

/* Starts a thread that takes no signal, so that they all reach the main one. */
pthread_t signals_start_thread(void *(*work)(void *), void *context);

/* A request to stop that comes by another way than a signal, and must be asked for. */
struct stop_check {
    bool (*is_asked)(void *context); /* or NULL */
    void *context;
};

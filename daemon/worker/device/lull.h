/* Lets a driver's thread that wakes on a timer sleep for longer while the pool is idle. */
#pragma once

#include "proto/clock.h"

/* NVIDIA's polls with a timeout of 100 ms, which alone takes 0.12% of a virtual machine's core. */
#define LULL_THREAD_NAME "cuda-EvtHandlr"
/* How late its timeouts may end. Whatever else it waits for wakes it as usual. */
#define LULL_SLACK (2 * SECOND)

/* Both may be called again and again. The end also cuts the thread's present wait short. */
void lull_begin(void);
void lull_end(void);

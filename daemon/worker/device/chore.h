/* The worker's own device commands: zeroing, and the copies behind resizing and checkpoints. They
 * have a lane to themselves and wait for no client. */
#pragma once

#include "daemon/worker/device/lane.h"

struct chore {
    cl_int (*enqueue)(struct chore *chore, struct lane *lane);
    /* Never called from within chore_start(). */
    void (*done)(struct chore *chore, cl_int status);

    struct list link;
    uint64_t batch;
    cl_int status;
};

void chores_open(void);
void chore_start(struct chore *chore);
/* Gives the waiting chores to the driver. True if there were any. */
bool chores_submit(void);

/* Slow work that leaves the loop for a helper thread, and finishes on the loop. */
#pragma once

#include <uv.h>

#include "proto/error.h"

struct task {
    /* On a helper thread: it may touch only what the task was given. */
    bool (*work)(struct task *task, struct failure *failure);
    /* `failure` is NULL on success, and ends with the call. The task may be freed or started again.
     */
    void (*done)(struct task *task, const struct failure *failure);

    uv_work_t request;
    bool succeeded;
    struct failure failure;
};

void task_start(struct task *task);
bool tasks_are_running(void);

#include "daemon/worker/device/stall.h"

#include "daemon/worker/device/device.h"
#include "daemon/worker/pool.h"

/* Past this, a slow compilation no longer holds long kernels back. At its end the loop may then
 * have to wait in the driver for one of them. */
#define LONGEST_HOLD (2 * SECOND)

static struct list waiting = LIST_INITIAL(waiting);
static struct list running = LIST_INITIAL(running);
static int long_commands;
static bool is_holding;

static bool work(struct task *task, struct failure *failure)
{
    struct stall *stall = CONTAINER_OF(task, struct stall, task);
    return stall->work(stall, failure);
}

static void done(struct task *task, const struct failure *failure)
{
    struct stall *stall = CONTAINER_OF(task, struct stall, task);
    list_remove(&stall->link);
    /* What was held gets one turn before the next stall. */
    if (list_is_empty(&running))
        is_holding = false;
    stall->done(stall, failure);
}

void stall_queue(struct stall *stall)
{
    stall->task = (struct task){.work = work, .done = done};
    list_append(&waiting, &stall->link);
}

bool stalls_are_welcome(void)
{
    return long_commands == 0 || !device.is_nvidia;
}

void stalls_advance(uint64_t now)
{
    is_holding = false;
    LIST_EACH (node, &waiting) {
        struct stall *stall = CONTAINER_OF(node, struct stall, link);
        if (!stalls_are_welcome()) {
            is_holding |= stall->is_urgent;
            continue;
        }
        list_remove(node);
        list_append(&running, node);
        stall->started_at = now;
        task_start(&stall->task);
    }
    LIST_EACH (node, &running)
        is_holding |= now < CONTAINER_OF(node, struct stall, link)->started_at + LONGEST_HOLD;
}

bool stalls_hold_long_commands(void)
{
    return is_holding && device.is_nvidia;
}

void stalls_count_long(int change)
{
    long_commands += change;
}

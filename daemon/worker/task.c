#include "daemon/worker/task.h"

#include "daemon/worker/pool.h"

static unsigned running;

static void work(uv_work_t *request)
{
    struct task *task = CONTAINER_OF(request, struct task, request);
    task->succeeded = task->work(task, &task->failure);
}

static void done(uv_work_t *request, int status)
{
    (void)status;
    running--;
    struct task *task = CONTAINER_OF(request, struct task, request);
    if (task->succeeded) {
        task->done(task, NULL);
        return;
    }
    struct failure failure = task->failure;
    task->done(task, &failure);
}

void task_start(struct task *task)
{
    running++;
    uv_queue_work(pool.loop, &task->request, work, done);
}

bool tasks_are_running(void)
{
    return running > 0;
}

#include "daemon/worker/disk/journal.h"

static struct list waiting = LIST_INITIAL(waiting);
static struct journal_entry *current;
static struct task writing;

static bool write_current(struct task *task, struct failure *failure)
{
    (void)task;
    return current->steps->write(current, failure);
}

static void advance(void);

static void on_written(struct task *task, const struct failure *failure)
{
    (void)task;
    current->steps->apply(current, failure);
    current = NULL;
    advance();
}

static void advance(void)
{
    while (!current && !list_is_empty(&waiting)) {
        struct failure failure;
        current = CONTAINER_OF(list_pop(&waiting), struct journal_entry, link);
        enum journal_plan plan = current->steps->plan(current, &failure);
        if (plan == JOURNAL_WRITE) {
            writing = (struct task){.work = write_current, .done = on_written};
            task_start(&writing);
            return;
        }
        current->steps->apply(current, plan == JOURNAL_REFUSE ? &failure : NULL);
        current = NULL;
    }
}

void journal_add(struct journal_entry *entry, const struct journal_steps *steps)
{
    entry->steps = steps;
    list_append(&waiting, &entry->link);
    advance();
}

bool journal_is_idle(void)
{
    return !current && list_is_empty(&waiting);
}

#include "daemon/worker/device/graveyard.h"

#include "daemon/worker/device/stall.h"

#define CROWD 1024

static struct stall burial;
static struct list waiting = LIST_INITIAL(waiting);
static struct list burying = LIST_INITIAL(burying);
static unsigned waiting_count;
static bool is_hurried;

static bool work(struct stall *stall, struct failure *failure)
{
    (void)stall;
    (void)failure;
    LIST_EACH (node, &burying) {
        struct corpse *corpse = CONTAINER_OF(node, struct corpse, link);
        corpse->release(corpse);
    }
    return true;
}

static void done(struct stall *stall, const struct failure *failure);

static void begin(void)
{
    if (!list_is_empty(&burying) || list_is_empty(&waiting))
        return;
    list_splice(&burying, &waiting);
    burial = (struct stall){.work = work, .done = done, .is_urgent = is_hurried};
    waiting_count = 0;
    is_hurried = false;
    stall_queue(&burial);
}

static void done(struct stall *stall, const struct failure *failure)
{
    (void)stall;
    (void)failure;
    struct list buried = LIST_INITIAL(buried);
    list_splice(&buried, &burying);
    begin();
    for (struct list *node; (node = list_pop(&buried));) {
        struct corpse *corpse = CONTAINER_OF(node, struct corpse, link);
        corpse->released(corpse);
    }
}

void graveyard_add(struct corpse *corpse)
{
    list_append(&waiting, &corpse->link);
    if (++waiting_count >= CROWD)
        graveyard_hurry();
    begin();
}

void graveyard_hurry(void)
{
    burial.is_urgent = true;
    is_hurried = !list_is_empty(&waiting);
}

#include "daemon/worker/device/chore.h"

#define BATCH_CHORES 32

static struct lane *own_lane;
static struct list waiting = LIST_INITIAL(waiting);
static struct list in_flight = LIST_INITIAL(in_flight);

static void on_end(struct lane *lane, cl_int status, uint64_t since, uint64_t now)
{
    (void)since;
    (void)now;
    for (struct chore *chore;
         (chore = LIST_FRONT(&in_flight, struct chore, link)) && chore->batch < lane->ended;) {
        list_pop(&in_flight);
        chore->done(chore, chore->status != CL_SUCCESS ? chore->status : status);
    }
}

void chores_open(void)
{
    own_lane = lane_of_worker();
    own_lane->on_end = on_end;
}

void chore_start(struct chore *chore)
{
    list_append(&waiting, &chore->link);
}

bool chores_submit(void)
{
    if (list_is_empty(&waiting) || lane_is_full(own_lane))
        return false;
    for (int i = 0; i < BATCH_CHORES && !list_is_empty(&waiting); i++) {
        struct chore *chore = CONTAINER_OF(list_pop(&waiting), struct chore, link);
        chore->batch = own_lane->closed;
        chore->status = chore->enqueue(chore, own_lane);
        list_append(&in_flight, &chore->link);
    }
    lane_close_batch(own_lane, (struct batch){0});
    return true;
}

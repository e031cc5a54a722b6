#include "daemon/worker/memory/room.h"

#include <stdlib.h>

#include "daemon/worker/memory/storage.h"
#include "daemon/worker/pool.h"

#define BRIEF_WAIT (2 * SECOND)
/* The broker's figures can promise room that a stuck neighbour does not hand over. */
#define MAX_REFUSALS 3

struct reclaim {
    struct waiter waiter;
    uint64_t ticket;
    bool evicts;
};

static const struct evictor *evictor;
static struct list parked = LIST_INITIAL(parked);
static struct waiter change;

static void on_change(struct waiter *waiter, const struct failure *failure)
{
    (void)waiter;
    (void)failure;
    rooms_retry();
}

void rooms_init(const struct evictor *chosen)
{
    evictor = chosen;
    waiter_init(&change, on_change);
}

void rooms_retry(void)
{
    waiters_wake(&parked, NULL);
}

bool rooms_are_waiting(void)
{
    return !list_is_empty(&parked);
}

static void park(struct waiter *waiter)
{
    list_append(&parked, &waiter->link);
    if (!list_is_linked(&change.link))
        budget_await_change(&change);
}

static void empty_cache(void)
{
    storage_cache_expire(UINT64_MAX);
    graveyard_hurry();
}

static void refuse(struct room *room, const struct failure *obstacle)
{
    struct wire_usage usage = budget_usage();
    bool by_quota = budget_quota_binds() && !room->driver_refused;
    struct failure failure;
    if (room->driver_refused)
        failure_set(&failure, ERROR_OUT_OF_MEMORY, 0,
                    "%s needs %s, which the driver does not have; programs outside clcd may be "
                    "using the device",
                    room->purpose, text_exact_size(room->bytes).text);
    else
        failure_set(&failure, by_quota ? ERROR_QUOTA_EXCEEDED : ERROR_OUT_OF_MEMORY, 0,
                    "%s needs %s; you use %s of %s limit of %s on device %d, and %s is free (see "
                    "clcdctl ls and clcdctl quota)",
                    room->purpose, text_exact_size(room->bytes).text,
                    text_exact_size(usage.used).text, by_quota ? "your" : "the",
                    text_exact_size(usage.limit).text, (int)pool.device->index,
                    text_size(usage.free).text);
    if (obstacle)
        failure_set(&failure, failure.code, 0, "%s; an eviction was called off: %s: %s",
                    failure.message, error_word(obstacle->code), obstacle->message);
    failure.cl_error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    room->done(room, &failure);
}

static void ask(struct room *room, bool evict)
{
    room->request.bytes = room->bytes;
    room->request.evict = evict;
    room->request.device_full = room->driver_refused;
    room->asked_others |= evict;
    room->has_figures = true;
    budget_ask(&room->request);
}

static bool waits_for_busy(const struct room *room)
{
    return room->patience == ROOM_AT_LAST || clock_now() < room->since + BRIEF_WAIT;
}

/* Frees `shortage` in this pool if that is possible, and otherwise as little as possible. */
static void make_room(struct room *room, uint64_t shortage)
{
    struct evictable own = evictor->survey();
    uint64_t coming = budget_used(BUDGET_CACHED) + budget_used(BUDGET_RELEASING) +
                      budget_used(BUDGET_SNAPSHOT) + own.leaving;
    if (shortage > coming + own.idle && !room->asked_others) {
        ask(room, true);
    } else if (shortage > coming + own.idle + (waits_for_busy(room) ? own.busy : 0)) {
        refuse(room, own.obstacle);
    } else {
        empty_cache();
        park(&room->request.waiter);
        if (shortage > coming)
            evictor->evict(shortage - coming, room->patience == ROOM_AT_LAST);
    }
}

static void attempt(struct waiter *waiter, const struct failure *failure)
{
    (void)failure;
    struct room *room = CONTAINER_OF(waiter, struct room, request.waiter);
    uint64_t available = budget_available();
    bool is_promised = room->bytes <= available;
    if (room->bytes <= budget_headroom())
        room->done(room, NULL);
    else if (!room->has_figures || (is_promised && room->refusals++ < MAX_REFUSALS))
        ask(room, false);
    else if (room->patience == ROOM_IF_FREE)
        refuse(room, NULL);
    else
        make_room(room, is_promised ? room->bytes - budget_headroom() : room->bytes - available);
}

void room_find(struct room *room)
{
    room->since = clock_now();
    room->refusals = 0;
    room->asked_others = room->has_figures = room->driver_refused = false;
    waiter_init(&room->request.waiter, attempt);
    attempt(&room->request.waiter, NULL);
}

static bool is_freeing(bool counting_evictions)
{
    empty_cache();
    return budget_used(BUDGET_RELEASING) > 0 ||
           (counting_evictions && evictor->survey().leaving > 0);
}

static void try_driver_again(struct waiter *waiter, const struct failure *failure)
{
    (void)failure;
    struct room *room = CONTAINER_OF(waiter, struct room, request.waiter);
    if (is_freeing(true))
        park(waiter);
    else
        room->done(room, NULL);
}

/* A refused attempt is itself a change of the budget, so not every change is worth another. */
static void await_busy(struct waiter *waiter, const struct failure *failure)
{
    struct room *room = CONTAINER_OF(waiter, struct room, request.waiter);
    if (evictor->survey().busy >= room->busy && waits_for_busy(room))
        park(waiter);
    else
        try_driver_again(waiter, failure);
}

void room_find_more(struct room *room)
{
    room->driver_refused = true;
    waiter_init(&room->request.waiter, try_driver_again);
    struct evictable own = evictor->survey();
    if (room->patience == ROOM_IF_FREE) {
        refuse(room, NULL);
    } else if (is_freeing(true)) {
        park(&room->request.waiter);
    } else if (own.idle > 0) {
        park(&room->request.waiter);
        evictor->evict(room->bytes, false);
    } else if (!room->asked_others) {
        ask(room, true);
    } else if (own.busy > 0 && waits_for_busy(room)) {
        room->busy = own.busy;
        room->request.waiter.wake = await_busy;
        park(&room->request.waiter);
        evictor->evict(room->bytes, room->patience == ROOM_AT_LAST);
    } else {
        refuse(room, own.obstacle);
    }
}

static void answer_reclaim(struct waiter *waiter, const struct failure *failure)
{
    (void)failure;
    struct reclaim *reclaim = CONTAINER_OF(waiter, struct reclaim, waiter);
    if (is_freeing(reclaim->evicts) || (reclaim->evicts && budget_used(BUDGET_SNAPSHOT) > 0)) {
        park(waiter);
        return;
    }
    budget_give_back(reclaim->ticket);
    free(reclaim);
}

void rooms_on_reclaim(const struct wire_reclaim *wanted)
{
    struct reclaim *reclaim = malloc(sizeof *reclaim);
    if (!reclaim) {
        budget_give_back(wanted->ticket);
        return;
    }
    *reclaim = (struct reclaim){.ticket = wanted->ticket, .evicts = wanted->evict};
    waiter_init(&reclaim->waiter, answer_reclaim);
    uint64_t spare = budget_headroom() + budget_used(BUDGET_CACHED) + budget_used(BUDGET_RELEASING);
    if (wanted->evict && wanted->bytes > spare)
        evictor->evict(wanted->bytes - spare, false);
    answer_reclaim(&reclaim->waiter, NULL);
}

#include "daemon/worker/memory/budget.h"

#include "daemon/worker/pool.h"

#define SLACK (64 * MIB)

static uint64_t used[BUDGET_USES];
static uint64_t granted;
static struct wire_granted figures;
static struct list requests = LIST_INITIAL(requests);
static struct list watchers = LIST_INITIAL(watchers);
static bool is_asking;
static bool has_changed;

static uint64_t minus(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static uint64_t total(void)
{
    return used[BUDGET_LIVE] + used[BUDGET_SNAPSHOT] + used[BUDGET_CACHED] + used[BUDGET_RELEASING];
}

static uint64_t limit(void)
{
    return pool.settings.memory > 0 ? pool.settings.memory : pool.device->memory;
}

static void publish(void)
{
    status_set(&pool.status->memory, used[BUDGET_LIVE]);
    status_set(&pool.status->memory_cached, total() - used[BUDGET_LIVE]);
}

void charge_init(struct charge *charge, uint64_t bytes)
{
    *charge = (struct charge){bytes, BUDGET_LIVE};
    used[BUDGET_LIVE] += bytes;
    publish();
}

void charge_move(struct charge *charge, enum budget_use use)
{
    used[charge->use] -= charge->bytes;
    used[use] += charge->bytes;
    charge->use = use;
    has_changed = true;
    publish();
}

void charge_deinit(struct charge *charge)
{
    used[charge->use] -= charge->bytes;
    charge->bytes = 0;
    has_changed = true;
    publish();
}

uint64_t budget_used(enum budget_use use)
{
    return used[use];
}

uint64_t budget_headroom(void)
{
    return minus(granted < limit() ? granted : limit(), total());
}

bool budget_quota_binds(void)
{
    return figures.over_quota || (limit() < pool.device->memory &&
                                  minus(limit(), figures.account_elsewhere) <=
                                      minus(pool.device->memory, figures.device_elsewhere));
}

static uint64_t ceiling(void)
{
    uint64_t by_quota = minus(limit(), figures.account_elsewhere);
    uint64_t by_device = minus(pool.device->memory, figures.device_elsewhere);
    return by_quota < by_device ? by_quota : by_device;
}

uint64_t budget_available(void)
{
    return minus(ceiling(), total());
}

struct wire_usage budget_usage(void)
{
    return (struct wire_usage){
        .limit = limit(),
        .used = used[BUDGET_LIVE] + figures.account_elsewhere,
        .free = minus(ceiling(), used[BUDGET_LIVE]),
    };
}

static void ask_next(void)
{
    struct budget_request *request = LIST_FRONT(&requests, struct budget_request, waiter.link);
    if (is_asking || !request)
        return;
    is_asking = true;
    uint64_t bytes = request->bytes;
    if (bytes > 0 && !request->device_full)
        bytes = minus(total() + bytes, granted);
    pool_tell(CONTROL_reserve, &(struct wire_reserve){
                                   .bytes = bytes,
                                   .wanted = bytes > 0 ? bytes + SLACK : 0,
                                   .evict = request->evict,
                                   .device_full = request->device_full,
                               });
}

void budget_ask(struct budget_request *request)
{
    list_append(&requests, &request->waiter.link);
    ask_next();
}

void budget_on_granted(const struct wire_granted *answer)
{
    granted += answer->bytes;
    figures = *answer;
    struct list *node = list_pop(&requests);
    if (node) {
        struct waiter *waiter = CONTAINER_OF(node, struct waiter, link);
        waiter->wake(waiter, NULL);
    }
    is_asking = false;
    ask_next();
}

void budget_give_back(uint64_t ticket)
{
    uint64_t bytes = minus(granted, total());
    granted -= bytes;
    if (bytes > 0 || ticket != 0)
        pool_tell(CONTROL_returned, &(struct wire_returned){bytes, ticket});
}

void budget_await_change(struct waiter *waiter)
{
    list_append(&watchers, &waiter->link);
}

bool budget_announce_change(void)
{
    if (!has_changed)
        return false;
    has_changed = false;
    if (list_is_empty(&watchers) && !is_asking && minus(granted, total()) > 4 * SLACK)
        budget_give_back(0);
    waiters_wake(&watchers, NULL);
    return true;
}

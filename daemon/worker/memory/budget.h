/* The worker's account of device memory. The broker grants it in advance and with some slack, so
 * that most allocations need no message, and it alone sees all pools. */
#pragma once

#include "daemon/common/control.h"
#include "daemon/worker/waiter.h"

enum budget_use {
    BUDGET_LIVE,      /* buffers and the context */
    BUDGET_SNAPSHOT,  /* held for a checkpoint, and free again soon */
    BUDGET_CACHED,    /* freed, and kept for reuse */
    BUDGET_RELEASING, /* on its way back to the driver */
    BUDGET_USES
};

/* The receipt inside whatever holds device memory. */
struct charge {
    uint64_t bytes;
    enum budget_use use;
};

void charge_init(struct charge *charge, uint64_t bytes);
void charge_move(struct charge *charge, enum budget_use use);
void charge_deinit(struct charge *charge);

uint64_t budget_used(enum budget_use use);
/* What can be charged without asking. */
uint64_t budget_headroom(void);
/* What could be charged after asking, by the figures of the broker's last answer. */
uint64_t budget_available(void);
/* Whether the quota binds, rather than the device's size. */
bool budget_quota_binds(void);
struct wire_usage budget_usage(void);

struct budget_request {
    struct waiter waiter;
    /* The headroom that is needed. With 0, only the figures are renewed. */
    uint64_t bytes;
    bool evict;
    bool device_full;
};

/* Wakes the request's waiter when the broker has answered, whatever it said. */
void budget_ask(struct budget_request *request);
void budget_on_granted(const struct wire_granted *answer);
/* Gives back all headroom, as the answer to `ticket` or, with 0, unasked. */
void budget_give_back(uint64_t ticket);
/* Wakes `waiter` once, when memory is next given up. */
void budget_await_change(struct waiter *waiter);
/* Wakes those waiters. For the loop, so that they never run inside a destructor. */
bool budget_announce_change(void);

/* One party that waits for something on the loop: an event, a buffer, the context. */
#pragma once

#include "proto/error.h"
#include "proto/list.h"

struct waiter {
    struct list link;
    /* `failure` is NULL if all went well, and ends with the call. */
    void (*wake)(struct waiter *waiter, const struct failure *failure);
};

static inline void waiter_init(struct waiter *waiter,
                               void (*wake)(struct waiter *, const struct failure *))
{
    list_init(&waiter->link);
    waiter->wake = wake;
}

/* Those that join the list meanwhile wait for the next time. */
static inline void waiters_wake(struct list *waiters, const struct failure *failure)
{
    if (list_is_empty(waiters))
        return;
    struct list due = LIST_INITIAL(due);
    list_splice(&due, waiters);
    for (struct list *node; (node = list_pop(&due));) {
        struct waiter *waiter = CONTAINER_OF(node, struct waiter, link);
        waiter->wake(waiter, failure);
    }
}

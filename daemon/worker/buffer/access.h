/* A command's read and write sets: what must hold before it runs, and what it holds while it does.
 */
#pragma once

#include "daemon/worker/buffer/handle.h"

struct access {
    struct handle *handle;
    bool writes;
    /* While bound. */
    struct buffer *buffer;
    struct storage *storage;
};

struct accesses {
    struct access *items;
    size_t count;
    /* For a command that needs its buffers to exist, but not on the device. */
    bool may_be_absent;
    bool is_bound;
};

enum readiness {
    READY,
    WAITING,
    REFUSED
};

/* After WAITING, `waiter` is woken, perhaps at once, to ask again or with the reason not to. */
enum readiness accesses_prepare(struct accesses *accesses, struct waiter *waiter,
                                struct failure *failure);
/* Gives up what a preparation holds, for a command that will not ask again soon. */
void accesses_withdraw(struct accesses *accesses);
/* Must follow READY before the loop does anything else. */
void accesses_bind(struct accesses *accesses);
/* What a kernel gets for a bound access: NULL for an empty one, and on failure. */
cl_mem access_memory(const struct access *access, cl_int *status);
/* Ends the binding, or the preparation. With `ran`, the write set has changed. */
void accesses_unbind(struct accesses *accesses, bool ran);

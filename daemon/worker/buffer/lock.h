/* An advisory lock, shared or exclusive, granted in the order of asking. */
#pragma once

#include "proto/list.h"

struct lock {
    struct list waiting;
    unsigned holders;
    bool is_exclusive;
    /* An exclusive holder died, and no other has come since. */
    bool is_abandoned;
};

struct claim {
    /* NULL unless it is held or waited for. */
    struct lock *lock;
    struct list link;
    bool is_shared;
    bool is_held;
    /* May come from within claim_make(). */
    void (*granted)(struct claim *claim, bool abandoned);
    void *context;
};

void lock_init(struct lock *lock);
void claim_make(struct claim *claim, struct lock *lock);
/* Gives up the lock or the wait for it. Harmless for an idle claim. */
void claim_drop(struct claim *claim, bool holder_died);

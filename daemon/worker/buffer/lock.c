#include "daemon/worker/buffer/lock.h"

void lock_init(struct lock *lock)
{
    *lock = (struct lock){0};
    list_init(&lock->waiting);
}

static void grant(struct lock *lock)
{
    for (struct claim *claim; (claim = LIST_FRONT(&lock->waiting, struct claim, link));) {
        if (lock->holders > 0 && (lock->is_exclusive || !claim->is_shared))
            return;
        bool abandoned = lock->is_abandoned;
        list_pop(&lock->waiting);
        lock->holders++;
        lock->is_exclusive = !claim->is_shared;
        lock->is_abandoned &= claim->is_shared;
        claim->is_held = true;
        claim->granted(claim, abandoned);
    }
}

void claim_make(struct claim *claim, struct lock *lock)
{
    claim->lock = lock;
    list_append(&lock->waiting, &claim->link);
    grant(lock);
}

void claim_drop(struct claim *claim, bool holder_died)
{
    struct lock *lock = claim->lock;
    if (!lock)
        return;
    list_remove(&claim->link);
    if (claim->is_held) {
        lock->holders--;
        lock->is_abandoned |= holder_died && !claim->is_shared;
    }
    claim->lock = NULL;
    claim->is_held = false;
    grant(lock);
}

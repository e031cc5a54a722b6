/* What a forked child must not keep. A socket left open there would hide its parent's death from
 * the daemon, and the parent's locks and buffers would outlive it. */
#pragma once

#include "proto/list.h"

struct heirloom {
    struct list link;
    /* Runs in the child, where other threads may have left anything half changed. */
    void (*disown)(struct heirloom *heirloom);
};

/* No fork happens between these two, so a descriptor can be made and recorded, or closed and
 * forgotten, in one step. Adding and removing belong between them. */
void heirlooms_lock(void);
void heirlooms_unlock(void);
void heirloom_add(struct heirloom *heirloom, void (*disown)(struct heirloom *));
void heirloom_remove(struct heirloom *heirloom);

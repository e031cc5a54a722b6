/* Changes to the pool's directory, one at a time and in order. An entry looks at the names, changes
 * the disk on a helper thread, and only then changes the names. So the two always agree for the
 * next entry, and a failed write leaves both as they were. */
#pragma once

#include "daemon/worker/task.h"
#include "proto/list.h"

enum journal_plan {
    JOURNAL_REFUSE,
    JOURNAL_SKIP_DISK,
    JOURNAL_WRITE
};

struct journal_entry;

struct journal_steps {
    enum journal_plan (*plan)(struct journal_entry *entry, struct failure *failure);
    /* On a helper thread. Names do not change meanwhile, so it may read them. */
    bool (*write)(struct journal_entry *entry, struct failure *failure);
    /* Always comes, perhaps from within journal_add(). */
    void (*apply)(struct journal_entry *entry, const struct failure *failure);
};

struct journal_entry {
    struct list link;
    const struct journal_steps *steps;
};

void journal_add(struct journal_entry *entry, const struct journal_steps *steps);
bool journal_is_idle(void);

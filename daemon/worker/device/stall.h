/* Driver calls that wait for every running kernel, and block other threads' launches while they
 * do. Each runs on a helper thread at a moment when only short commands are in flight, so short
 * launches keep flowing. An urgent one makes such a moment by holding long commands back. */
#pragma once

#include "daemon/worker/task.h"
#include "proto/list.h"

struct stall {
    bool (*work)(struct stall *stall, struct failure *failure);
    void (*done)(struct stall *stall, const struct failure *failure);
    /* May be set while it waits. */
    bool is_urgent;

    struct list link;
    struct task task;
    uint64_t started_at;
};

void stall_queue(struct stall *stall);
/* Starts what can start. */
void stalls_advance(uint64_t now);
bool stalls_hold_long_commands(void);
/* Whether a stall that is queued now would start at once. */
bool stalls_are_welcome(void);
/* Counts a command in flight that is long, or of unknown length. */
void stalls_count_long(int change);

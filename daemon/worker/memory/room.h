/* Finds room for an allocation. The cheapest means come first: the headroom, a larger grant, the
 * cache, this pool's idle named buffers, and last those of other pools. */
#pragma once

#include "daemon/worker/memory/budget.h"

/* What a higher layer can give up. */
struct evictable {
    uint64_t idle;
    /* In use by commands that will end by themselves. */
    uint64_t busy;
    /* Already on its way out. */
    uint64_t leaving;
    /* Why the last eviction was called off, or NULL. */
    const struct failure *obstacle;
};

struct evictor {
    struct evictable (*survey)(void);
    void (*evict)(uint64_t bytes, bool even_busy);
};

enum room_patience {
    ROOM_IF_FREE,  /* disturb nothing */
    ROOM_PROMPTLY, /* evict idle buffers, and wait a moment for busy ones */
    ROOM_AT_LAST,  /* wait for busy ones as long as it takes */
};

struct room {
    uint64_t bytes;
    enum room_patience patience;
    /* For messages: "the context", or a buffer's quoted name. */
    const char *purpose;
    /* On success `bytes` can be charged, within this call. It may come from within room_find(). */
    void (*done)(struct room *room, const struct failure *failure);

    struct budget_request request;
    uint64_t since;
    /* The bytes in use by commands when it began to wait for those. */
    uint64_t busy;
    unsigned refusals;
    bool asked_others;
    bool has_figures;
    bool driver_refused;
};

void rooms_init(const struct evictor *chosen);
/* Makes waiting requests look again; for a timer. */
void rooms_retry(void);
bool rooms_are_waiting(void);

void room_find(struct room *room);
/* The driver has refused memory that the budget allowed, as it does when other programs use the
 * device. Frees something and calls `done` again, or fails. */
void room_find_more(struct room *room);
/* The broker wants memory for another pool. */
void rooms_on_reclaim(const struct wire_reclaim *wanted);

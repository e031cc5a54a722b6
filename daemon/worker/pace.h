/* How long the worker and its clients spin before they sleep. Spinning saves two wake-ups for each
 * launch, and is worth it only while it takes no core from a kernel or from the worker. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pace {
    uint64_t worker_spin_ns;
    uint32_t client_spin_ns;
    /* Whoever spins gives its core away between looks. */
    bool worker_yields;
    bool is_crowded;
};

void pace_init(void);
struct pace pace_now(void);

#include "daemon/worker/program/estimate.h"

#include <sys/param.h>

#include "proto/clock.h"

#define UNKNOWN_KERNEL MILLISECOND
#define SHORTEST_KERNEL (2 * MICROSECOND)
#define TRUSTED_GROWTH 8

bool estimate_predict(const struct estimate *estimate, uint64_t items, uint64_t *nanoseconds)
{
    if (estimate->items == 0 || items / TRUSTED_GROWTH > estimate->items) {
        *nanoseconds = MAX(estimate->nanoseconds, UNKNOWN_KERNEL);
        return false;
    }
    /* Fewer items need not take less time: they may all have run side by side. */
    double growth = items > estimate->items ? (double)items / (double)estimate->items : 1;
    *nanoseconds = (uint64_t)((double)estimate->nanoseconds * growth);
    return true;
}

/* A kernel that has waited behind others is believed to have sped up only a little. This never
 * raises an estimate, or predictions for growing sizes would feed on themselves. */
static uint64_t credible_time(const struct estimate *estimate, uint64_t items,
                              const struct observation *seen)
{
    if (items != estimate->items)
        return seen->elapsed_ns;
    uint64_t at_most = MIN(estimate->nanoseconds, seen->in_flight_ns);
    uint64_t believed = MIN(seen->predicted_ns - seen->predicted_ns / 4, at_most);
    return MAX(seen->elapsed_ns, believed);
}

void estimate_learn(struct estimate *estimate, uint64_t items, const struct observation *seen)
{
    uint64_t nanoseconds = credible_time(estimate, items, seen);
    nanoseconds = MAX(nanoseconds, SHORTEST_KERNEL);
    if (nanoseconds < estimate->nanoseconds)
        nanoseconds += (estimate->nanoseconds - nanoseconds) / 4;
    *estimate = (struct estimate){items, nanoseconds};
}

/* What the demo's processes have in common. */
#pragma once

#include <clcd.h>
#include <err.h>

enum {
    POINT_COUNT = 1000000
};

struct point {
    float x, y, z, mass;
};

/* Scattered between -1 and 1. */
static inline float scatter(uint32_t seed)
{
    seed = (seed ^ (seed >> 15)) * 2654435761U;
    seed = (seed ^ (seed >> 13)) * 2654435761U;
    return (float)(seed >> 8) / (1 << 23) - 1;
}

/* Any process can work the points out, and so check the device without trusting the daemon. */
static inline struct point point_at(uint32_t index)
{
    uint32_t seed = 4 * index + 1;
    return (struct point){scatter(seed), scatter(seed + 1), scatter(seed + 2),
                          2 + scatter(seed + 3)};
}

static inline void check(clcd_status status)
{
    if (status != CLCD_OK)
        errx(1, "%s: %s\n%s", clcd_status_word(status), clcd_error_message(), clcd_error_log());
}

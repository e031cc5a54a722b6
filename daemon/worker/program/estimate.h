/* How long a kernel will run, learnt from its launches. Taking a long kernel for a short one is the
 * worse mistake: the driver gets a flood of it, out of turn, and takes nothing back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct estimate {
    /* 0 until the kernel has run. */
    uint64_t items;
    uint64_t nanoseconds;
};

/* What is known of a command's time once it has ended. */
struct observation {
    uint64_t predicted_ns;
    /* From the end of the command ahead of it. Too short if that end was seen late. */
    uint64_t elapsed_ns;
    /* From when the driver got it. Too long if it waited there. */
    uint64_t in_flight_ns;
};

/* False if the launches so far say too little about one of `items`. */
bool estimate_predict(const struct estimate *estimate, uint64_t items, uint64_t *nanoseconds);
void estimate_learn(struct estimate *estimate, uint64_t items, const struct observation *seen);

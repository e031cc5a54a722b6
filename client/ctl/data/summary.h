/* The statistics and the histogram of a buffer's values. They are worked out on the host, so they
 * need no device and no room on it. A vector counts with each of its components. */
#pragma once

#include "client/ctl/session.h"

#define SUMMARY_MOST_BINS 1000

/* `min` and `max` leave out NaN. The other figures leave out the infinities too. */
struct summary {
    clcd_type type;
    uint64_t values;
    uint64_t nans;
    uint64_t infinities;
    clcd_number min;
    clcd_number max;
    long double mean;
    long double deviation;
    /* Bin i starts at `first + i * step`. The last includes its end; integers' bins are whole. */
    long double first;
    long double step;
    size_t bin_count;
    uint64_t bins[SUMMARY_MOST_BINS];
};

clcd_status summary_make(clcd_buffer *buffer, size_t most_bins, struct summary *summary);

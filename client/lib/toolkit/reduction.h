/* One run of the kernels of kernels/reduce.cl, in a single round trip. */
#pragma once

#include "client/lib/toolkit/builtins.h"

#define REDUCTION_BOX_BYTES (8 * sizeof(float))

enum reduction_goal {
    REDUCTION_EXTREMES,
    REDUCTION_SUM,
    REDUCTION_BOX
};

struct reduction {
    clcd_buffer *input;
    clcd_type type; /* the input's type and size, as the numbers below assume them */
    uint64_t size;
    clcd_queue *queue; /* the caller's, whose commands come first */
    enum reduction_goal goal;
    uint64_t scalars;    /* how many to read, above 0 */
    unsigned stride;     /* scalar i belongs to component i % stride */
    unsigned components; /* how many of those count */
    bool together;       /* they make one summary, rather than one each */
    clcd_buffer *target; /* where a box goes, or NULL for `bytes` */

    clcd_type wide; /* the type of a summary's four numbers */
    /* The summaries, or the box. */
    unsigned char bytes[BUILTINS_MAX_STRIDE * BUILTINS_SUMMARY_BYTES];
};

/* After a failure, `*outdated` tells whether the cause may be that the input no longer has that
 * type and size. The caller's queue has then noticed nothing. */
clcd_status reduction_run(struct reduction *reduction, bool *outdated);

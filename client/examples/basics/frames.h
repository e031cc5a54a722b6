/* What producer.c and consumer.c agree on. Start them in either order.
 *
 * The producer writes frames into one named buffer, in two steps, so a lock keeps the consumer from
 * seeing half of one. The consumer answers each by changing another buffer. Neither polls: each
 * sleeps until the other's buffer has a newer generation. */
#pragma once

#include <clcd.h>

/* Every int of a frame is its number, from 1 on. */
#define FRAME_NAME "frame"
#define FRAME_INTS 1024
#define FRAME_COUNT 5
#define RECEIPT_NAME "frame-receipt"
#define PATIENCE_MS 60000

#define TRY(call)                     \
    do {                              \
        clcd_status failure = (call); \
        if (failure)                  \
            return failure;           \
    } while (0)

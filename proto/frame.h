/* Finds where a MessagePack value ends, without allocating.
 *
 * msgpack-c reserves memory for a declared length before the data arrives and has no limits of its
 * own, so it only ever sees frames that this scan has accepted. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "proto/error.h"

/* Zero to begin. It remembers its place, so a frame that trickles in is still scanned once. */
struct frame_scan {
    uint64_t offset;
    uint64_t values;
    unsigned depth;
    uint32_t remaining[LIMIT_FRAME_DEPTH];
};

enum frame_status {
    FRAME_PARTIAL,
    FRAME_WHOLE,
    FRAME_BAD
};

/* `data` starts at the frame's first byte in every call. After FRAME_WHOLE, `*length` is the
 * frame's size and the scan is ready for the next frame. */
enum frame_status frame_scan(struct frame_scan *scan, const char *data, size_t size, uint64_t limit,
                             size_t *length, struct failure *failure);

/* Before a named buffer first changes, its checkpoint is marked dirty on the disk. After a crash or
 * a power cut, old bytes are therefore never passed off as new. */
#pragma once

#include "daemon/worker/buffer/buffer.h"

static inline bool marking_is_needed(const struct buffer *buffer)
{
    return buffer_is_persistent(buffer) && !buffer->is_marked;
}

/* Wakes `waiter`, perhaps at once, when it is marked or could not be. */
void marking_start(struct buffer *buffer, struct waiter *waiter);

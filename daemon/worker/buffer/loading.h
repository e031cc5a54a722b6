/* Brings a buffer back from its checkpoint onto the device. */
#pragma once

#include "daemon/worker/buffer/buffer.h"

/* Wakes the buffer's waiters, perhaps at once, when it is resident or could not be made so. */
void loading_start(struct buffer *buffer);

/* memcpy() past the cache, for bulk data on its way between a client and a device. */
#pragma once

#include <stddef.h>

#include "proto/limit.h"

/* Less than this is better left in the cache. */
#define STREAM_COPY_FROM_BYTES (4 * MIB)

/* It spares reading the target first, and taking it back from another core that has read it. */
void stream_copy(void *target, const void *source, size_t size);

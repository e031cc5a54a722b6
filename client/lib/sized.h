/* Structs that begin with their size, so that old and new callers and libraries fit together. */
#pragma once

#include "client/lib/status.h"

/* Copies a caller's options, or the defaults for NULL. Fields that this version does not know must
 * be zero. */
bool sized_read(void *known, size_t known_size, const void *given);
/* Fills as much of a caller's struct as it has room for, and zeroes what this version does not
 * know. `wanted` may be NULL. */
bool sized_write(void *wanted, const void *known, size_t known_size);

/* memcpy() on several threads. One core copies far more slowly than a GPU's bus carries. */
#pragma once

#include <stddef.h>

enum copy_way {
    COPY_CACHED,
    /* For a target that would not stay in the cache anyway. It spares reading the target first. */
    COPY_UNCACHED
};

void copier_copy(void *target, const void *source, size_t size, enum copy_way way);

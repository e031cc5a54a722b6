#pragma once

#include <err.h>
#include <stdlib.h>

/* Zeroed memory, or the end of the process. */
static inline void *memory_new(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        err(1, "%zu bytes", size);
    return memory;
}

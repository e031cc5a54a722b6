/* Quantities as people read them. The caller frees each result. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* "812 B", "1.5 GiB". */
char *units_size(uint64_t bytes);
/* "1.5G", where room is short. */
char *units_short_size(uint64_t bytes);
/* "52.1 us", "3.20 s", "5m07s", "2d03h". */
char *units_time(uint64_t nanoseconds);
/* "480x640". */
char *units_shape(const uint64_t *shape, size_t rank);

static inline const char *units_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

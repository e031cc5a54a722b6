/* Counts, shapes and times as people type them. Each function is false for anything else. */
#pragma once

#include <clcd.h>

struct shape {
    size_t rank;
    uint64_t lengths[CLCD_MAX_RANK];
};

/* Decimal digits, then perhaps K, M, G or T for a power of 1024. */
bool quantity_count(const char *text, uint64_t *count);
/* Counts with commas or an x between them. */
bool quantity_shape(const char *text, struct shape *shape);
/* Seconds, or a number with ms, s, m or h. Rounds up. */
bool quantity_milliseconds(const char *text, int64_t *milliseconds);

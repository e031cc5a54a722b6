/* Terminated texts for the structs that the library hands out. */
#pragma once

#include "proto/record.h"

/* A copy that lives in `zone`; NULL for an absent text. Clears `*good` without memory. */
static inline const char *zone_text(msgpack_zone *zone, struct span text, bool *good)
{
    if (!text.data)
        return NULL;
    /* Rounded up, so that what the zone hands out next stays aligned. */
    char *copy = msgpack_zone_malloc(zone, (text.size + 8) / 8 * 8);
    if (!copy) {
        *good = false;
        return NULL;
    }
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

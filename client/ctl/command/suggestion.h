/* Finds, among the words offered, the one that a mistyped word most likely meant. */
#pragma once

#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *best; /* NULL while none is close enough */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);

/* memcpy() on several threads. One core copies far more slowly than a GPU's bus carries. */
#pragma once

#include <stddef.h>

/* How many threads share a large copy, the caller's included. */
unsigned copier_threads(void);
void copier_copy(void *target, const void *source, size_t size);

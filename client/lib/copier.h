/* memcpy() on several threads. One core copies far more slowly than a GPU's bus carries. */
#pragma once

#include <stddef.h>

void copier_copy(void *target, const void *source, size_t size);

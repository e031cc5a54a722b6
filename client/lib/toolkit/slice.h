/* Moves points between an array and a slice of it, each as an array of structs or the reverse. */
#pragma once

#include "clcd.h"

/* Checks the caller's slice, and gives a copy of the present version and its count of elements. */
clcd_status slice_check(const clcd_slice *given, clcd_type type, clcd_slice *slice,
                        uint64_t *count);
/* `part` holds the slice's elements, and must not overlap `array`. */
void slice_gather(const clcd_slice *slice, clcd_type type, void *part, const void *array);
void slice_scatter(const clcd_slice *slice, clcd_type type, const void *part, void *array);

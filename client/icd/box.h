/* The arithmetic of ranges, and of boxes of rows and slices in linear memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "clcd.h"

struct box {
    size_t origin[3]; /* bytes, rows, slices */
    size_t region[3];
    size_t pitch[2]; /* of a row and of a slice */
    size_t start;    /* the first byte */
    size_t end;      /* past the last */
};

static inline bool box_range_fits(size_t offset, size_t size, size_t limit)
{
    return offset <= limit && size <= limit - offset;
}

static inline bool box_ranges_overlap(size_t a, size_t a_size, size_t b, size_t b_size)
{
    return a < b + b_size && b < a + a_size;
}

/* A pitch of 0 means packed tightly. False for a missing or empty region, for pitches that OpenCL
 * does not allow, and on overflow. */
bool box_init(struct box *box, const size_t *origin, const size_t *region, size_t row_pitch,
              size_t slice_pitch);
/* Whether two boxes of one region share a byte, when each is moved by its `shift`. */
bool box_overlap(const struct box *a, size_t a_shift, const struct box *b, size_t b_shift);

/* One end of a copy. NULL stands for zeros. */
struct box_end {
    const size_t *origin;
    const size_t *pitch;
};

clcd_region box_describe(const size_t extent[3], struct box_end source, struct box_end target);

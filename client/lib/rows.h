/* The caller's side of a transfer: rows in slices, or just one row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct rows {
    char *data;
    /* Of all rows together, packed. */
    size_t size;
    /* From the first byte to the last. Equal to `size` if there are no gaps. */
    size_t reach;
    size_t row_size;
    size_t rows_per_slice;
    size_t row_pitch;
    size_t slice_pitch;
};

static inline struct rows rows_packed(const void *data, size_t size)
{
    return (struct rows){.data = (char *)data, .size = size, .reach = size};
}

static inline bool rows_have_gaps(const struct rows *rows)
{
    return rows->reach != rows->size;
}

bool rows_overlap(const struct rows *a, const struct rows *b);
/* Each copies `size` bytes, from `position` in the packed order on. */
void rows_gather(const struct rows *rows, size_t position, char *packed, size_t size);
void rows_scatter(const struct rows *rows, size_t position, const char *packed, size_t size);

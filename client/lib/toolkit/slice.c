#include "client/lib/toolkit/slice.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "client/lib/sized.h"
#include "client/lib/toolkit/steps.h"

/* A transpose goes in squares of this side, which stay in the cache. */
#define TILE 32

/* Element d of the slice's point k is at first + k * point + d * dimension, all in bytes. */
struct placement {
    size_t first;
    size_t point;
    size_t dimension;
};

clcd_status slice_check(const clcd_slice *given, clcd_type type, clcd_slice *slice, uint64_t *count)
{
    MUST(sized_read(slice, sizeof *slice, given));
    if ((unsigned)slice->layout > CLCD_LAYOUT_SOA_TO_AOS)
        return clcd_error_set(CLCD_BAD_REQUEST, "%u is no layout", (unsigned)slice->layout);
    if (slice->start > slice->end || slice->end > slice->points)
        return clcd_error_set(CLCD_OUT_OF_RANGE,
                              "[%" PRIu64 ", %" PRIu64 ") is no range among %" PRIu64 " points",
                              slice->start, slice->end, slice->points);
    uint64_t elements;
    size_t size;
    if (__builtin_mul_overflow(slice->points, slice->dim, &elements))
        return clcd_error_set(CLCD_OUT_OF_RANGE,
                              "%" PRIu64 " points of %" PRIu64 " are more than memory can hold",
                              slice->points, slice->dim);
    *count = (slice->end - slice->start) * slice->dim;
    return step_array_size(type, elements, &size);
}

static struct placement place(bool by_dimension, uint64_t points, uint64_t start, uint64_t dim,
                              size_t size)
{
    if (by_dimension)
        return (struct placement){start * size, size, points * size};
    return (struct placement){start * dim * size, dim * size, size};
}

static struct placement in_array(const clcd_slice *slice, size_t size)
{
    return place(slice->layout == CLCD_LAYOUT_SOA || slice->layout == CLCD_LAYOUT_SOA_TO_AOS,
                 slice->points, slice->start, slice->dim, size);
}

static struct placement in_part(const clcd_slice *slice, size_t size)
{
    return place(slice->layout == CLCD_LAYOUT_SOA || slice->layout == CLCD_LAYOUT_AOS_TO_SOA,
                 slice->end - slice->start, 0, slice->dim, size);
}

/* With a constant size, the compiler puts a single move in place of the call. */
static inline void move_element(char *target, const char *source, size_t size)
{
    if (size == sizeof(float))
        memcpy(target, source, sizeof(float));
    else if (size == sizeof(double))
        memcpy(target, source, sizeof(double));
    else
        memcpy(target, source, size);
}

static void transpose(char *target, struct placement to, const char *source, struct placement from,
                      size_t points, size_t dim, size_t size)
{
    for (size_t top = 0; top < points; top += TILE) {
        for (size_t left = 0; left < dim; left += TILE) {
            for (size_t d = left; d < MIN(left + TILE, dim); d++) {
                for (size_t k = top; k < MIN(top + TILE, points); k++)
                    move_element(target + k * to.point + d * to.dimension,
                                 source + k * from.point + d * from.dimension, size);
            }
        }
    }
}

static void move(const clcd_slice *slice, size_t size, char *target, struct placement to,
                 const char *source, struct placement from)
{
    size_t points = slice->end - slice->start;
    if (points == 0 || slice->dim == 0)
        return;
    target += to.first;
    source += from.first;
    if (slice->layout == CLCD_LAYOUT_AOS) {
        memcpy(target, source, points * slice->dim * size);
    } else if (slice->layout == CLCD_LAYOUT_SOA) {
        for (size_t d = 0; d < slice->dim; d++)
            memcpy(target + d * to.dimension, source + d * from.dimension, points * size);
    } else {
        transpose(target, to, source, from, points, slice->dim, size);
    }
}

void slice_gather(const clcd_slice *slice, clcd_type type, void *part, const void *array)
{
    size_t size = clcd_type_size(type);
    move(slice, size, part, in_part(slice, size), array, in_array(slice, size));
}

void slice_scatter(const clcd_slice *slice, clcd_type type, const void *part, void *array)
{
    size_t size = clcd_type_size(type);
    move(slice, size, array, in_array(slice, size), part, in_part(slice, size));
}

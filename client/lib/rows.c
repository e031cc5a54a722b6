#include "client/lib/rows.h"

#include <stdint.h>

#include "client/lib/copier.h"

bool rows_overlap(const struct rows *a, const struct rows *b)
{
    return (uintptr_t)a->data < (uintptr_t)b->data + b->reach &&
           (uintptr_t)b->data < (uintptr_t)a->data + a->reach;
}

/* The address of `position`. Cuts `*size` to what lies there in one run. */
static char *locate(const struct rows *rows, size_t position, size_t *size)
{
    if (!rows_have_gaps(rows))
        return rows->data + position;
    size_t row = position / rows->row_size;
    size_t column = position % rows->row_size;
    if (*size > rows->row_size - column)
        *size = rows->row_size - column;
    return rows->data + row / rows->rows_per_slice * rows->slice_pitch +
           row % rows->rows_per_slice * rows->row_pitch + column;
}

void rows_gather(const struct rows *rows, size_t position, char *packed, size_t size)
{
    for (size_t done = 0, run; done < size; done += run) {
        run = size - done;
        const char *source = locate(rows, position + done, &run);
        copier_copy(packed + done, source, run);
    }
}

void rows_scatter(const struct rows *rows, size_t position, const char *packed, size_t size)
{
    for (size_t done = 0, run; done < size; done += run) {
        run = size - done;
        char *target = locate(rows, position + done, &run);
        copier_copy(target, packed + done, run);
    }
}

/* The output is made a block at a time. A block is a box of the array: one index on each axis
 * before `axis`, a range on `axis`, and all of the axes after it. Its items are fetched in the
 * file's order, as runs along `axis`, and scattered into C order. */
#include "client/ctl/files/transposer.h"

#include <stdlib.h>
#include <string.h>

/* The fuzz target makes it small. */
#ifndef BLOCK_BYTES
#define BLOCK_BYTES (UINT64_C(32) << 20)
#endif
/* Reading across a gap of this size is cheaper than another system call. */
#define GAP_BYTES 4096

struct transposer {
    const struct source *source;
    const struct npy_header *header;
    size_t item_size;
    uint64_t file_stride[SHAPE_MAX_RANK]; /* these two in bytes */
    uint64_t output_stride[SHAPE_MAX_RANK];
    unsigned axis;
    uint64_t produced;
    char *block;
    size_t next, filled;
    uint64_t window_offset;
    size_t window_size;
    char window[1 << 16];
};

struct transposer *transposer_new(const struct source *source, const struct npy_header *header)
{
    struct transposer *transposer = calloc(1, sizeof *transposer);
    char *block = malloc(source_available(source, header->data_offset, BLOCK_BYTES));
    if (!transposer || !block) {
        free(transposer);
        free(block);
        return NULL;
    }
    transposer->source = source;
    transposer->header = header;
    transposer->block = block;
    transposer->item_size = clcd_type_size(header->item);

    const struct shape *shape = &header->shape;
    uint64_t rising = transposer->item_size;
    uint64_t falling = transposer->item_size;
    for (unsigned i = 0; i < shape->rank; i++) {
        transposer->file_stride[i] = rising;
        transposer->output_stride[shape->rank - 1 - i] = falling;
        rising *= shape->lengths[i];
        falling *= shape->lengths[shape->rank - 1 - i];
    }
    while (transposer->output_stride[transposer->axis] > BLOCK_BYTES)
        transposer->axis++;
    return transposer;
}

void transposer_free(struct transposer *transposer)
{
    if (transposer)
        free(transposer->block);
    free(transposer);
}

static bool copy_run(struct transposer *transposer, uint64_t from, uint64_t to, uint64_t count,
                     struct file_error *error)
{
    size_t item_size = transposer->item_size;
    uint64_t stride = transposer->file_stride[transposer->axis];
    uint64_t gap = (transposer->header->shape.lengths[transposer->axis] - count) * stride;
    for (; count > 0; count--, from += stride, to += transposer->output_stride[transposer->axis]) {
        if (from < transposer->window_offset ||
            from + item_size > transposer->window_offset + transposer->window_size) {
            uint64_t wanted = stride > GAP_BYTES ? item_size
                              : gap > GAP_BYTES  ? count * stride
                                                 : UINT64_MAX;
            transposer->window_offset = from;
            transposer->window_size = source_available(
                transposer->source, from,
                wanted < sizeof transposer->window ? wanted : sizeof transposer->window);
            if (!source_read(transposer->source, from, transposer->window, transposer->window_size,
                             error))
                return false;
        }
        memcpy(transposer->block + to, transposer->window + (from - transposer->window_offset),
               item_size);
    }
    return true;
}

static bool fill_block(struct transposer *transposer, struct file_error *error)
{
    const struct shape *shape = &transposer->header->shape;
    unsigned axis = transposer->axis;
    uint64_t index[SHAPE_MAX_RANK] = {0};
    uint64_t from = transposer->header->data_offset;
    for (unsigned i = 0; i <= axis; i++) {
        index[i] = transposer->produced / transposer->output_stride[i] % shape->lengths[i];
        from += index[i] * transposer->file_stride[i];
    }
    uint64_t count = BLOCK_BYTES / transposer->output_stride[axis];
    if (count > shape->lengths[axis] - index[axis])
        count = shape->lengths[axis] - index[axis];
    transposer->next = 0;
    transposer->filled = count * transposer->output_stride[axis];
    transposer->produced += transposer->filled;

    for (uint64_t to = 0;;) {
        if (!copy_run(transposer, from, to, count, error))
            return false;
        unsigned i = axis + 1;
        for (; i < shape->rank && index[i] + 1 == shape->lengths[i]; i++) {
            from -= index[i] * transposer->file_stride[i];
            to -= index[i] * transposer->output_stride[i];
            index[i] = 0;
        }
        if (i == shape->rank)
            return true;
        index[i]++;
        from += transposer->file_stride[i];
        to += transposer->output_stride[i];
    }
}

bool transposer_read(struct transposer *transposer, void *target, size_t size,
                     struct file_error *error)
{
    while (size > 0) {
        if (transposer->next == transposer->filled && !fill_block(transposer, error))
            return false;
        size_t ready = transposer->filled - transposer->next;
        size_t part = size < ready ? size : ready;
        target = mempcpy(target, transposer->block + transposer->next, part);
        transposer->next += part;
        size -= part;
    }
    return true;
}

#include "client/lib/output.h"

#include <string.h>

#include "proto/limit.h"

#define KEPT_BYTES MIB

void output_receive(struct output *output, struct span text)
{
    if (output->handler) {
        output->handler(text.data, text.size, output->context);
        return;
    }
    msgpack_sbuffer *kept = &output->kept;
    if (text.size == 0 || msgpack_sbuffer_write(kept, text.data, text.size) != 0)
        return;
    if (kept->size - output->taken > KEPT_BYTES)
        output->taken = kept->size - KEPT_BYTES;
    if (output->taken > KEPT_BYTES) {
        kept->size -= output->taken;
        memmove(kept->data, kept->data + output->taken, kept->size);
        output->taken = 0;
    }
}

void output_deinit(struct output *output)
{
    msgpack_sbuffer_destroy(&output->kept);
    *output = (struct output){0};
}

size_t output_take(struct output *output, char *text, size_t capacity)
{
    size_t size = output->kept.size - output->taken;
    if (size > capacity)
        size = capacity;
    if (size > 0)
        memcpy(text, output->kept.data + output->taken, size);
    output->taken += size;
    return size;
}

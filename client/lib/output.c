#include "client/lib/output.h"

#include "client/lib/connection.h"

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

void clcd_output_set_handler(clcd_connection *connection, clcd_output_handler handler,
                             void *context)
{
    SCOPED_LOCK clcd_connection *locked = connection_lock(connection);
    if (!locked)
        return;
    connection->output.handler = handler;
    connection->output.context = context;
}

size_t clcd_output_take(clcd_connection *connection, char *text, size_t capacity)
{
    SCOPED_LOCK clcd_connection *locked = connection_lock(connection);
    if (!locked || !text)
        return 0;
    channel_pump(&connection->channel);
    struct output *output = &connection->output;
    size_t size = output->kept.size - output->taken;
    if (size > capacity)
        size = capacity;
    if (size > 0)
        memcpy(text, output->kept.data + output->taken, size);
    output->taken += size;
    return size;
}

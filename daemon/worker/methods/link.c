/* The connection itself: its description, its objects and its shared memory. */
#include <inttypes.h>

#include "daemon/worker/memory/host.h"
#include "daemon/worker/methods/serve.h"
#include "proto/descriptor.h"
#include "proto/ring.h"

bool serve_describe(struct client *client, struct call call, const struct wire_nothing *in,
                    struct failure *failure)
{
    (void)in;
    msgpack_zone *zone = msgpack_zone_new(16 * KIB);
    const struct wire_description *description = zone ? method_describe(zone) : NULL;
    bool is_answered = description ? answer(client, call, description) : fail_memory(failure);
    msgpack_zone_free(zone);
    return is_answered;
}

bool serve_release(struct client *client, struct call call, const struct wire_object *in,
                   struct failure *failure)
{
    struct object *object = in->id != 0 ? table_get(&client->objects, in->id) : NULL;
    if (!object)
        return fail(failure, ERROR_BAD_ID, "this connection has no object with id %" PRIu64,
                    in->id);
    client_release(client, in->id, object);
    return answer(client, call, NULL);
}

static bool check_descriptor(int descriptor, struct failure *failure)
{
    return descriptor >= 0 || fail(failure, ERROR_UNSUPPORTED,
                                   "no descriptor came with the call; send data inline instead");
}

bool serve_map(struct client *client, struct call call, const struct wire_map *in,
               struct failure *failure)
{
    SCOPED_DESCRIPTOR int descriptor = connection_take_descriptor(client->connection);
    struct host *host =
        check_descriptor(descriptor, failure) ? host_new(descriptor, in->size, failure) : NULL;
    return host && client_add(client, in->id, &host->object, failure) && answer(client, call, NULL);
}

bool serve_ring(struct client *client, struct call call, const struct wire_ring *in,
                struct failure *failure)
{
    SCOPED_DESCRIPTOR int descriptor = connection_take_descriptor(client->connection);
    struct shared_memory memory;
    if (connection_has_ring(client->connection))
        return fail(failure, ERROR_WRONG_STATE, "this connection has a ring already");
    if (in->size < LIMIT_RING_BYTES_MIN || in->size > LIMIT_RING_BYTES_MAX ||
        (in->size & (in->size - 1)) != 0)
        return fail(failure, ERROR_BAD_REQUEST, "a ring's size is a power of two from %s to %s",
                    text_size(LIMIT_RING_BYTES_MIN).text, text_size(LIMIT_RING_BYTES_MAX).text);
    if (!check_descriptor(descriptor, failure) ||
        !shared_memory_map(&memory, descriptor, ring_memory_size(in->size), failure))
        return false;
    answer(client, call, NULL);
    connection_start_ring(client->connection, memory, in->size);
    return true;
}

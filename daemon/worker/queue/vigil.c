#include "daemon/worker/queue/vigil.h"

#include <inttypes.h>
#include <stdlib.h>

static void on_timeout(uv_timer_t *timer)
{
    struct vigil *vigil = CONTAINER_OF(timer, struct vigil, timer);
    struct failure failure;
    failure_set(&failure, ERROR_TIMEOUT, 0, "the %.*s did not succeed within %" PRIu64 " ms",
                SPAN_FORMAT(vigil->request.call.method->name), vigil->timeout_ms);
    vigil->give_up(vigil, &failure);
}

void *vigil_new(struct client *client, struct call call, size_t size, struct maybe timeout_ms,
                struct failure *failure)
{
    if (!client_check_room(client, failure))
        return NULL;
    struct vigil *vigil = calloc(1, size);
    if (!vigil) {
        *failure = failure_no_memory;
        return NULL;
    }
    vigil->request = request_begin(client, call);
    vigil->timeout_ms = timeout_ms.value;
    list_append(&client->vigils, &vigil->link);
    uv_timer_init(pool.loop, &vigil->timer);
    uv_update_time(pool.loop);
    if (timeout_ms.set)
        uv_timer_start(&vigil->timer, on_timeout, timeout_ms.value, 0);
    return vigil;
}

static void on_closed(uv_handle_t *timer)
{
    free(CONTAINER_OF(timer, struct vigil, timer));
}

struct request vigil_end(struct vigil *vigil)
{
    list_remove(&vigil->link);
    uv_close((uv_handle_t *)&vigil->timer, on_closed);
    return vigil->request;
}

void vigils_cancel(struct client *client, struct maybe request)
{
    static const struct failure cancelled = {ERROR_CANCELLED, 0, "the wait was given up"};
    /* Giving up one wait for a lock can end others. */
    struct list unseen = LIST_INITIAL(unseen);
    list_splice(&unseen, &client->vigils);
    for (struct list *node; (node = list_pop(&unseen));) {
        struct vigil *vigil = CONTAINER_OF(node, struct vigil, link);
        struct call call = vigil->request.call;
        list_append(&client->vigils, node);
        if (!request.set || (call.is_request && call.id == request.value))
            vigil->give_up(vigil, &cancelled);
    }
}

/* From what a request says to the worker's objects, and back to a description. */
#pragma once

#include "daemon/worker/buffer/handle.h"
#include "daemon/worker/buffer/naming.h"
#include "daemon/worker/queue/client.h"

/* What a method demands of a handle. */
enum {
    WANT_BUFFER = 1,
    WANT_IMAGE = 2,
    WANT_WHOLE = 4,
    WANT_WRITABLE = 8,
};

struct handle *lookup_handle(const struct client *client, uint64_t id, unsigned wants,
                             struct failure *failure);
struct buffer *lookup_which(const struct client *client, const struct wire_which *which,
                            struct failure *failure);
/* Checks that `id` can name a new object. */
bool lookup_is_free(const struct client *client, uint64_t id, struct failure *failure);
bool lookup_access(struct span word, bool *is_read_only, struct failure *failure);

/* Gives a new handle to the client, or releases it. A NULL one fails for lack of memory. */
bool hand_over(struct client *client, uint64_t id, struct handle *handle, bool is_read_only,
               struct failure *failure);
bool answer_description(struct client *client, struct call call, const struct buffer *buffer);
/* request_end() with a description. */
void request_end_describing(struct request request, const struct buffer *buffer,
                            const struct failure *failure);

static inline struct actor actor_of(const struct client *client)
{
    return (struct actor){client->uid, client->is_admin};
}

/* `target` has room for any name, and becomes empty for an absent one. */
static inline void name_copy(char target[static LIMIT_NAME_BYTES + 1], struct span name)
{
    if (name.data)
        memcpy(target, name.data, name.size);
    target[name.size] = '\0';
}

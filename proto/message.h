/* The three envelopes of MessagePack-RPC. */
#pragma once

#include "proto/method.h"

enum message_kind {
    MESSAGE_REQUEST,
    MESSAGE_RESPONSE,
    MESSAGE_NOTIFICATION
};

struct message {
    enum message_kind kind;
    uint32_t id;
    struct span method;
    /* The parameters' map, or the result. Not yet checked against any schema. */
    const msgpack_object *body;
    /* NULL unless this is a response that failed. */
    const msgpack_object *error;
    /* Lives as long as the message, for what decoding it allocates. */
    msgpack_zone *zone;
};

/* `frame` must have passed frame_scan(). The message borrows from it and from `zone`. */
bool message_parse(struct span frame, msgpack_zone *zone, struct message *message,
                   struct failure *failure);
/* The body as a record of `schema`, in the message's zone; NULL on failure. */
const void *message_decode(const struct message *message, const struct schema *schema,
                           struct failure *failure);

/* Each appends one frame; a NULL record is an empty map. Without memory, or past
 * LIMIT_FRAME_BYTES, they return false and leave `output` as it was. */
bool message_pack_request(msgpack_sbuffer *output, uint32_t id, const struct method *method,
                          const void *params);
bool message_pack_notification(msgpack_sbuffer *output, const struct method *method,
                               const void *params);
bool message_pack_result(msgpack_sbuffer *output, uint32_t id, const struct method *method,
                         const void *result);
bool message_pack_error(msgpack_sbuffer *output, uint32_t id, const struct wire_error *error);

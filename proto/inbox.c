#include "proto/inbox.h"

#include <stdlib.h>

/* An empty inbox larger than this is given back. */
#define KEPT_BYTES (4 * LIMIT_INLINE_BYTES)

void inbox_init(struct inbox *inbox, uint64_t frame_limit)
{
    *inbox = (struct inbox){.frame_limit = frame_limit};
}

void inbox_deinit(struct inbox *inbox)
{
    free(inbox->data);
    if (inbox->zone)
        msgpack_zone_free(inbox->zone);
    inbox_init(inbox, inbox->frame_limit);
}

char *inbox_reserve(struct inbox *inbox, size_t wanted, size_t *room)
{
    size_t held = inbox->end - inbox->start;
    if (held == 0 && inbox->capacity > KEPT_BYTES)
        inbox_deinit(inbox);
    if (inbox->start > 0 && (held == 0 || inbox->capacity - inbox->end < wanted)) {
        memmove(inbox->data, inbox->data + inbox->start, held);
        inbox->start = 0;
        inbox->end = held;
    }
    if (!inbox->data || inbox->capacity - inbox->end < wanted) {
        size_t capacity = 2 * held + wanted + 1;
        char *data = realloc(inbox->data, capacity);
        if (!data)
            return NULL;
        inbox->data = data;
        inbox->capacity = capacity;
    }
    *room = inbox->capacity - inbox->end;
    return inbox->data + inbox->end;
}

void inbox_commit(struct inbox *inbox, size_t size)
{
    inbox->end += size;
}

enum frame_status inbox_next(struct inbox *inbox, struct message *message, struct failure *failure)
{
    struct span rest = inbox_rest(inbox);
    enum frame_status status =
        frame_scan(&inbox->scan, rest.data, rest.size, inbox->frame_limit, &rest.size, failure);
    if (status != FRAME_WHOLE)
        return status;
    inbox->start += rest.size;
    if (inbox->zone)
        msgpack_zone_clear(inbox->zone);
    else
        inbox->zone = msgpack_zone_new(4 * KIB);
    bool good =
        inbox->zone ? message_parse(rest, inbox->zone, message, failure) : fail_memory(failure);
    return good ? FRAME_WHOLE : FRAME_BAD;
}

struct span inbox_rest(const struct inbox *inbox)
{
    return (struct span){inbox->data ? inbox->data + inbox->start : "", inbox->end - inbox->start};
}

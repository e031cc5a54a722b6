/* Collects a peer's bytes in private memory and cuts them into messages. */
#pragma once

#include "proto/frame.h"
#include "proto/message.h"

struct inbox {
    char *data;
    size_t start;
    size_t end;
    size_t capacity;
    uint64_t frame_limit;
    struct frame_scan scan;
    msgpack_zone *zone;
};

void inbox_init(struct inbox *inbox, uint64_t frame_limit);
void inbox_deinit(struct inbox *inbox);

/* Room for at least `wanted` more bytes, or NULL without memory. Ends the last message's life. */
char *inbox_reserve(struct inbox *inbox, size_t wanted, size_t *room);
void inbox_commit(struct inbox *inbox, size_t size);
/* After FRAME_WHOLE, `message` is valid until the next inbox_next() or inbox_reserve(). */
enum frame_status inbox_next(struct inbox *inbox, struct message *message, struct failure *failure);
/* The bytes after the last message. */
struct span inbox_rest(const struct inbox *inbox);

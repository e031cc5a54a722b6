/* A call that is no command, and the wait for its answer. Everything here needs the lock. */
#pragma once

#include "client/lib/waiter.h"

struct request {
    struct call call;
    struct channel *channel;
    /* Of the result. NULL: it is wanted as a tree. */
    const struct schema *schema;
    /* The object that a success makes, to be released if nobody waits for it any more. */
    uint64_t makes;
    bool answered;
    bool abandoned;
    struct failure failure;
    char *log;
    struct record_copy result;
    clcd_value *tree;
};

/* The caller packs the message, with the id in `call`. */
struct request *request_new(struct channel *channel, const struct schema *schema);
/* request_new() with its message, which the next pump sends. */
struct request *request_send(struct channel *channel, enum method_id method, const void *params);
/* Waits for a good answer. Takes NULL, for a request that could not be made. */
bool request_await(struct request *request, uint64_t deadline, enum wait_style style);
/* Moves the result out. */
struct record_copy request_take(struct request *request);
/* Frees it, now or when its answer comes. */
void request_release(struct request **request);
#define SCOPED_REQUEST __attribute__((cleanup(request_release)))

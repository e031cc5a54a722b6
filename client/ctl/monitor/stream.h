/* Following one of the broker's streams of notices. */
#pragma once

#include "client/ctl/broker.h"

#define STREAM_OPTIONS                                 \
    {"--duration", "SECONDS", "stop after this long"}, \
    {                                                  \
        "--count", "N", "stop after this many"         \
    }

struct stream {
    const char *notice;
    clcd_status (*take)(void *context, const json_t *fields);
    void *context;
    int64_t duration_ms; /* or CLCD_FOREVER */
    uint64_t count;
};

/* Reads --duration and --count. */
clcd_status stream_limit(struct stream *stream, const struct call *call);
/* Ends at either limit, or on an interruption, once the notices sent before it have been taken. */
clcd_status stream_follow(clcd_connection *connection, struct stream *stream);

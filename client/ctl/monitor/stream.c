#include "client/ctl/monitor/stream.h"

#include "client/ctl/clock.h"
#include "client/ctl/interruption.h"

/* How many notices are taken before the clock and the signals are looked at again. */
#define BATCH 4096

clcd_status stream_limit(struct stream *stream, const struct call *call)
{
    stream->duration_ms = CLCD_FOREVER;
    stream->count = UINT64_MAX;
    TRY(call_milliseconds(call, "--duration", &stream->duration_ms));
    return call_count(call, "--count", &stream->count);
}

/* CLCD_TIMEOUT when no more has arrived. */
static clcd_status take_batch(clcd_connection *connection, struct stream *stream)
{
    for (size_t i = 0; i < BATCH && stream->count > 0; i++, stream->count--) {
        json_auto_t *fields = NULL;
        TRY(broker_notice(connection, stream->notice, 0, &fields));
        TRY(stream->take(stream->context, fields));
    }
    return CLCD_OK;
}

clcd_status stream_follow(clcd_connection *connection, struct stream *stream)
{
    bool endless = stream->duration_ms == CLCD_FOREVER;
    int64_t end = clock_milliseconds() + stream->duration_ms;
    while (stream->count > 0) {
        int64_t left = end - clock_milliseconds();
        bool last = interruption_happened() || (!endless && left <= 0);
        /* Its answer comes after all that the broker has to send so far. */
        if (last)
            (void)broker_report(connection, "metrics", NULL);
        clcd_status status = take_batch(connection, stream);
        if (status != CLCD_TIMEOUT)
            TRY(status);
        if (last)
            break;
        if (status == CLCD_TIMEOUT)
            TRY(interruption_wait(connection, endless ? CLCD_FOREVER : left));
    }
    return CLCD_OK;
}

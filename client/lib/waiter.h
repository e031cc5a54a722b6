/* How threads take a channel's lock and wait on it. */
#pragma once

#include "client/lib/channel.h"
#include "proto/clock.h"

#define NEVER UINT64_MAX

enum wait_style {
    WAIT_FIRM,
    WAIT_INTERRUPTIBLE,
    /* For the progress thread: pumps, but does not spin. */
    WAIT_BACKGROUND,
    /* For the same when it has nothing to do: leaves the link alone. */
    WAIT_IDLE,
};

/* Any thread may evaluate it, holding the lock. */
typedef bool (*wait_condition)(const void *context);

/* A time of clock_now(), or NEVER for a negative timeout. */
uint64_t deadline_after(int64_t timeout_ms);

void channel_lock(struct channel *channel);
/* Also wakes those whose condition now holds, and sees to it that someone watches the link. */
void channel_unlock(struct channel *channel);
/* For slow work in the middle of a pump. The channel does not finish ending in between. */
void channel_step_out(struct channel *channel);
void channel_step_in(struct channel *channel);

/* Pumps until the condition holds. Otherwise gives ERROR_TIMEOUT, ERROR_INTERRUPTED, or
 * ERROR_DISCONNECTED if the channel has ended. Sets no failure. */
enum error channel_await(struct channel *channel, wait_condition condition, const void *context,
                         uint64_t deadline, enum wait_style style);
/* Turns that result into the caller's failure. `what` completes "while waiting for". */
bool channel_check_wait(const struct channel *channel, enum error result, const char *what);
/* Pumps all that is there, and notices a peer that has gone. */
void channel_look(struct channel *channel);

/* A descriptor that is readable whenever channel_look() has work or the channel was poked. */
bool channel_observe(struct channel *channel, int *descriptor);
void channel_poke(struct channel *channel);
void channel_clear_poke(struct channel *channel);

/* Ends the channel on the caller's wish, and waits until that is complete. */
void channel_shut(struct channel *channel);

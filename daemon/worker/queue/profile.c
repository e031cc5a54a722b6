#include "daemon/worker/queue/profile.h"

#include <stdlib.h>

struct profile {
    struct list link;
    struct client *client;
    struct wire_profile times;
    cl_event first;
    cl_event last;
    uint64_t accepted_at;
    uint64_t submitted_at;
    uint64_t ended_at;
};

static struct list awaited = LIST_INITIAL(awaited);
static uint64_t next_look;
/* The device's clock less the host's, as last seen, for commands that the driver never had. */
static uint64_t clock_offset;

static void send_host_times(struct profile *profile)
{
    profile->times.queued = profile->accepted_at + clock_offset;
    profile->times.submit = profile->times.start = profile->submitted_at + clock_offset;
    profile->times.end = profile->ended_at + clock_offset;
    client_notify(profile->client, METHOD_profile, &profile->times);
}

void profile_follow(struct command *command)
{
    uint64_t now = clock_now();
    uint64_t submitted_at = command->submitted_at ? command->submitted_at : now;
    struct profile wanted = {
        .client = command->client,
        .times.event = command->event->id,
        .times.shared = lanes_were_shared(command->client->id, submitted_at),
        .first = command->first_event,
        .last = command->last_event,
        .accepted_at = command->accepted_at,
        .submitted_at = submitted_at,
        .ended_at = now,
    };
    struct profile *profile = wanted.last ? malloc(sizeof *profile) : NULL;
    if (!profile) {
        send_host_times(&wanted);
        return;
    }
    *profile = wanted;
    client_ref(profile->client);
    command->first_event = command->last_event = NULL;
    list_append(&awaited, &profile->link);
    next_look = 0;
}

static cl_int read_time(cl_event event, cl_profiling_info key, uint64_t *time)
{
    return clGetEventProfilingInfo(event, key, sizeof *time, time, NULL);
}

/* False while the driver does not have them yet. */
static bool send_device_times(struct profile *profile)
{
    struct wire_profile *times = &profile->times;
    cl_event first = profile->first ? profile->first : profile->last;
    cl_int state;
    /* Asking for the state is what makes a driver look. */
    if (clGetEventInfo(profile->last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                       NULL) == CL_SUCCESS &&
        state > CL_COMPLETE)
        return false;
    if (read_time(profile->last, CL_PROFILING_COMMAND_END, &times->end) != CL_SUCCESS ||
        read_time(first, CL_PROFILING_COMMAND_START, &times->start) != CL_SUCCESS ||
        read_time(first, CL_PROFILING_COMMAND_SUBMIT, &times->submit) != CL_SUCCESS ||
        read_time(first, CL_PROFILING_COMMAND_QUEUED, &times->queued) != CL_SUCCESS) {
        send_host_times(profile);
        return true;
    }
    /* For the client it has been queued since the worker accepted it. */
    uint64_t waited = profile->submitted_at - profile->accepted_at;
    clock_offset = times->queued - profile->submitted_at;
    times->queued -= waited < times->queued ? waited : 0;
    client_notify(profile->client, METHOD_profile, times);
    return true;
}

static uint64_t interval(uint64_t now)
{
    uint64_t ended_at = CONTAINER_OF(awaited.next, struct profile, link)->ended_at;
    uint64_t share = now > ended_at ? (now - ended_at) / 8 : 0;
    return share < 2 * MILLISECOND ? share : 2 * MILLISECOND;
}

bool profiles_poll(uint64_t now)
{
    if (list_is_empty(&awaited) || now < next_look)
        return false;
    bool any = false;
    for (struct profile *profile; (profile = LIST_FRONT(&awaited, struct profile, link));) {
        if (!profile->client->is_gone && !send_device_times(profile)) {
            next_look = now + interval(now);
            break;
        }
        list_pop(&awaited);
        if (profile->first)
            clReleaseEvent(profile->first);
        clReleaseEvent(profile->last);
        client_unref(profile->client);
        free(profile);
        any = true;
    }
    return any;
}

uint64_t profiles_patience(uint64_t now)
{
    return list_is_empty(&awaited) ? UINT64_MAX : interval(now) + 10 * MICROSECOND;
}

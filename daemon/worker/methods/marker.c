/* The commands that only wait. One that is profiled goes to the driver all the same, because
 * programs time what lies between two markers. */
#include "daemon/worker/memory/context.h"
#include "daemon/worker/methods/serve.h"
#include "daemon/worker/queue/queue.h"

struct marker {
    struct command command;
    struct waiter context;
};

static bool plan(struct command *command, struct outlook *outlook, struct failure *failure)
{
    (void)command;
    (void)failure;
    outlook->estimate_ns = MICROSECOND;
    return true;
}

static enum progress submit(struct command *command, struct lane *lane, void *bounce,
                            struct failure *failure)
{
    (void)bounce;
    cl_int status =
        clEnqueueMarkerWithWaitList(lane->queue, 0, NULL, command_enqueue(command, lane));
    return driver_check(status, "enqueue a marker", failure) ? PROGRESS_WHOLE : PROGRESS_FAILED;
}

static void on_context(struct waiter *waiter, const struct failure *failure)
{
    command_end(&CONTAINER_OF(waiter, struct marker, context)->command,
                failure ? failure : &command_again);
}

static void await_context(struct command *command)
{
    struct marker *marker = CONTAINER_OF(command, struct marker, command);
    waiter_init(&marker->context, on_context);
    context_await(&marker->context);
}

static void choose(struct command *command)
{
    static const struct command_kind timed = {.plan = plan, .submit = submit};
    static const struct command_kind early = {choose, .run = await_context};
    command->kind = context_is_open() ? &timed : &early;
}

struct command *make_marker(struct client *client, const struct wire_command *in,
                            struct failure *failure)
{
    static const struct command_kind waiting;
    static const struct command_kind profiled = {.choose = choose};
    (void)client;
    return command_new(in->profile && in->event ? &profiled : &waiting, sizeof(struct marker), 0,
                       failure);
}

/* A queue knows it by its method, and hands it the first error. */
struct command *make_finish(struct client *client, const struct wire_command *in,
                            struct failure *failure)
{
    return make_marker(client, in, failure);
}

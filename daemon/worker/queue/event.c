#include "daemon/worker/queue/event.h"

#include <inttypes.h>
#include <stdlib.h>

struct event *event_new(struct client *client, uint64_t id, struct failure *failure)
{
    if (id == 0 || table_get(&client->events, id)) {
        failure_set(failure, ERROR_BAD_ID, 0, "event %" PRIu64 " is 0 or in use", id);
        return NULL;
    }
    struct event *event = malloc(sizeof *event);
    if (!event || !table_put(&client->events, id, event)) {
        free(event);
        *failure = failure_no_memory;
        return NULL;
    }
    *event = (struct event){.references = 2, .id = id};
    list_init(&event->waiters);
    if (id > client->highest_event)
        client->highest_event = id;
    return event;
}

struct event *event_ref(struct event *event)
{
    event->references++;
    return event;
}

void event_unref(struct event *event)
{
    if (!event || --event->references > 0)
        return;
    failure_drop(&event->failure);
    free(event);
}

bool event_find(const struct client *client, uint64_t id, struct event **event,
                struct failure *failure)
{
    *event = table_get(&client->events, id);
    return (id > 0 && id <= client->highest_event) ||
           fail(failure, ERROR_BAD_ID, "this connection has made no event %" PRIu64, id);
}

void event_report(struct client *client, uint64_t id, const struct failure *failure,
                  struct span data)
{
    struct wire_error error = failure ? wire_error_from(failure) : (struct wire_error){0};
    client_notify(client, METHOD_complete,
                  &(struct wire_complete){id, failure ? &error : NULL, data});
}

void event_end(struct client *client, struct event *event, const struct failure *failure,
               struct span data)
{
    event->has_ended = true;
    event->submitted_to = NULL;
    event->failure = failure ? failure_keep(failure) : NULL;
    if (event->is_watched || failure || data.data)
        event_report(client, event->id, failure, data);
    waiters_wake(&event->waiters, NULL);
    if (!failure)
        event_forget(client, event);
}

void event_forget(struct client *client, struct event *event)
{
    if (table_get(&client->events, event->id) == event)
        event_unref(table_remove(&client->events, event->id));
}

void events_forget_all(struct client *client)
{
    size_t cursor = 0;
    for (struct event *event; (event = table_next(&client->events, &cursor));)
        event_unref(event);
    table_deinit(&client->events);
}

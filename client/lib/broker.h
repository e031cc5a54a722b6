/* Reaching the broker, and the questions that the library asks it for itself. */
#pragma once

#include "client/lib/request.h"
#include "client/lib/settings.h"

/* Connects the channel's socket, perhaps to the next in the order, and sends `hello` with the next
 * pump. Returns that request. Needs the lock. */
struct request *broker_greet(struct channel *channel, struct settings *settings);
uint64_t broker_deadline(const struct settings *settings);
enum wait_style broker_wait_style(const struct settings *settings);
/* As request_await(), with a message that names the socket. */
bool broker_await(struct request *request, const struct settings *settings, uint64_t deadline);

/* One call, on a connection of its own. */
bool broker_ask(const struct settings *settings, enum method_id method, const void *params,
                struct record_copy *result);
/* Replaces `cause` if the broker knows why that client's connection ended. Leaves the thread's last
 * failure alone. */
void broker_explain(const struct settings *settings, const struct wire_welcome *welcome,
                    struct failure *cause);

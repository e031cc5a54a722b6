/* Checks a client's message against the method table, and hands it to its method. */
#pragma once

#include "daemon/worker/queue/client.h"

void dispatch(struct client *client, const struct message *message);

/* Drivers write what kernels print to descriptor 1, with no word of whose it is. So that descriptor
 * is a pipe, and only one client at a time has kernels in flight that can print. */
#pragma once

#include "daemon/worker/queue/client.h"

bool printing_init(struct failure *failure);
/* Whether `client` may submit a printing kernel now. A refusal gives the next turn away. */
bool printing_is_allowed(const struct client *client);
void printing_begin(struct client *client);
/* Sends what has been printed, then counts the kernel out. */
void printing_end(void);

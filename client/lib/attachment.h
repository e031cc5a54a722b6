/* A place in each connection for the toolkit's state. */
#pragma once

#include "clcd.h"

/* Returns the connection's attachment, after making it with `create` if there is none yet. `create`
 * must not use the connection. clcd_disconnect() calls `destroy`, which may release handles, except
 * in a forked child. NULL, with the last error set, for an inherited or NULL connection and when
 * `create` gives NULL. */
void *connection_attachment(clcd_connection *connection, void *(*create)(void),
                            void (*destroy)(void *));

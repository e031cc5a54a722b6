/* The notices of an unattached connection. Its generic calls are public. */
#pragma once

#include "client/lib/connection.h"

/* False without memory. */
bool call_keep_notice(clcd_connection *connection, const struct message *message);
void call_drop_notices(clcd_connection *connection);

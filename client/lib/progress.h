/* Progress while the caller is not in the library: on a thread, or through a descriptor. */
#pragma once

#include "client/lib/connection.h"

bool progress_start(clcd_connection *connection);
/* For a connection that has ended: lets the thread finish, and runs the callbacks that are left.
 * Leaves the lock meanwhile. */
void progress_finish(clcd_connection *connection);

/* From a new socket to a connection that is ready for use. */
#pragma once

#include "client/lib/connection.h"

bool handshake(clcd_connection *connection);

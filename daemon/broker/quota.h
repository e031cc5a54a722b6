/* The calls about one account: what it may use and does use, and clearing up after it. */
#pragma once

#include "daemon/broker/session.h"

bool handle_quota(struct request *request, const struct wire_quota *params);
bool handle_purge(struct request *request, const struct wire_purge *params);

/* What `top` shows: the daemon's status with its `clients` as a list, busiest first. Each device,
 * pool and client has `busy_percent`, its share of the time since the sample before. */
#pragma once

#include "client/ctl/broker.h"

/* Replaces `*sample`, which may be NULL. A failure leaves it. */
clcd_status sample_advance(clcd_connection *connection, json_t **sample);

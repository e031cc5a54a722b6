/* An unnamed copy of a buffer on its own device, which nobody else can change. */
#pragma once

#include "client/ctl/session.h"

/* Whether there is room without evicting anything. */
bool snapshot_fits(clcd_buffer *buffer);
/* The caller releases `*snapshot`, after a failure too. */
clcd_status snapshot_take(clcd_buffer *buffer, clcd_buffer **snapshot);

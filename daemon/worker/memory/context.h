/* Opens the device on first need, so that listing and exporting work without it. */
#pragma once

#include "daemon/worker/waiter.h"

bool context_is_open(void);
/* Wakes `waiter`, perhaps at once, when the context is open or could not be opened. */
void context_await(struct waiter *waiter);

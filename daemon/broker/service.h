/* The broker as a service: readiness, the watchdog and reloading. No service manager is needed. */
#pragma once

#include "daemon/broker/broker.h"

/* Says that the broker is ready, and keeps the watchdog fed through `timer`. */
void service_start(struct broker *broker, uv_timer_t *timer);
void service_tell_status(const char *status);
void service_tell_stopping(void);

/* Reads the configuration file again. After a failure, the old settings stay. */
bool service_reload(struct broker *broker, struct failure *failure);

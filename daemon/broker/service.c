#include "daemon/broker/service.h"

#include <inttypes.h>
#include <systemd/sd-daemon.h>

#include "daemon/broker/config_file.h"
#include "daemon/broker/pool.h"

static void on_watchdog(uv_timer_t *timer)
{
    (void)timer;
    sd_notify(false, "WATCHDOG=1");
}

void service_start(struct broker *broker, uv_timer_t *timer)
{
    uint64_t microseconds;
    if (sd_watchdog_enabled(false, &microseconds) > 0) {
        uint64_t interval = microseconds / 3000 + 1;
        uv_timer_init(&broker->loop, timer);
        uv_timer_start(timer, on_watchdog, interval, interval);
    }
    sd_notify(false, "READY=1\nSTATUS=Serving");
}

void service_tell_status(const char *status)
{
    sd_notifyf(false, "STATUS=%s", status);
}

void service_tell_stopping(void)
{
    sd_notify(false, "STOPPING=1");
}

bool service_reload(struct broker *broker, struct failure *failure)
{
    const struct options *options = broker->options;
    sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, clock_now() / MICROSECOND);
    struct config *config = config_file_read(options->config, options->config_is_optional, failure);
    if (config) {
        config_free(broker->config);
        broker->config = config;
        log_set_level(options->has_log_level ? options->log_level : config->log_level);
        devices_configure(broker);
        accounts_configure(broker);
        pools_configure(broker);
        broker_changed(broker);
        log_event(LEVEL_INFO, "reloaded", NULL, "the configuration was reloaded");
    } else {
        failure_set(failure, failure->code, 0, "%s; the old settings stay", failure->message);
        log_event(LEVEL_ERROR, "reload_failed", NULL, "%s", failure->message);
    }
    sd_notify(false, "READY=1");
    return config != NULL;
}

/* The machine's OpenCL devices, each with a key that stays the same when their order changes. */
#pragma once

#include "daemon/worker/device/driver.h"
#include "proto/wire.h"

#define DISCOVERY_MAX_DEVICES 64

struct discovery {
    size_t count;
    cl_device_id ids[DISCOVERY_MAX_DEVICES];
    struct wire_device devices[DISCOVERY_MAX_DEVICES];
    /* Why there is no device, or NULL. */
    const char *problem;
    msgpack_zone *zone;
};

/* Loads the drivers. NULL without memory. */
struct discovery *discovery_new(void);
void discovery_free(struct discovery *discovery);

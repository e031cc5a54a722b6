/* Devices as the public API shows them. */
#pragma once

#include "client/lib/settings.h"
#include "proto/wire.h"

struct device {
    clcd_device_info info;
    const struct wire_device *wire;
};

/* The device borrows `wire`, and keeps its texts in `zone`. */
bool device_init(struct device *device, const struct wire_device *wire, msgpack_zone *zone);
/* NULL if the list has no device with that key. */
const struct wire_device *device_find(const struct wire_device_list *list, struct span key);

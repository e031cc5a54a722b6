/* There are only twenty samplers, so each is made once and kept. */
#pragma once

#include "daemon/worker/device/driver.h"
#include "proto/wire.h"

cl_sampler sampler_get(const struct wire_sampler *wanted, struct failure *failure);

/* The driver's call that moves bytes between a buffer and the host's memory. */
#pragma once

#include "daemon/worker/device/driver.h"

struct transfer_call {
    cl_mem memory;
    size_t offset;
    void *host;
    size_t size;
    bool is_write;
};

/* Does not block. */
cl_int transfer_call_enqueue(cl_command_queue queue, struct transfer_call call, cl_event *event);

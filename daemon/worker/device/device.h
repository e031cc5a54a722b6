/* The pool's OpenCL context, and what is peculiar about its driver. */
#pragma once

#include "daemon/worker/device/driver.h"

struct device {
    cl_device_id id;
    cl_context context;
    /* Only for mapping memory that is being pinned. */
    cl_command_queue pin_queue;

    bool is_cpu;
    /* On NVIDIA's driver, releasing, pinning and building wait for every running kernel and block
     * other threads meanwhile, and its cache of builds does not notice a changed header. */
    bool is_nvidia;
    /* A transfer blocks its caller unless the host's memory is pinned. */
    bool needs_pinning;
    /* The device memory that a context takes, as far as it is known. */
    uint64_t context_bytes;
};

extern struct device device;

/* Fills in what is known without loading a driver, and prepares the environment for one. */
void device_init(void);
/* Slow: for a helper thread. */
bool device_open(struct failure *failure);
void device_close(void);

/* Pinned memory is a buffer that wraps it and stays mapped. Both calls stall the context. */
cl_mem device_pin(void *data, size_t size, struct failure *failure);
void device_unpin(cl_mem pinned, void *data);

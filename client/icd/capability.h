/* What a device says of itself: the vendor's answers, less what does not work through clcd. */
#pragma once

#include "client/icd/opencl.h"

/* The extensions of the driver itself, on every platform and device. */
#define CAPABILITY_OWN_EXTENSIONS "cl_khr_icd cl_khr_create_command_queue cl_clcd_named_buffers"

#define CAPABILITY_QUEUE_PROPERTIES \
    (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

ENTRY(clGetDeviceInfo, capability_query);

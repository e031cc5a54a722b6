/* The OpenCL API, and its error numbers as failures. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "proto/error.h"

const char *driver_error_name(cl_int status);
bool driver_is_out_of_memory(cl_int status);
void driver_set_failure(struct failure *failure, cl_int status, const char *action);

/* True for CL_SUCCESS. `action` completes "the driver refused to". */
static inline bool driver_check(cl_int status, const char *action, struct failure *failure)
{
    if (status != CL_SUCCESS)
        driver_set_failure(failure, status, action);
    return status == CL_SUCCESS;
}

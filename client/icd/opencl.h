/* OpenCL's headers, with every version's declarations: the dispatch table has a slot for each. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_icd.h>

/* Declares `function` as this driver's `call`. The specification is its contract. */
#define ENTRY(call, function) __typeof__(call) function

/* How a call that makes something ends: `result`, or NULL after an error. */
static inline void *outcome(void *result, cl_int error, cl_int *errcode_ret)
{
    if (errcode_ret)
        *errcode_ret = error;
    return error ? NULL : result;
}

/* Kernels and their arguments. Nothing here talks to the daemon. */
#pragma once

#include "client/icd/program.h"

struct _cl_kernel {
    struct object object;
    cl_program program;
    clcd_kernel *inner; /* keeps the arguments */
    const clcd_kernel_info *info;
    /* For each parameter: */
    cl_mem *objects; /* its memory object or NULL; as OpenCL demands, without a reference */
    struct argument *arguments;
    size_t unset_count;
};

ENTRY(clCreateKernel, kernel_create);
ENTRY(clCreateKernelsInProgram, kernel_create_all);
ENTRY(clRetainKernel, kernel_retain);
ENTRY(clReleaseKernel, kernel_release);
ENTRY(clSetKernelArg, kernel_set_argument);
ENTRY(clGetKernelInfo, kernel_query);
ENTRY(clGetKernelArgInfo, kernel_query_parameter);
ENTRY(clGetKernelWorkGroupInfo, kernel_query_group);

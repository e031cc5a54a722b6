/* Launching kernels. */
#pragma once

#include "client/icd/opencl.h"

ENTRY(clEnqueueNDRangeKernel, launch_range);
ENTRY(clEnqueueTask, launch_task);

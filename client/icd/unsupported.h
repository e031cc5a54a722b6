/* The calls that this driver does not have. The loader follows an empty slot without looking. */
#pragma once

#include "client/icd/opencl.h"

/* Fills the empty slots: native kernels, graphics sharing, and OpenCL 2.0 and later. */
void unsupported_fill(cl_icd_dispatch *table);

#include "daemon/worker/device/sampler.h"

#include <inttypes.h>

#include "daemon/worker/device/device.h"

enum {
    MODES = CL_ADDRESS_MIRRORED_REPEAT - CL_ADDRESS_NONE + 1
};

static cl_sampler samplers[MODES][2][2];

cl_sampler sampler_get(const struct wire_sampler *wanted, struct failure *failure)
{
    uint64_t mode = wanted->addressing ? wanted->addressing : CL_ADDRESS_CLAMP_TO_EDGE;
    if (mode - CL_ADDRESS_NONE >= MODES) {
        failure_set(failure, ERROR_BAD_ARGUMENT, CL_INVALID_SAMPLER,
                    "%" PRIu64 " is none of OpenCL's addressing modes", mode);
        return NULL;
    }
    cl_sampler *sampler = &samplers[mode - CL_ADDRESS_NONE][wanted->normalized][wanted->linear];
    cl_int status = CL_SUCCESS;
    if (!*sampler)
        *sampler = clCreateSampler(device.context, wanted->normalized, (cl_addressing_mode)mode,
                                   wanted->linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    return driver_check(status, "create the sampler", failure) ? *sampler : NULL;
}

/* The checks of a launch. The worker always makes them; a client can make them first, and so refuse
 * a bad launch without a round trip. A failure's cl_error is the one OpenCL gives for that fault.
 */
#pragma once

#include "proto/element.h"
#include "proto/wire.h"

enum parameter_kind {
    PARAMETER_BUFFER,
    PARAMETER_VALUE,
    PARAMETER_LOCAL,
    PARAMETER_IMAGE,
    PARAMETER_SAMPLER,
    PARAMETER_UNSUPPORTED,
};

enum parameter_kind parameter_kind(const struct wire_parameter *parameter);
const char *parameter_kind_word(enum parameter_kind kind);

/* Work sizes in three dimensions; those past `dimensions` are 1 (offsets: 0). */
struct geometry {
    unsigned dimensions;
    bool has_local;
    uint64_t items;
    size_t global[3];
    size_t local[3];
    size_t offset[3];
};

/* Checks argument `index` for its kind and size. A `number` is converted into `converted`, which
 * has ELEMENT_MAX_BYTES. For a value parameter, `*value` is then the bytes to pass. */
bool launch_check_argument(const struct wire_kernel *kernel, size_t index,
                           const struct wire_argument *argument, void *converted,
                           struct span *value, struct failure *failure);
bool launch_check_count(const struct wire_kernel *kernel, size_t count, struct failure *failure);
/* Checks that parameter `index` can take a buffer of `element`, or an image. */
bool launch_check_memory(const struct wire_kernel *kernel, size_t index, struct element element,
                         bool is_image, struct failure *failure);
/* Checks the sum of the kernel's own local memory and that of its arguments. */
bool launch_check_local_memory(const struct wire_device *device, const struct wire_kernel *kernel,
                               const struct wire_launch *launch, struct failure *failure);
bool launch_check_geometry(const struct wire_device *device, const struct wire_kernel *kernel,
                           struct uints global, struct uints local, struct uints offset,
                           struct geometry *geometry, struct failure *failure);

/* Group sizes, and launches that are rounded up to them. */
#include <inttypes.h>
#include <sys/param.h>

#include "client/lib/toolkit/builtins.h"
#include "client/lib/toolkit/steps.h"

/* Larger groups gain nothing on any device, and add more items than need be. */
#define USUAL_GROUP_SIZE 256

clcd_status clcd_round_up(uint64_t value, uint64_t multiple, uint64_t *rounded)
{
    MUST(require(rounded));
    if (multiple == 0)
        return clcd_error_set(CLCD_OUT_OF_RANGE, "nothing can be rounded up to a multiple of 0");
    uint64_t missing = (multiple - value % multiple) % multiple;
    if (missing > UINT64_MAX - value)
        return clcd_error_set(CLCD_OUT_OF_RANGE,
                              "%" PRIu64 " rounded up to a multiple of %" PRIu64
                              " does not fit 64 bits",
                              value, multiple);
    *rounded = value + missing;
    return CLCD_OK;
}

clcd_status clcd_group_sizes(clcd_connection *connection, uint64_t *largest, uint64_t *preferred)
{
    SCOPED_BUILTINS struct builtins *builtins = builtins_ref(connection);
    MUST(builtins != NULL);
    if (preferred)
        TRY(builtins_preferred_multiple(builtins, preferred));
    if (largest)
        *largest = clcd_connection_about(connection)->device->max_group_size;
    return CLCD_OK;
}

static uint64_t good_group_size(const clcd_kernel_info *kernel)
{
    if (kernel->required_group[0] != 0)
        return kernel->required_group[0];
    uint64_t size = MIN(kernel->max_group_size, USUAL_GROUP_SIZE);
    uint64_t multiple = kernel->preferred_multiple;
    return multiple > 0 && multiple <= size ? size - size % multiple : size;
}

clcd_status clcd_launch_items_async(clcd_kernel *kernel, uint64_t items, uint64_t group_size,
                                    uint64_t flags, const clcd_command *command, clcd_event **event)
{
    if (event)
        *event = NULL;
    MUST(require(kernel));
    MUST(require_flags(flags, CLCD_ITEMS_ROUND_UP));
    if (flags & CLCD_ITEMS_ROUND_UP) {
        if (group_size == 0)
            group_size = good_group_size(clcd_kernel_about(kernel));
        TRY(clcd_round_up(items, group_size, &items));
    }
    return clcd_launch_async(
        kernel,
        CLCD_WITH(clcd_launch_options, .dimensions = 1, .global = {items}, .local = {group_size}),
        command, event);
}

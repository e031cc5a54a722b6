#include "client/lib/toolkit/steps.h"

#include <inttypes.h>

#include "client/lib/buffer.h"
#include "client/lib/type.h"

clcd_status step_array_size(clcd_type type, uint64_t count, size_t *size)
{
    struct element element;
    MUST(type_to_element(type, &element));
    if (__builtin_mul_overflow(count, element_size(element), size) || *size > PTRDIFF_MAX)
        return clcd_error_set(CLCD_OUT_OF_RANGE,
                              "%" PRIu64 " elements of %s are more than memory can hold", count,
                              clcd_type_name(type));
    return CLCD_OK;
}

clcd_status step_describe(clcd_buffer *buffer, clcd_queue *queue, clcd_buffer_info *info)
{
    *info = (clcd_buffer_info){.struct_size = sizeof *info};
    TRY(clcd_marker_async(clcd_buffer_connection(buffer),
                          CLCD_WITH(clcd_command, .queue = queue, .flags = CLCD_COMMAND_BLOCK),
                          NULL));
    TRY(clcd_buffer_stat(buffer, info));
    if (buffer->is_view) {
        info->name[0] = '\0';
        info->size = clcd_buffer_size(buffer);
        info->rank = 1;
        info->shape[0] = info->size / clcd_type_size(info->type);
    }
    return CLCD_OK;
}

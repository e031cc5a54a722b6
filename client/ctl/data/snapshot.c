#include "client/ctl/data/snapshot.h"

#include <string.h>

#define ATTEMPTS 10

bool snapshot_fits(clcd_buffer *buffer)
{
    clcd_connection *connection = clcd_buffer_connection(buffer);
    clcd_usage usage = {.struct_size = sizeof usage};
    clcd_buffer_info info = BUFFER_INFO;
    return clcd_connection_about(connection)->device->present &&
           clcd_buffer_stat(buffer, &info) == CLCD_OK &&
           clcd_memory_usage(connection, &usage) == CLCD_OK &&
           usage.free / (info.resident ? 1 : 2) >= info.size;
}

static bool same_layout(const clcd_buffer_info *a, const clcd_buffer_info *b)
{
    return a->type == b->type && a->rank == b->rank &&
           memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

clcd_status snapshot_take(clcd_buffer *buffer, clcd_buffer **snapshot)
{
    clcd_buffer_info after = BUFFER_INFO;
    TRY(clcd_buffer_stat(buffer, &after));
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        clcd_buffer_info before = after;
        clcd_buffer_release(*snapshot);
        TRY(clcd_buffer_create_with(clcd_buffer_connection(buffer),
                                    CLCD_WITH(clcd_buffer_options, .type = before.type,
                                              .rank = before.rank, .shape = before.shape),
                                    snapshot));
        clcd_status status = clcd_copy(*snapshot, 0, buffer, 0, before.size);
        TRY(clcd_buffer_stat(buffer, &after));
        if (same_layout(&before, &after))
            return status;
    }
    return fail(CLCD_WRONG_STATE, "\"%s\" keeps changing its type or shape; use clcdctl lock",
                after.name);
}

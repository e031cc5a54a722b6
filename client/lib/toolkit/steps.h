/* The toolkit's calls are sequences of the core's, which end at the first step that fails. */
#pragma once

#include "client/lib/status.h"

/* Returns from the calling function unless `call` gives CLCD_OK. */
#define TRY(call)                   \
    do {                            \
        clcd_status tried = (call); \
        if (tried != CLCD_OK)       \
            return tried;           \
    } while (0)

/* The same for one of the library's own checks, which give false. */
#define MUST(check) TRY(status_of(check))

/* The bytes of `count` elements. Refuses what is no type, and what no host array can hold. */
clcd_status step_array_size(clcd_type type, uint64_t count, size_t *size);
/* Describes the buffer as the commands that are now in `queue` leave it. A view counts as an
 * unnamed buffer of its own, with one dimension. */
clcd_status step_describe(clcd_buffer *buffer, clcd_queue *queue, clcd_buffer_info *info);

/* Memory that two processes map: a memfd that cannot shrink, since truncation would be a SIGBUS. */
#pragma once

#include "proto/error.h"

struct shared_memory {
    void *data;
    size_t size;
};

/* Makes and maps zeroed memory. `*descriptor` is the caller's, to pass on and close. */
bool shared_memory_create(struct shared_memory *memory, const char *label, uint64_t size,
                          int *descriptor, struct failure *failure);
/* Maps a peer's memfd after checking its seal and size. The descriptor stays the caller's. */
bool shared_memory_map(struct shared_memory *memory, int descriptor, uint64_t size,
                       struct failure *failure);
void shared_memory_deinit(struct shared_memory *memory);

/* The benchmark's kernel with its buffer. Each item iterates x = x * 0.999f + 0.5f and counts its
 * launches, so that a launch that was skipped, repeated or cut short shows in the result. */
#pragma once

#include "device.h"

struct work {
    struct buffer *buffer;
    struct kernel *kernel;
    size_t items;
    uint32_t steps;
    uint32_t increment;
    uint64_t launches;
};

/* A launch adds `increment` to the count. It is part of the source, so another is another build. */
void work_init(struct work *work, size_t items, uint32_t steps, uint32_t increment);
void work_deinit(struct work *work);
/* Launches `count` times and waits once. */
void work_run(struct work *work, uint64_t count);
void work_verify(const struct work *work);

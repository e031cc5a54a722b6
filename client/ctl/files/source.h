/* An input that can be read at any offset, as often as needed. A pipe is first drained into an
 * unnamed temporary file. */
#pragma once

#include "client/ctl/files/files.h"

struct source {
    int descriptor;
    uint64_t start; /* standard input may have been read in part */
    uint64_t size;
};

/* Needs source_close even when it fails. */
bool source_open(struct source *source, const char *path, const struct file_options *options,
                 struct file_error *error);
/* Exactly `size` bytes. */
bool source_read(const struct source *source, uint64_t offset, void *target, size_t size,
                 struct file_error *error);
void source_close(struct source *source);

/* How many of the `wanted` bytes at `offset` there are. */
static inline size_t source_available(const struct source *source, uint64_t offset, size_t wanted)
{
    return source->size - offset < wanted ? (size_t)(source->size - offset) : wanted;
}

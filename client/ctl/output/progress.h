/* A progress bar on standard error, if that is a terminal and the work takes a while. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *label;
    int64_t started_ms;
    int64_t due_ms;
    bool drawn;
};

void progress_init(struct progress *progress, const char *label);
/* `total` is 0 while it is unknown. */
void progress_update(struct progress *progress, uint64_t done, uint64_t total);
/* In place of updates, for work of `total` bytes that is done in one step. */
void progress_announce(struct progress *progress, uint64_t total);
/* Wipes the bar. */
void progress_deinit(struct progress *progress);

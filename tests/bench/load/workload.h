/* A workload is a round of work that main.c repeats and times. */
#pragma once

#include "settings.h"

struct workload {
    const char *name;
    void (*prepare)(const struct settings *settings);
    void (*round)(const struct settings *settings);
    /* Checks what the rounds did against the host's own arithmetic, and frees the buffers. */
    void (*verify)(const struct settings *settings);
};

/* Each list ends with an entry that has no name. */
extern const struct workload kernel_workloads[];
extern const struct workload data_workloads[];

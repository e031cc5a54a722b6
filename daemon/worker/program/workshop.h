/* The place where a build finds its includes: the client's directory, and the headers that came
 * with the request. Compilers search from the process's directory, so there is one at a time. */
#pragma once

#include <limits.h>

#include "proto/wire.h"

struct workshop {
    /* Goes before the client's options. */
    char options[64];
    /* Why the client's directory could not be entered, or 0. */
    int directory_error;

    int headers;
    char path[PATH_MAX];
};

/* Needs workshop_leave() also when it fails. */
bool workshop_enter(struct workshop *workshop, const struct wire_build *build,
                    struct failure *failure);
void workshop_leave(struct workshop *workshop);

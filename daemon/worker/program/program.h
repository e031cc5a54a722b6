/* A client's hold on an executable, with what has been learnt about how long its kernels run. Two
 * clients often give one kernel very different work, so each has estimates of its own. */
#pragma once

#include "daemon/worker/object.h"
#include "daemon/worker/program/estimate.h"
#include "daemon/worker/program/executable.h"

struct program {
    struct object object;
    unsigned references;
    struct executable *executable;
    /* Launches tend to repeat, so the search for a name starts here. */
    size_t last_kernel;
    struct estimate estimates[];
};

/* Takes a reference of its own. NULL without memory. */
struct program *program_new(struct executable *executable);
struct program *program_ref(struct program *program);
void program_unref(struct program *program);
bool program_find_kernel(struct program *program, struct span name, size_t *index,
                         struct failure *failure);

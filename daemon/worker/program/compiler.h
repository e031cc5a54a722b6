/* Runs the driver's compiler. For a helper thread, and one call at a time. */
#pragma once

#include "daemon/worker/program/source.h"

/* Fills in `executable`, whose log is worth reading after a failure too. `inputs` are the
 * programs that `build` links. */
bool compiler_build(struct executable *executable, const struct wire_build *build,
                    struct traits traits, struct executable *const *inputs,
                    struct failure *failure);

/* The arguments that need no device memory: numbers, bytes, local sizes and samplers. */
#pragma once

#include "client/ctl/outcome.h"

/* `arg` may point into `*storage`, which the caller frees. */
clcd_status value_parse(const clcd_parameter_info *parameter, const char *word, clcd_arg *arg,
                        void **storage);
/* What follows `prefix` in `word`, or NULL. */
const char *value_after(const char *word, const char *prefix);

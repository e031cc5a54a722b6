/* A command line, taken apart: what a verb is run with. */
#pragma once

#include "client/ctl/command/verb.h"

struct given_option {
    const struct option_spec *spec;
    const char *value; /* "" for a flag */
};

struct call {
    const struct verb *verb;
    char **operands; /* ends with NULL */
    size_t operand_count;
    struct given_option *options;
    size_t option_count;
};

/* The last value given, or NULL. The verb must have declared the option. */
const char *call_text(const struct call *call, const char *name);
bool call_flag(const struct call *call, const char *name);
/* These leave the target alone if the option was not given. */
clcd_status call_count(const struct call *call, const char *name, uint64_t *count);
clcd_status call_milliseconds(const struct call *call, const char *name, int64_t *milliseconds);
/* The same, and refuses 0. */
clcd_status call_period(const struct call *call, const char *name, int64_t *milliseconds);

/* Every verb, in the order and the groups of the help. */
#pragma once

#include "client/ctl/command/verb.h"

struct verb_group {
    const char *title;
    const struct verb *const *verbs; /* ends with NULL */
};

/* Ends with a group that has no title. */
extern const struct verb_group catalog[];

/* A word that is no verb is a misuse, which suggests one. */
clcd_status catalog_find(const char *name, const struct verb **verb);

/* The help, made from the catalog. */
#pragma once

#include "client/ctl/command/verb.h"

/* Explains one verb, or with NULL lists them all. */
void help_print(const struct verb *verb);

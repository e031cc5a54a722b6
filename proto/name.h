/* The rule for the names of buffers and pools. */
#pragma once

#include "proto/error.h"
#include "proto/text.h"

bool name_check(struct span name, struct failure *failure);

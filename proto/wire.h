/* The records of the public protocol, as `struct wire_NAME` and `wire_NAME_schema()`. */
#pragma once

#define RECORDS "proto/records.def"
#include "proto/record_structs.h"

#define RECORDS "proto/records_broker.def"
#include "proto/record_structs.h"

/* The result borrows the failure's message. */
struct wire_error wire_error_from(const struct failure *failure);
void wire_error_to(const struct wire_error *error, struct failure *failure);

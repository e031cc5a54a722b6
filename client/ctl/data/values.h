/* A buffer's values as JSON, streamed. */
#pragma once

#include "client/ctl/data/download.h"

/* An object of `type`, `shape` and `values`: a flat list, with each component of a vector. */
clcd_status values_print_json(clcd_buffer *buffer, struct range range);

/* Making buffers and sub-buffers. */
#pragma once

#include "client/icd/memory.h"

ENTRY(clCreateBuffer, buffer_create);
ENTRY(clCreateSubBuffer, buffer_create_part);

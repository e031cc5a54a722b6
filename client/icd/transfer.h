/* The commands that read, write, copy and fill buffers. */
#pragma once

#include "client/icd/opencl.h"

ENTRY(clEnqueueReadBuffer, transfer_read);
ENTRY(clEnqueueWriteBuffer, transfer_write);
ENTRY(clEnqueueCopyBuffer, transfer_copy);
ENTRY(clEnqueueFillBuffer, transfer_fill);
ENTRY(clEnqueueReadBufferRect, transfer_read_box);
ENTRY(clEnqueueWriteBufferRect, transfer_write_box);
ENTRY(clEnqueueCopyBufferRect, transfer_copy_box);

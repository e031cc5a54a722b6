/* The commands that read, write, copy and fill images. */
#pragma once

#include "client/icd/opencl.h"

ENTRY(clEnqueueReadImage, pixels_read);
ENTRY(clEnqueueWriteImage, pixels_write);
ENTRY(clEnqueueCopyImage, pixels_copy);
ENTRY(clEnqueueCopyImageToBuffer, pixels_copy_to_buffer);
ENTRY(clEnqueueCopyBufferToImage, pixels_copy_from_buffer);
ENTRY(clEnqueueFillImage, pixels_fill);

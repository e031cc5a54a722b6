/* Mapping and unmapping. */
#pragma once

#include "client/icd/opencl.h"

ENTRY(clEnqueueMapBuffer, mapping_map_buffer);
ENTRY(clEnqueueMapImage, mapping_map_image);
ENTRY(clEnqueueUnmapMemObject, mapping_unmap);

/* What `doctor` can find out without the daemon: the socket, the drivers and the device files. */
#pragma once

#include "client/ctl/doctor/findings.h"
#include "client/ctl/outcome.h"

#define MACHINE_DRIVER_CURE                                                             \
    "install the GPU's OpenCL driver (in Debian nvidia-opencl-icd, mesa-opencl-icd or " \
    "intel-opencl-icd), or pocl-opencl-icd for the CPU"

/* Explains why connecting has just failed with `status`. */
void machine_explain_socket(json_t *findings, const clcd_connect_options *options,
                            clcd_status status);
/* Checks the drivers that a daemon started from here would be offered. */
void machine_check_drivers(json_t *findings);
/* Checks that the caller may open the GPUs' device files. */
void machine_check_nodes(json_t *findings);
/* Says how the caller gets into a file's group. */
void machine_cure_group(json_t *findings, const char *path, const char *group, unsigned mode);

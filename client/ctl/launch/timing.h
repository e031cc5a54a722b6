/* Launches that are timed by the device's clock. */
#pragma once

#include "client/ctl/outcome.h"
#include "client/ctl/output/report.h"

#define TIMING_MOST_RUNS 1000000

/* Runs the kernel `runs` times, each awaited, and adds the figures to `report`. */
clcd_status timing_measure(clcd_kernel *kernel, const clcd_launch_options *launch, uint64_t runs,
                           json_t *report);
void timing_write(FILE *stream, const json_t *report);

/* A kernel's arguments, from the words of the command line to the results' delivery. */
#pragma once

#include "client/ctl/launch/operand.h"

struct arguments {
    const clcd_kernel_info *kernel;
    size_t count;
    clcd_arg *args;
    struct operand *operands; /* without a `parameter` where the argument is no device memory */
    void **storage;
};

/* Checks all words, and moves no data yet. The struct starts zeroed. */
clcd_status arguments_parse(struct arguments *arguments, const clcd_kernel_info *kernel,
                            char *const *words, size_t count);
bool arguments_use_standard_output(const struct arguments *arguments);
/* Puts the memory on the device and the arguments into `launch`. If that has no global size and
 * the kernel takes an image, the image's extent becomes it. */
clcd_status arguments_bind(struct arguments *arguments, clcd_connection *connection,
                           struct file_options reading, clcd_launch_options *launch);
clcd_status arguments_deliver(const struct arguments *arguments);
void arguments_deinit(struct arguments *arguments);

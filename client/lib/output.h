/* What the client's kernels print. */
#pragma once

#include "clcd.h"
#include "proto/record.h"

struct output {
    clcd_output_handler handler;
    void *context;
    msgpack_sbuffer kept;
    size_t taken;
};

void output_receive(struct output *output, struct span text);
size_t output_take(struct output *output, char *text, size_t capacity);
void output_deinit(struct output *output);

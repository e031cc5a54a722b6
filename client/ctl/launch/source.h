/* A user's .cl file, built with the options of the command line. */
#pragma once

#include "client/ctl/output/report.h"
#include "client/ctl/session.h"

#define SCOPED_PROGRAM SCOPED(source_release_program) clcd_program *

#define SOURCE_OPTIONS                                                          \
    {"-D", "MACRO", "define NAME or NAME=VALUE"},                               \
        {"-I", "DIRECTORY", "look for headers here too"},                       \
        {"--options", "TEXT", "any options for the compiler"},                  \
    {                                                                           \
        "--build-log", NULL, "show the compiler's log after a successful build" \
    }

/* Builds the file that the first operand names; "-" is standard input. */
clcd_status source_build(const struct call *call, clcd_connection *connection,
                         clcd_program **program);
/* The build's duration, whether it was cached, and its log. */
json_t *source_describe_build(const clcd_program *program);
/* "global const float* x", and "saxpy(float a, ...)", for the caller to free. */
char *source_declaration(const clcd_parameter_info *parameter);
char *source_signature(const clcd_kernel_info *kernel);

static inline void source_release_program(clcd_program **program)
{
    clcd_program_release(*program);
}

/* Programs: their source or binary, and what the last build made of it. */
#pragma once

#include "client/icd/context.h"

struct build_result {
    cl_build_status status;
    clcd_program *inner; /* also a binary that is loaded and not yet built */
    char *options;
    char *log;
};

struct _cl_program {
    struct object object;
    cl_context context;
    /* A linked program has neither of these. */
    char *source;
    void *binary;
    size_t binary_size;
    /* These are under object_lock(). */
    struct build_result result;
    size_t pins; /* kernels, and calls that are using result.inner */
};

/* NULL without memory. */
cl_program program_new(cl_context context);
/* Starts a build. False while there is another, or a kernel. */
bool program_begin_build(cl_program program);
/* Takes `result` over. */
void program_end_build(cl_program program, struct build_result result);

/* Keeps builds away until program_unpin(). NULL, and no pin, if the program has no binary. */
clcd_program *program_pin(cl_program program);
/* The same for a built executable only. */
clcd_program *program_pin_executable(cl_program program);
void program_unpin(cl_program program);

ENTRY(clCreateProgramWithSource, program_create);
ENTRY(clCreateProgramWithBinary, program_load);
ENTRY(clCreateProgramWithBuiltInKernels, program_create_built_in);
ENTRY(clRetainProgram, program_retain);
ENTRY(clReleaseProgram, program_release);
ENTRY(clGetProgramInfo, program_query);
ENTRY(clGetProgramBuildInfo, program_query_build);

#include "client/icd/unsupported.h"

#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* These two serve calls with any arguments, which is harmless where the caller clears them away. */
static cl_int refuse(void)
{
    return CL_INVALID_OPERATION;
}

static void *give_nothing(void)
{
    return NULL;
}

/* A call that makes an object has its error as the last argument, so it needs its own signature. */
#define CREATOR(type, function, ...)                             \
    static type function(__VA_ARGS__, cl_int *errcode_ret)       \
    {                                                            \
        return outcome(NULL, CL_INVALID_OPERATION, errcode_ret); \
    }

CREATOR(cl_mem, from_gl_object, cl_context context, cl_mem_flags flags, cl_GLuint object)
CREATOR(cl_mem, from_gl_texture, cl_context context, cl_mem_flags flags, cl_GLenum target,
        cl_GLint level, cl_GLuint texture)
CREATOR(cl_event, from_gl_sync, cl_context context, cl_GLsync sync)
CREATOR(cl_mem, from_egl_image, cl_context context, CLeglDisplayKHR display, CLeglImageKHR image,
        cl_mem_flags flags, const cl_egl_image_properties_khr *properties)
CREATOR(cl_event, from_egl_sync, cl_context context, CLeglSyncKHR sync, CLeglDisplayKHR display)
CREATOR(cl_sampler, sampler_with_properties, cl_context context,
        const cl_sampler_properties *properties)
CREATOR(cl_mem, buffer_with_properties, cl_context context, const cl_mem_properties *properties,
        cl_mem_flags flags, size_t size, void *data)
CREATOR(cl_mem, image_with_properties, cl_context context, const cl_mem_properties *properties,
        cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *description,
        void *data)
CREATOR(cl_mem, make_pipe, cl_context context, cl_mem_flags flags, cl_uint packet_size,
        cl_uint packets, const cl_pipe_properties *properties)
CREATOR(cl_kernel, clone_kernel, cl_kernel kernel)
CREATOR(cl_program, program_with_il, cl_context context, const void *il, size_t size)

static void fill_creators(cl_icd_dispatch *table)
{
    table->clCreateFromGLBuffer = from_gl_object;
    table->clCreateFromGLRenderbuffer = from_gl_object;
    table->clCreateFromGLTexture = from_gl_texture;
    table->clCreateFromGLTexture2D = from_gl_texture;
    table->clCreateFromGLTexture3D = from_gl_texture;
    table->clCreateEventFromGLsyncKHR = from_gl_sync;
    table->clCreateFromEGLImageKHR = from_egl_image;
    table->clCreateEventFromEGLSyncKHR = from_egl_sync;
    table->clCreateSamplerWithProperties = sampler_with_properties;
    table->clCreateBufferWithProperties = buffer_with_properties;
    table->clCreateImageWithProperties = image_with_properties;
    table->clCreatePipe = make_pipe;
    table->clCloneKernel = clone_kernel;
    table->clCreateProgramWithIL = program_with_il;
    table->clSVMAlloc = (cl_api_clSVMAlloc)(void (*)(void))give_nothing;
}

/* Every slot that is left returns a status, returns nothing, or is for Windows. */
void unsupported_fill(cl_icd_dispatch *table)
{
    fill_creators(table);
    cl_int (*const refusal)(void) = refuse;
    for (size_t offset = 0; offset < sizeof *table; offset += sizeof refusal) {
        void *slot;
        memcpy(&slot, (char *)table + offset, sizeof slot);
        if (!slot)
            memcpy((char *)table + offset, &refusal, sizeof refusal);
    }
}

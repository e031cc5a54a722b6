#include "client/icd/kernel.h"

#include <stdlib.h>

#include "client/icd/answer.h"
#include "client/icd/memory.h"
#include "client/icd/sampler.h"

struct argument {
    bool is_set;
    size_t local_size;
};

static cl_int find(cl_kernel kernel, clcd_program *executable, const char *name)
{
    clcd_status status = clcd_kernel_create(executable, name, &kernel->inner);
    if (status == CLCD_NOT_FOUND)
        return CL_INVALID_KERNEL_NAME;
    if (status != CLCD_OK)
        return context_result(kernel->program->context, status);
    kernel->info = clcd_kernel_about(kernel->inner);
    kernel->unset_count = kernel->info->parameter_count;
    kernel->objects = calloc(kernel->unset_count + 1, sizeof *kernel->objects);
    kernel->arguments = calloc(kernel->unset_count + 1, sizeof *kernel->arguments);
    return kernel->objects && kernel->arguments ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_kernel kernel_create(cl_program program, const char *name, cl_int *errcode_ret)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return outcome(NULL, CL_INVALID_PROGRAM, errcode_ret);
    if (!name)
        return outcome(NULL, CL_INVALID_VALUE, errcode_ret);
    clcd_program *executable = program_pin_executable(program);
    if (!executable)
        return outcome(NULL, CL_INVALID_PROGRAM_EXECUTABLE, errcode_ret);
    cl_kernel kernel = object_new(OBJECT_KERNEL, sizeof *kernel);
    if (!kernel) {
        program_unpin(program);
        return outcome(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    }
    kernel->program = object_ref(program);
    cl_int error = find(kernel, executable, name);
    if (error)
        kernel_release(kernel);
    return outcome(kernel, error, errcode_ret);
}

static cl_int create_each(cl_program program, const clcd_program *executable, cl_kernel *kernels)
{
    for (size_t i = 0; i < clcd_program_about(executable)->kernel_count; i++) {
        cl_int error;
        kernels[i] = kernel_create(program, clcd_program_kernel_at(executable, i)->name, &error);
        if (error) {
            while (i-- > 0)
                kernel_release(kernels[i]);
            return error;
        }
    }
    return CL_SUCCESS;
}

cl_int kernel_create_all(cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *count)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    const clcd_program *executable = program_pin_executable(program);
    if (!executable)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    size_t total = clcd_program_about(executable)->kernel_count;
    cl_int error = CL_SUCCESS;
    if (kernels)
        error = capacity < total ? CL_INVALID_VALUE : create_each(program, executable, kernels);
    if (count && !error)
        *count = (cl_uint)total;
    program_unpin(program);
    return error;
}

cl_int kernel_retain(cl_kernel kernel)
{
    return object_retain(kernel, OBJECT_KERNEL, CL_INVALID_KERNEL);
}

cl_int kernel_release(cl_kernel kernel)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (!object_unref(kernel))
        return CL_SUCCESS;
    clcd_kernel_release(kernel->inner);
    free(kernel->objects);
    free(kernel->arguments);
    program_unpin(kernel->program);
    program_release(kernel->program);
    object_free(kernel, OBJECT_KERNEL);
    return CL_SUCCESS;
}

/* An argument on its way from the application's bytes to libclcd's. */
struct conversion {
    cl_context context;
    const clcd_parameter_info *parameter;
    size_t size;
    const void *value;
    clcd_arg result;
    cl_mem object;
};

static void *handle_in(const void *value)
{
    void *handle = NULL;
    if (value)
        memcpy(&handle, value, sizeof handle);
    return handle;
}

static cl_int take_object(struct conversion *conversion, bool (*is_right_kind)(cl_mem))
{
    cl_mem memory = handle_in(conversion->value);
    if (!is_right_kind(memory) || memory->context != conversion->context)
        return CL_INVALID_MEM_OBJECT;
    conversion->object = memory;
    conversion->result = clcd_arg_buffer(memory->inner);
    return CL_SUCCESS;
}

static cl_int convert_buffer(struct conversion *conversion)
{
    if (conversion->size != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    conversion->result = clcd_arg_buffer(NULL);
    return handle_in(conversion->value) ? take_object(conversion, memory_is_buffer) : CL_SUCCESS;
}

static cl_int convert_image(struct conversion *conversion)
{
    if (conversion->size != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    cl_int error =
        conversion->value ? take_object(conversion, memory_is_image) : CL_INVALID_ARG_VALUE;
    if (error)
        return error;
    cl_mem_flags forbidding = conversion->parameter->cl_access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                                  ? CL_MEM_READ_ONLY
                                  : CL_MEM_WRITE_ONLY;
    return conversion->object->flags & forbidding ? CL_INVALID_ARG_VALUE : CL_SUCCESS;
}

static cl_int convert_sampler(struct conversion *conversion)
{
    if (conversion->size != sizeof(cl_sampler))
        return CL_INVALID_ARG_SIZE;
    if (!conversion->value)
        return CL_INVALID_ARG_VALUE;
    cl_sampler sampler = handle_in(conversion->value);
    if (!object_is(sampler, OBJECT_SAMPLER) || sampler->context != conversion->context)
        return CL_INVALID_SAMPLER;
    conversion->result = sampler_as_argument(sampler);
    return CL_SUCCESS;
}

/* libclcd checks the sizes of values and of local memory. */
static cl_int convert(struct conversion *conversion)
{
    switch (conversion->parameter->kind) {
    case CLCD_PARAMETER_BUFFER:
        return convert_buffer(conversion);
    case CLCD_PARAMETER_IMAGE:
        return convert_image(conversion);
    case CLCD_PARAMETER_SAMPLER:
        return convert_sampler(conversion);
    case CLCD_PARAMETER_LOCAL:
        conversion->result = clcd_arg_local(conversion->size);
        return conversion->value ? CL_INVALID_ARG_VALUE : CL_SUCCESS;
    case CLCD_PARAMETER_VALUE:
        conversion->result = clcd_arg_bytes(conversion->value, conversion->size);
        return conversion->value ? CL_SUCCESS : CL_INVALID_ARG_VALUE;
    default:
        return CL_INVALID_ARG_VALUE;
    }
}

cl_int kernel_set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->info->parameter_count)
        return CL_INVALID_ARG_INDEX;
    struct conversion conversion = {.context = kernel->program->context,
                                    .parameter = kernel->info->parameters[index],
                                    .size = size,
                                    .value = value};
    cl_int error = convert(&conversion);
    if (!error)
        error = context_result(conversion.context,
                               clcd_kernel_set(kernel->inner, index, &conversion.result, 1));
    if (error)
        return error;
    kernel->objects[index] = conversion.object;
    kernel->unset_count -= !kernel->arguments[index].is_set;
    kernel->arguments[index] =
        (struct argument){true, conversion.result.kind == CLCD_ARG_LOCAL ? size : 0};
    return CL_SUCCESS;
}

cl_int kernel_query(cl_kernel kernel, cl_kernel_info name, size_t capacity, void *value,
                    size_t *size)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    struct question question = {capacity, value, size};
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return answer_text(question, kernel->info->name);
    case CL_KERNEL_NUM_ARGS:
        return ANSWER(question, cl_uint, (cl_uint)kernel->info->parameter_count);
    case CL_KERNEL_REFERENCE_COUNT:
        return ANSWER(question, cl_uint, kernel->object.references);
    case CL_KERNEL_CONTEXT:
        return ANSWER(question, cl_context, kernel->program->context);
    case CL_KERNEL_PROGRAM:
        return ANSWER(question, cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return answer_text(question, kernel->info->attributes);
    default:
        return CL_INVALID_VALUE;
    }
}

/* The daemon always has the information. As on PoCL, a program is refused it only if it gave
 * options for its source and did not ask. The kernel's pin keeps those options as they are. */
static bool hides_parameters(cl_program program)
{
    const char *options = program->result.options;
    return program->source && options && !strstr(options, "-cl-kernel-arg-info");
}

cl_int kernel_query_parameter(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                              size_t capacity, void *value, size_t *size)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->info->parameter_count)
        return CL_INVALID_ARG_INDEX;
    if (hides_parameters(kernel->program))
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    struct question question = {capacity, value, size};
    const clcd_parameter_info *parameter = kernel->info->parameters[index];
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return ANSWER(question, cl_kernel_arg_address_qualifier, parameter->cl_address);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return ANSWER(question, cl_kernel_arg_access_qualifier, parameter->cl_access);
    case CL_KERNEL_ARG_TYPE_NAME:
        return answer_text(question, parameter->type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return ANSWER(question, cl_kernel_arg_type_qualifier, parameter->cl_qualifiers);
    case CL_KERNEL_ARG_NAME:
        return answer_text(question, parameter->name);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_ulong local_memory(cl_kernel kernel)
{
    cl_ulong total = kernel->info->local_memory;
    for (size_t i = 0; i < kernel->info->parameter_count; i++)
        total += kernel->arguments[i].local_size;
    return total;
}

cl_int kernel_query_group(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                          size_t capacity, void *value, size_t *size)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (device && device != kernel->program->context->device)
        return CL_INVALID_DEVICE;
    struct question question = {capacity, value, size};
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return ANSWER(question, size_t, kernel->info->max_group_size);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return answer_sizes(question, kernel->info->required_group);
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return ANSWER(question, cl_ulong, local_memory(kernel));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return ANSWER(question, size_t, kernel->info->preferred_multiple);
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return ANSWER(question, cl_ulong, kernel->info->private_memory);
    default:
        return CL_INVALID_VALUE;
    }
}

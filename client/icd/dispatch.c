/* The way in: the symbols that an ICD loader looks for, and the table behind every handle. */
#include <pthread.h>
#include <string.h>

#include "client/icd/buffer.h"
#include "client/icd/build.h"
#include "client/icd/capability.h"
#include "client/icd/event.h"
#include "client/icd/format.h"
#include "client/icd/image.h"
#include "client/icd/kernel.h"
#include "client/icd/launch.h"
#include "client/icd/mapping.h"
#include "client/icd/marker.h"
#include "client/icd/named.h"
#include "client/icd/pixels.h"
#include "client/icd/platform.h"
#include "client/icd/sampler.h"
#include "client/icd/transfer.h"
#include "client/icd/unsupported.h"

#define EXPORT __attribute__((visibility("default")))

static ENTRY(clGetExtensionFunctionAddress, find_function);
static ENTRY(clGetExtensionFunctionAddressForPlatform, find_platform_function);

static cl_icd_dispatch table = {
    .clGetPlatformIDs = platform_list,
    .clGetPlatformInfo = platform_query,
    .clGetDeviceIDs = platform_devices,
    .clGetDeviceInfo = capability_query,
    .clCreateContext = context_create,
    .clCreateContextFromType = context_create_from_type,
    .clRetainContext = context_retain,
    .clReleaseContext = context_release,
    .clGetContextInfo = context_query,
    .clCreateCommandQueue = queue_create,
    .clCreateCommandQueueWithProperties = queue_create_from_list,
    .clRetainCommandQueue = queue_retain,
    .clReleaseCommandQueue = queue_release,
    .clGetCommandQueueInfo = queue_query,
    .clSetCommandQueueProperty = queue_set_property,
    .clCreateBuffer = buffer_create,
    .clCreateImage2D = image_create_2d,
    .clCreateImage3D = image_create_3d,
    .clRetainMemObject = memory_retain,
    .clReleaseMemObject = memory_release,
    .clGetSupportedImageFormats = format_list,
    .clGetMemObjectInfo = memory_query,
    .clGetImageInfo = image_query,
    .clCreateSampler = sampler_create,
    .clRetainSampler = sampler_retain,
    .clReleaseSampler = sampler_release,
    .clGetSamplerInfo = sampler_query,
    .clCreateProgramWithSource = program_create,
    .clCreateProgramWithBinary = program_load,
    .clRetainProgram = program_retain,
    .clReleaseProgram = program_release,
    .clBuildProgram = build_program,
    .clUnloadCompiler = platform_unload_all_compilers,
    .clGetProgramInfo = program_query,
    .clGetProgramBuildInfo = program_query_build,
    .clCreateKernel = kernel_create,
    .clCreateKernelsInProgram = kernel_create_all,
    .clRetainKernel = kernel_retain,
    .clReleaseKernel = kernel_release,
    .clSetKernelArg = kernel_set_argument,
    .clGetKernelInfo = kernel_query,
    .clGetKernelWorkGroupInfo = kernel_query_group,
    .clWaitForEvents = event_wait,
    .clGetEventInfo = event_query,
    .clRetainEvent = event_retain,
    .clReleaseEvent = event_release,
    .clGetEventProfilingInfo = event_query_profile,
    .clFlush = queue_flush,
    .clFinish = queue_finish,
    .clEnqueueReadBuffer = transfer_read,
    .clEnqueueWriteBuffer = transfer_write,
    .clEnqueueCopyBuffer = transfer_copy,
    .clEnqueueReadImage = pixels_read,
    .clEnqueueWriteImage = pixels_write,
    .clEnqueueCopyImage = pixels_copy,
    .clEnqueueCopyImageToBuffer = pixels_copy_to_buffer,
    .clEnqueueCopyBufferToImage = pixels_copy_from_buffer,
    .clEnqueueMapBuffer = mapping_map_buffer,
    .clEnqueueMapImage = mapping_map_image,
    .clEnqueueUnmapMemObject = mapping_unmap,
    .clEnqueueNDRangeKernel = launch_range,
    .clEnqueueTask = launch_task,
    .clEnqueueMarker = marker_enqueue_plain,
    .clEnqueueWaitForEvents = marker_enqueue_wait,
    .clEnqueueBarrier = marker_enqueue_plain_barrier,
    .clGetExtensionFunctionAddress = find_function,
    .clSetEventCallback = event_set_callback,
    .clCreateSubBuffer = buffer_create_part,
    .clSetMemObjectDestructorCallback = memory_set_destructor,
    .clCreateUserEvent = event_create_user,
    .clSetUserEventStatus = event_set_status,
    .clEnqueueReadBufferRect = transfer_read_box,
    .clEnqueueWriteBufferRect = transfer_write_box,
    .clEnqueueCopyBufferRect = transfer_copy_box,
    .clCreateSubDevices = device_partition,
    .clRetainDevice = device_retain,
    .clReleaseDevice = device_retain,
    .clCreateImage = image_create,
    .clCreateProgramWithBuiltInKernels = program_create_built_in,
    .clCompileProgram = build_compile,
    .clLinkProgram = build_link,
    .clUnloadPlatformCompiler = platform_unload_compiler,
    .clGetKernelArgInfo = kernel_query_parameter,
    .clEnqueueFillBuffer = transfer_fill,
    .clEnqueueFillImage = pixels_fill,
    .clEnqueueMigrateMemObjects = marker_enqueue_migration,
    .clEnqueueMarkerWithWaitList = marker_enqueue,
    .clEnqueueBarrierWithWaitList = marker_enqueue_barrier,
    .clGetExtensionFunctionAddressForPlatform = find_platform_function,
};

static void start(void)
{
    unsupported_fill(&table);
    object_setup(&table);
    platform_discover();
    object_guard_fork();
}

static cl_int list_platforms(cl_uint capacity, cl_platform_id *list, cl_uint *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return platform_list(capacity, list, count);
}

/* It gives this file's own functions, since the loader exports the same names as we do. */
static void *find_function(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"clIcdGetPlatformIDsKHR", list_platforms},
        {"clGetPlatformInfo", platform_query},
        {"clOpenNamedBufferCLCD", named_open},
        {"clNameBufferCLCD", named_publish},
        {"clGetErrorMessageCLCD", named_error_message},
        {"clCreateCommandQueueWithPropertiesKHR", queue_create_from_list},
    };
    for (size_t i = 0; name && i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].function;
    }
    return NULL;
}

static void *find_platform_function(cl_platform_id platform, const char *name)
{
    return object_is(platform, OBJECT_PLATFORM) ? find_function(name) : NULL;
}

EXPORT void *clGetExtensionFunctionAddress(const char *func_name)
{
    return find_function(func_name);
}

EXPORT cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                                     cl_uint *num_platforms)
{
    return list_platforms(num_entries, platforms, num_platforms);
}

EXPORT cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                                size_t param_value_size, void *param_value,
                                size_t *param_value_size_ret)
{
    return platform_query(platform, param_name, param_value_size, param_value,
                          param_value_size_ret);
}

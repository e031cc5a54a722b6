#include "client/icd/format.h"

#include <stdlib.h>

#include "client/icd/memory.h"

/* More than OpenCL's orders times its channel types. */
enum {
    MAX_FORMATS = 512
};

static size_t channel_size(cl_channel_type type)
{
    switch (type) {
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
        return 1;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
        return 2;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
        return 4;
    default:
        return 0;
    }
}

static size_t packed_size(cl_channel_type type)
{
    if (type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555)
        return 2;
    return type == CL_UNORM_INT_101010 ? 4 : 0;
}

size_t format_pixel_size(const cl_image_format *format)
{
    if (!format)
        return 0;
    cl_channel_type type = format->image_channel_data_type;
    size_t channel = channel_size(type);
    bool is_integer = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
    switch (format->image_channel_order) {
    case CL_R:
    case CL_Rx:
    case CL_A:
        return channel;
    case CL_INTENSITY:
    case CL_LUMINANCE:
        return is_integer ? 0 : channel;
    case CL_RG:
    case CL_RGx:
    case CL_RA:
        return 2 * channel;
    case CL_RGB:
    case CL_RGBx:
        return packed_size(type);
    case CL_RGBA:
        return 4 * channel;
    case CL_BGRA:
    case CL_ARGB:
        return channel == 1 ? 4 : 0;
    default:
        return 0;
    }
}

bool format_is_image_kind(cl_mem_object_type kind)
{
    return kind >= CL_MEM_OBJECT_IMAGE2D && kind <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

/* Every image is readable and writable in the daemon, since commands may fill even one that kernels
 * only read. Formats of later versions of OpenCL are left out. */
static cl_int fetch(cl_context context, cl_mem_object_type kind, struct format_list *list)
{
    clcd_image_format native[MAX_FORMATS];
    size_t count = 0;
    clcd_status status = CLCD_OK;
    if (context->device->info->images)
        status = clcd_image_formats(context->connection, kind, CLCD_ACCESS_READ_WRITE, native,
                                    MAX_FORMATS, &count);
    list->count = 0;
    for (size_t i = 0; status == CLCD_OK && i < count && i < MAX_FORMATS; i++) {
        cl_image_format format = {native[i].order, native[i].channel_type};
        if (format_pixel_size(&format) > 0)
            list->formats[list->count++] = format;
    }
    return context_result(context, status);
}

static cl_int look_up(cl_context context, cl_mem_object_type kind, struct format_list **list)
{
    _Atomic(struct format_list *) *slot = &context->formats[kind - CL_MEM_OBJECT_IMAGE2D];
    if (!*slot) {
        struct format_list *fresh = malloc(sizeof *fresh + MAX_FORMATS * sizeof *fresh->formats);
        cl_int error = fresh ? fetch(context, kind, fresh) : CL_OUT_OF_HOST_MEMORY;
        if (error || !atomic_compare_exchange_strong(slot, &(struct format_list *){NULL}, fresh))
            free(fresh);
        if (error)
            return error;
    }
    *list = *slot;
    return CL_SUCCESS;
}

cl_int format_check_support(cl_context context, cl_mem_object_type kind, cl_image_format format)
{
    struct format_list *list;
    cl_int error = look_up(context, kind, &list);
    for (size_t i = 0; !error && i < list->count; i++) {
        if (format_equal(list->formats[i], format))
            return CL_SUCCESS;
    }
    return error ? error : CL_IMAGE_FORMAT_NOT_SUPPORTED;
}

cl_int format_list(cl_context context, cl_mem_flags flags, cl_mem_object_type kind,
                   cl_uint capacity, cl_image_format *formats, cl_uint *count)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (memory_check_flags(flags) || !format_is_image_kind(kind) || (formats && capacity == 0))
        return CL_INVALID_VALUE;
    struct format_list *list;
    cl_int error = look_up(context, kind, &list);
    if (error)
        return error;
    for (size_t i = 0; formats && i < capacity && i < list->count; i++)
        formats[i] = list->formats[i];
    if (count)
        *count = (cl_uint)list->count;
    return CL_SUCCESS;
}

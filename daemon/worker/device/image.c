#include "daemon/worker/device/image.h"

#include "daemon/worker/device/device.h"
#include "daemon/worker/pool.h"

static size_t channel_count(uint64_t order)
{
    switch (order) {
    case CL_R:
    case CL_Rx:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH:
        return 1;
    case CL_RG:
    case CL_RGx:
    case CL_RA:
        return 2;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
        return 4;
    default:
        return 0;
    }
}

/* 0 for a format that OpenCL 1.2 does not have. */
static size_t pixel_bytes(uint64_t order, uint64_t channel_type)
{
    size_t packed = order == CL_RGB || order == CL_RGBx;
    switch (channel_type) {
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555:
        return 2 * packed;
    case CL_UNORM_INT_101010:
        return 4 * packed;
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
        return channel_count(order);
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
        return 2 * channel_count(order);
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
        return 4 * channel_count(order);
    default:
        return 0;
    }
}

bool image_format_is_known(cl_image_format format)
{
    return pixel_bytes(format.image_channel_order, format.image_channel_data_type) > 0;
}

static size_t dimensions(uint64_t kind)
{
    switch (kind) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        return 1;
    case CL_MEM_OBJECT_IMAGE2D:
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        return 2;
    case CL_MEM_OBJECT_IMAGE3D:
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
        return 3;
    default:
        return 0;
    }
}

bool image_init(struct image *image, const struct wire_image *wire, struct failure *failure)
{
    *image = (struct image){
        .kind = (cl_mem_object_type)wire->kind,
        .format = {(cl_channel_order)wire->order, (cl_channel_type)wire->channel_type},
        .extent = {1, 1, 1},
        .pixel_bytes = pixel_bytes(wire->order, wire->channel_type),
    };
    if (!pool.device->images)
        return fail_cl(failure, ERROR_UNSUPPORTED, CL_INVALID_OPERATION,
                       "the device has no images");
    if (image->pixel_bytes == 0)
        return fail_cl(failure, ERROR_BAD_REQUEST, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                       "that order and channel type make no image format");
    if (dimensions(wire->kind) == 0 || wire->extent.count > 3)
        return fail_cl(failure, ERROR_BAD_REQUEST, CL_INVALID_IMAGE_DESCRIPTOR,
                       "that is no kind of image, or it has more than 3 dimensions");
    image->bytes = image->pixel_bytes;
    for (size_t i = 0; i < wire->extent.count; i++) {
        image->extent[i] = wire->extent.items[i];
        if (image->extent[i] == 0 || (i >= dimensions(wire->kind) && image->extent[i] != 1) ||
            __builtin_mul_overflow(image->bytes, image->extent[i], &image->bytes))
            return fail_cl(failure, ERROR_OUT_OF_RANGE, CL_INVALID_IMAGE_SIZE,
                           "this kind of image cannot have %zu pixels in dimension %zu",
                           image->extent[i], i);
    }
    return true;
}

bool image_equal(const struct image *a, const struct image *b)
{
    return a->kind == b->kind && a->format.image_channel_order == b->format.image_channel_order &&
           a->format.image_channel_data_type == b->format.image_channel_data_type &&
           memcmp(a->extent, b->extent, sizeof a->extent) == 0;
}

cl_mem image_create(const struct image *image, cl_mem buffer, cl_int *status)
{
    cl_image_desc description = {.image_type = image->kind, .image_width = image->extent[0]};
    description.buffer = buffer;
    if (image->kind == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        description.image_array_size = image->extent[1];
    else if (dimensions(image->kind) > 1)
        description.image_height = image->extent[1];
    if (image->kind == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        description.image_array_size = image->extent[2];
    else if (image->kind == CL_MEM_OBJECT_IMAGE3D)
        description.image_depth = image->extent[2];
    return clCreateImage(device.context, CL_MEM_READ_WRITE, &image->format, &description, NULL,
                         status);
}

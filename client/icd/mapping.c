/* A map reads a region into host memory, and the unmap writes it back. That memory is the
 * application's under CL_MEM_USE_HOST_PTR, and otherwise a shadow that the object keeps from its
 * first map on. Under CL_MEM_ALLOC_HOST_PTR the shadow is shared with the daemon and pinned, so
 * transfers through it, to any buffer, need no staging copy. */
#include "client/icd/mapping.h"

#include <stdlib.h>

#include "client/icd/box.h"
#include "client/icd/command.h"
#include "client/icd/image.h"

enum {
    /* Below this, a copy costs less than sharing and pinning would. */
    SMALLEST_PINNED = 256 * 1024,
    PAGE = 4096,
    LARGEST_TYPE = 128
};

static struct shadow make_shadow(cl_mem memory)
{
    struct shadow shadow = {0};
    if ((memory->flags & CL_MEM_ALLOC_HOST_PTR) && memory->size >= SMALLEST_PINNED &&
        clcd_host_create(memory->context->connection, memory->size, &shadow.pinned) == CLCD_OK) {
        shadow.data = clcd_host_data(shadow.pinned);
        return shadow;
    }
    void *data;
    if (posix_memalign(&data, memory->size >= PAGE ? PAGE : LARGEST_TYPE, memory->size) == 0)
        shadow.data = data;
    return shadow;
}

/* Where the object's first byte is mapped; NULL without memory. */
static char *find_base(cl_mem memory)
{
    if (memory->host_pointer)
        return memory->host_pointer;
    object_lock();
    char *base = memory->shadow.data;
    object_unlock();
    if (base)
        return base;
    struct shadow spare = make_shadow(memory);
    object_lock();
    if (!memory->shadow.data) {
        memory->shadow = spare;
        spare = (struct shadow){0};
    }
    base = memory->shadow.data;
    object_unlock();
    memory_free_shadow(spare);
    return base;
}

static size_t offset_of(cl_mem memory, const size_t origin[3])
{
    if (memory->type == CL_MEM_OBJECT_BUFFER)
        return origin[0];
    const struct image_layout *layout = &memory->image;
    return origin[0] * layout->pixel_size + origin[1] * layout->pitch[0] +
           origin[2] * layout->pitch[1];
}

static clcd_status fetch(struct command *command, const struct mapping *mapping)
{
    cl_mem memory = command->uses[0];
    if (memory->type == CL_MEM_OBJECT_BUFFER)
        return clcd_read_async(memory->inner, mapping->origin[0], mapping->pointer,
                               mapping->region[0], COMMAND_TAIL(command));
    clcd_region box = box_describe(mapping->region, (struct box_end){mapping->origin, NULL},
                                   (struct box_end){NULL, memory->image.pitch});
    return clcd_read_region_async(memory->inner, mapping->pointer, &box, COMMAND_TAIL(command));
}

static clcd_status store(struct command *command, const struct mapping *mapping)
{
    cl_mem memory = command->uses[0];
    if (memory->type == CL_MEM_OBJECT_BUFFER)
        return clcd_write_async(memory->inner, mapping->origin[0], mapping->pointer,
                                mapping->region[0], COMMAND_TAIL(command));
    clcd_region box = box_describe(mapping->region, (struct box_end){NULL, memory->image.pitch},
                                   (struct box_end){mapping->origin, NULL});
    return clcd_write_region_async(memory->inner, mapping->pointer, &box, COMMAND_TAIL(command));
}

/* Enqueues a command that moves the region with `move`, or with NULL only takes its turn. */
static cl_int enqueue(struct command *command, const struct mapping *mapping,
                      clcd_status (*move)(struct command *, const struct mapping *))
{
    if (!move)
        return command_mark(command);
    command->flags |= COMMAND_TRANSFERS | COMMAND_MAPS;
    cl_int error = command_begin(command);
    return error ? error : command_end(command, move(command, mapping));
}

static cl_int check_flags(cl_mem memory, cl_map_flags flags)
{
    const cl_map_flags fetching = CL_MAP_READ | CL_MAP_WRITE;
    if ((flags & ~fetching) && flags != CL_MAP_WRITE_INVALIDATE_REGION)
        return CL_INVALID_VALUE;
    return memory_check_host_access(memory, flags & CL_MAP_READ,
                                    flags & ~(cl_map_flags)CL_MAP_READ);
}

static void *map(struct command *command, cl_map_flags flags, const size_t origin[3],
                 const size_t region[3], cl_int *errcode_ret)
{
    cl_mem memory = command->uses[0];
    cl_int error = check_flags(memory, flags);
    if (error)
        return outcome(NULL, error, errcode_ret);
    char *base = find_base(memory);
    if (!base)
        return outcome(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    struct mapping mapping = {
        .pointer = base + offset_of(memory, origin),
        /* Without flags, drivers allow both reading and writing. */
        .writes = flags != CL_MAP_READ && !memory->frozen,
        .origin = {origin[0], origin[1], origin[2]},
        .region = {region[0], region[1], region[2]},
    };
    if (!atlas_add(&memory->mappings, &mapping))
        return outcome(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    error = enqueue(command, &mapping, flags == CL_MAP_WRITE_INVALIDATE_REGION ? NULL : fetch);
    if (error)
        atlas_take(&memory->mappings, mapping.pointer, &(struct mapping){0});
    return outcome(mapping.pointer, error, errcode_ret);
}

void *mapping_map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                         const cl_event *list, cl_event *event, cl_int *errcode_ret)
{
    struct command command = {queue, CL_COMMAND_MAP_BUFFER,         {count, list},
                              event, blocking ? COMMAND_BLOCKS : 0, .uses = {buffer}};
    cl_int error = command_check_range(queue, buffer, offset, size);
    if (error)
        return outcome(NULL, error, errcode_ret);
    return map(&command, flags, (size_t[3]){offset}, (size_t[3]){size, 1, 1}, errcode_ret);
}

void *mapping_map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch,
                        size_t *slice_pitch, cl_uint count, const cl_event *list, cl_event *event,
                        cl_int *errcode_ret)
{
    struct command command = {queue, CL_COMMAND_MAP_IMAGE,          {count, list},
                              event, blocking ? COMMAND_BLOCKS : 0, .uses = {image}};
    cl_int error = image_check_region(queue, image, origin, region);
    if (!error && (!row_pitch || (!slice_pitch && image_slice_pitch(image) != 0)))
        error = CL_INVALID_VALUE;
    if (error)
        return outcome(NULL, error, errcode_ret);
    *row_pitch = image->image.row_pitch;
    if (slice_pitch)
        *slice_pitch = image_slice_pitch(image);
    return map(&command, flags, origin, region, errcode_ret);
}

cl_int mapping_unmap(cl_command_queue queue, cl_mem memory, void *pointer, cl_uint count,
                     const cl_event *list, cl_event *event)
{
    struct command command = {
        queue, CL_COMMAND_UNMAP_MEM_OBJECT, {count, list}, event, .uses = {memory}};
    cl_int error = command_check_memory(queue, memory, memory_is_valid);
    if (error)
        return error;
    struct mapping mapping;
    if (!atlas_take(&memory->mappings, pointer, &mapping))
        return CL_INVALID_VALUE;
    /* Commands before this one may still use the mapped memory, even if it moves nothing. */
    command.flags = COMMAND_MAPS;
    error = enqueue(&command, &mapping, mapping.writes ? store : NULL);
    if (error)
        atlas_add(&memory->mappings, &mapping);
    return error;
}

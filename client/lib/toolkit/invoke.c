/* The launch in one call. Its transfers block, so the caller's memory is never in use after a
 * return, however early that is. */
#include <stdlib.h>

#include "client/lib/sized.h"
#include "client/lib/toolkit/steps.h"

struct invocation {
    clcd_kernel *kernel;
    clcd_invoke_options options;
    const clcd_operand *operands;
    size_t count;
    clcd_arg *args;
    clcd_buffer **buffers; /* those that were made or opened for this call */
    clcd_event *first;
    clcd_event *last;
};

typedef clcd_status operand_step(struct invocation *invocation, size_t index);

static void invocation_deinit(struct invocation *invocation)
{
    for (size_t i = 0; invocation->buffers && i < invocation->count; i++)
        clcd_buffer_release(invocation->buffers[i]);
    free(invocation->buffers);
    free(invocation->args);
    clcd_event_release(invocation->first);
    clcd_event_release(invocation->last);
}

static bool is_host_memory(const clcd_operand *operand)
{
    return operand->kind == CLCD_OPERAND_ARRAY || operand->kind == CLCD_OPERAND_TEXTURE;
}

static clcd_status make_buffer(clcd_connection *connection, const clcd_operand *operand,
                               clcd_buffer **buffer)
{
    if (operand->kind == CLCD_OPERAND_NAMED)
        return clcd_buffer_open(connection, operand->pointer, CLCD_ACCESS_READ_WRITE, 0, buffer);
    if (!is_host_memory(operand))
        return clcd_error_set(CLCD_BAD_REQUEST, "%u is no kind of operand",
                              (unsigned)operand->kind);
    if (operand->direction < CLCD_IN || operand->direction > CLCD_INOUT)
        return clcd_error_set(CLCD_BAD_REQUEST, "its direction must be in, out or inout");
    if (!operand->pointer && operand->extent[0] > 0)
        return clcd_error_set(CLCD_BAD_REQUEST, "its host memory must not be NULL");
    if (operand->kind == CLCD_OPERAND_ARRAY)
        return clcd_buffer_create(connection, NULL, operand->type, operand->extent[0], buffer);
    if (operand->extent[0] == 0 || operand->extent[1] == 0)
        return clcd_error_set(CLCD_OUT_OF_RANGE, "a texture needs at least one pixel");
    return clcd_image_create(connection,
                             CLCD_WITH(clcd_image_options, .kind = CLCD_IMAGE_2D,
                                       .format = operand->format,
                                       .extent = {operand->extent[0], operand->extent[1], 1}),
                             buffer);
}

static clcd_status prepare(struct invocation *invocation, size_t index)
{
    const clcd_operand *operand = &invocation->operands[index];
    if (operand->kind == CLCD_OPERAND_ARG) {
        invocation->args[index] = operand->arg;
        return CLCD_OK;
    }
    clcd_status status = make_buffer(clcd_kernel_connection(invocation->kernel), operand,
                                     &invocation->buffers[index]);
    invocation->args[index] = clcd_arg_buffer(invocation->buffers[index]);
    if (!status)
        return CLCD_OK;
    const clcd_kernel_info *kernel = clcd_kernel_about(invocation->kernel);
    return clcd_error_set(status, "argument %zu of %s (%s): %s", index + 1, kernel->name,
                          index < kernel->parameter_count ? kernel->parameters[index]->name
                                                          : "one too many",
                          clcd_error_message());
}

static clcd_status transfer(struct invocation *invocation, size_t index, clcd_direction direction)
{
    const clcd_operand *operand = &invocation->operands[index];
    if (!is_host_memory(operand) || !(operand->direction & direction))
        return CLCD_OK;
    const clcd_command *command =
        CLCD_WITH(clcd_command, .queue = invocation->options.queue, .flags = CLCD_COMMAND_BLOCK);
    clcd_buffer *buffer = invocation->buffers[index];
    void *memory = (void *)operand->pointer;
    if (operand->kind == CLCD_OPERAND_TEXTURE)
        return direction == CLCD_IN ? clcd_write_region_async(buffer, memory, NULL, command, NULL)
                                    : clcd_read_region_async(buffer, memory, NULL, command, NULL);
    size_t size = clcd_buffer_size(buffer);
    return direction == CLCD_IN ? clcd_write_async(buffer, 0, memory, size, command, NULL)
                                : clcd_read_async(buffer, 0, memory, size, command, NULL);
}

static clcd_status upload(struct invocation *invocation, size_t index)
{
    return transfer(invocation, index, CLCD_IN);
}

static clcd_status download(struct invocation *invocation, size_t index)
{
    return transfer(invocation, index, CLCD_OUT);
}

static clcd_status for_each_operand(struct invocation *invocation, operand_step *step)
{
    for (size_t i = 0; i < invocation->count; i++)
        TRY(step(invocation, i));
    return CLCD_OK;
}

/* Only the first and the last run are profiled, since that slows the launches between them. */
static clcd_status run(struct invocation *invocation, bool timed)
{
    const clcd_invoke_options *options = &invocation->options;
    clcd_launch_options launch = {.struct_size = sizeof launch,
                                  .dimensions = options->dimensions,
                                  .args = invocation->args,
                                  .arg_count = invocation->count,
                                  .timeout_ms = options->timeout_ms};
    for (size_t i = 0; i < 3; i++) {
        launch.global[i] = options->global[i];
        launch.local[i] = options->local[i];
        launch.offset[i] = options->offset[i];
    }
    uint64_t runs = options->repeat ? options->repeat : 1;
    for (uint64_t done = 0; done < runs; done++) {
        bool last = done + 1 == runs;
        bool profiled = timed && (last || done == 0);
        const clcd_command *command = CLCD_WITH(clcd_command, .queue = options->queue,
                                                .flags = (last ? CLCD_COMMAND_BLOCK : 0) |
                                                         (profiled ? CLCD_COMMAND_PROFILE : 0));
        clcd_event **event = last ? &invocation->last : &invocation->first;
        TRY(clcd_launch_async(invocation->kernel, &launch, command, profiled ? event : NULL));
    }
    return CLCD_OK;
}

static clcd_status measure(const struct invocation *invocation, clcd_timing *timing)
{
    clcd_profile last = {.struct_size = sizeof last};
    TRY(clcd_event_profile(invocation->last, CLCD_FOREVER, &last));
    clcd_profile first = last;
    if (invocation->first)
        TRY(clcd_event_profile(invocation->first, CLCD_FOREVER, &first));
    uint64_t nanoseconds = last.end > first.start ? last.end - first.start : 0;
    const clcd_timing measured = {sizeof measured, first.start, last.end, (double)nanoseconds / 1e9,
                                  first.shared || last.shared};
    return status_of(sized_write(timing, &measured, sizeof measured));
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the analyzer does not see the cleanup attribute
clcd_status clcd_invoke(clcd_kernel *kernel, const clcd_invoke_options *options,
                        const clcd_operand *operands, size_t operand_count, clcd_timing *timing)
{
    MUST(require(kernel));
    MUST(operand_count == 0 || require(operands));
    __attribute__((cleanup(invocation_deinit))) struct invocation invocation = {
        .kernel = kernel, .operands = operands, .count = operand_count};
    MUST(sized_read(&invocation.options, sizeof invocation.options, options));
    /* A bad struct_size is refused before anything has run. */
    MUST(sized_write(timing, &(clcd_timing){0}, sizeof *timing));
    invocation.args = calloc(operand_count + 1, sizeof *invocation.args);
    invocation.buffers = calloc(operand_count + 1, sizeof *invocation.buffers);
    if (!invocation.args || !invocation.buffers)
        return status_of(refuse_memory());

    TRY(for_each_operand(&invocation, prepare));
    TRY(for_each_operand(&invocation, upload));
    TRY(run(&invocation, timing != NULL));
    TRY(for_each_operand(&invocation, download));
    return timing ? measure(&invocation, timing) : CLCD_OK;
}
// NOLINTEND(clang-analyzer-unix.Malloc)

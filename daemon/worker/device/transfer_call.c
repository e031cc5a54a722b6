/* A CPU driver's own transfer is a memcpy(). That runs at half its rate when the client's core,
 * with another last-level cache, has just read the target, and also between certain alignments. So
 * large transfers are native kernels there, which copy past the cache. */
#include "daemon/worker/device/transfer_call.h"

#include "daemon/worker/device/device.h"
#include "proto/stream_copy.h"

struct arguments {
    /* The driver puts the buffer's address in place of its handle. */
    void *buffer;
    struct transfer_call call;
};

static void CL_CALLBACK copy(void *given)
{
    const struct arguments *arguments = given;
    const struct transfer_call *call = &arguments->call;
    char *inside = (char *)arguments->buffer + call->offset;
    if (call->is_write)
        stream_copy(inside, call->host, call->size);
    else
        stream_copy(call->host, inside, call->size);
}

cl_int transfer_call_enqueue(cl_command_queue queue, struct transfer_call call, cl_event *event)
{
    if (device.runs_native_kernels && call.size >= STREAM_COPY_FROM_BYTES) {
        struct arguments arguments = {call.memory, call};
        const void *place = &arguments.buffer;
        return clEnqueueNativeKernel(queue, copy, &arguments, sizeof arguments, 1, &call.memory,
                                     &place, 0, NULL, event);
    }
    return call.is_write ? clEnqueueWriteBuffer(queue, call.memory, CL_FALSE, call.offset,
                                                call.size, call.host, 0, NULL, event)
                         : clEnqueueReadBuffer(queue, call.memory, CL_FALSE, call.offset, call.size,
                                               call.host, 0, NULL, event);
}

#include "daemon/worker/buffer/handle.h"

#include <inttypes.h>
#include <stdlib.h>

#include "daemon/worker/pool.h"

static void leave(struct buffer *buffer)
{
    if (--buffer->handles == 0)
        buffer->closed_at = clock_now();
    buffer_review(buffer);
}

static void release(struct object *object)
{
    struct handle *handle = CONTAINER_OF(object, struct handle, object);
    if (--handle->holders == 0) {
        if (handle->parent)
            release(&handle->parent->object);
        else
            leave(handle->buffer);
    }
    handle_unref(handle);
}

static struct handle *allocate(void)
{
    struct handle *handle = malloc(sizeof *handle);
    if (handle)
        *handle = (struct handle){{OBJECT_HANDLE, release}, .holders = 1, .references = 1};
    return handle;
}

struct handle *handle_new(struct buffer *buffer)
{
    struct handle *handle = allocate();
    if (!handle)
        return NULL;
    handle->buffer = buffer_ref(buffer);
    buffer->handles++;
    return handle;
}

struct handle *handle_new_view(struct handle *parent, uint64_t offset, uint64_t size)
{
    struct handle *handle = allocate();
    if (!handle)
        return NULL;
    handle->offset = parent->offset + offset;
    handle->size = size;
    handle->is_read_only = parent->is_read_only;
    /* One reference goes with the hold, and one stays for the view's commands. */
    handle->parent = handle_ref(handle_ref(parent->parent ? parent->parent : parent));
    handle->parent->holders++;
    return handle;
}

struct handle *handle_ref(struct handle *handle)
{
    handle->references++;
    return handle;
}

void handle_unref(struct handle *handle)
{
    if (!handle || --handle->references > 0)
        return;
    /* The lock outlasts the holder's commands, so the next holder does not race with them. */
    handle_break_off_write(handle);
    claim_drop(&handle->claim, handle->client_is_gone && *handle->client_is_gone);
    if (handle->meter)
        status_subtract(handle->meter, handle->metered);
    handle_unref(handle->parent);
    buffer_unref(handle->buffer);
    free(handle);
}

void handle_redirect(struct handle *handle, struct buffer *buffer)
{
    struct buffer *old = handle->buffer;
    handle->buffer = buffer_ref(buffer);
    if (handle->holders > 0) {
        buffer->handles++;
        leave(old);
    }
    buffer_unref(old);
}

void handle_update_meter(struct handle *handle)
{
    if (!handle->meter)
        return;
    const struct buffer *buffer = handle->buffer;
    uint64_t bytes = buffer->name || !buffer->storage ? 0 : buffer->layout.size;
    status_add(handle->meter, bytes - handle->metered);
    handle->metered = bytes;
}

bool handle_check_range(const struct handle *handle, uint64_t offset, struct maybe wanted,
                        uint64_t *size, struct failure *failure)
{
    const struct buffer *buffer = handle_buffer(handle);
    uint64_t whole = handle_size(handle);
    *size = wanted.set ? wanted.value : offset < whole ? whole - offset : 0;
    if (handle->offset + whole > buffer->layout.size)
        return fail_cl(failure, ERROR_OUT_OF_RANGE, CL_INVALID_VALUE,
                       "\"%s\" has shrunk to %" PRIu64 " bytes, and the view ends at %" PRIu64,
                       buffer_label(buffer), buffer->layout.size, handle->offset + whole);
    if (offset > whole || *size > whole - offset)
        return fail_cl(failure, ERROR_OUT_OF_RANGE, CL_INVALID_VALUE,
                       "%" PRIu64 " bytes from offset %" PRIu64 " do not lie within the %" PRIu64
                       " bytes of \"%s\"",
                       *size, offset, whole, buffer_label(buffer));
    return true;
}

bool handle_check_writable(const struct handle *handle, struct failure *failure)
{
    return !handle->is_read_only ||
           fail_cl(failure, ERROR_READ_ONLY, CL_INVALID_OPERATION,
                   "\"%s\" was opened for reading only", buffer_label(handle_buffer(handle)));
}

static void end_partial_write(struct handle *handle)
{
    if (!handle->partly_written)
        return;
    handle->partly_written->partial_writes--;
    buffer_unref(handle->partly_written);
    handle->partly_written = NULL;
}

void handle_note_write(struct handle *handle, uint64_t offset, uint64_t size, bool more)
{
    struct buffer *buffer = handle_buffer(handle);
    offset += handle->offset;
    if (offset == 0 || (handle->partly_written && offset == handle->covered))
        handle->covered = offset + size;
    else
        handle->covered = 0;
    if (more && !handle->partly_written) {
        handle->partly_written = buffer_ref(buffer);
        buffer->partial_writes++;
    } else if (!more) {
        bool was_partial = handle->partly_written;
        end_partial_write(handle);
        buffer->is_incomplete &= handle->covered != buffer->layout.size;
        /* Any other last part is announced by its command's end. */
        if (was_partial && size == 0) {
            buffer->header_is_outdated = true;
            buffer_review(buffer);
            waiters_wake(&buffer->watchers, NULL);
        }
    }
}

void handle_break_off_write(struct handle *handle)
{
    if (!handle->partly_written)
        return;
    struct buffer *buffer = buffer_ref(handle->partly_written);
    buffer->is_incomplete = true;
    end_partial_write(handle);
    waiters_wake(&buffer->watchers, NULL);
    buffer_unref(buffer);
}

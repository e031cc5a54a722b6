/* Only one command at a time gathers buffers from the disk, and pins those it needs meanwhile. Two
 * that each held a half could otherwise both fail, though each would fit. */
#include "daemon/worker/buffer/access.h"

#include "daemon/worker/buffer/loading.h"
#include "daemon/worker/buffer/marking.h"

static struct accesses *gatherer;
static struct list next_gatherers = LIST_INITIAL(next_gatherers);

void accesses_withdraw(struct accesses *accesses)
{
    if (gatherer != accesses)
        return;
    for (size_t i = 0; i < accesses->count; i++) {
        accesses->items[i].buffer->pins--;
        buffer_unref(accesses->items[i].buffer);
        accesses->items[i].buffer = NULL;
    }
    gatherer = NULL;
    waiters_wake(&next_gatherers, NULL);
}

static enum readiness wait_on(struct list *list, struct waiter *waiter)
{
    list_append(list, &waiter->link);
    return WAITING;
}

static enum readiness gather(struct accesses *accesses, struct buffer *absent,
                             struct waiter *waiter)
{
    if (gatherer && gatherer != accesses)
        return wait_on(&next_gatherers, waiter);
    for (size_t i = 0; !gatherer && i < accesses->count; i++) {
        accesses->items[i].buffer = buffer_ref(handle_buffer(accesses->items[i].handle));
        accesses->items[i].buffer->pins++;
    }
    gatherer = accesses;
    wait_on(&absent->waiters, waiter);
    loading_start(absent);
    return WAITING;
}

static enum readiness prepare(const struct access *access, struct waiter *waiter,
                              struct failure *failure)
{
    struct buffer *buffer = handle_buffer(access->handle);
    if (buffer->is_being_created || buffer->is_evicting)
        return wait_on(&buffer->waiters, waiter);
    if (!buffer_check_usable(buffer, failure))
        return REFUSED;
    if (!access->writes)
        return READY;
    if (!buffer_check_writable(buffer, failure))
        return REFUSED;
    if (!list_is_empty(&buffer->turns))
        return wait_on(&buffer->waiters, waiter);
    return READY;
}

enum readiness accesses_prepare(struct accesses *accesses, struct waiter *waiter,
                                struct failure *failure)
{
    enum readiness readiness = READY;
    struct buffer *absent = NULL;
    struct buffer *unmarked = NULL;
    for (size_t i = 0; i < accesses->count && readiness == READY; i++) {
        struct buffer *buffer = handle_buffer(accesses->items[i].handle);
        readiness = prepare(&accesses->items[i], waiter, failure);
        if (!buffer->storage && !accesses->may_be_absent)
            absent = buffer;
        if (accesses->items[i].writes && marking_is_needed(buffer))
            unmarked = buffer;
    }
    if (readiness == READY && absent)
        return gather(accesses, absent, waiter);
    /* Last, so that a command which cannot run makes nothing stale. */
    if (readiness == READY && unmarked) {
        marking_start(unmarked, waiter);
        return WAITING;
    }
    accesses_withdraw(accesses);
    return readiness;
}

void accesses_bind(struct accesses *accesses)
{
    if (accesses->is_bound || accesses->may_be_absent)
        return;
    accesses->is_bound = true;
    for (size_t i = 0; i < accesses->count; i++) {
        struct access *access = &accesses->items[i];
        access->buffer = buffer_ref(handle_buffer(access->handle));
        access->storage = storage_ref(access->buffer->storage);
        buffer_begin_use(access->buffer, access->writes);
    }
}

cl_mem access_memory(const struct access *access, cl_int *status)
{
    const struct handle *handle = access->handle;
    *status = CL_SUCCESS;
    if (!handle->parent)
        return access->storage->memory;
    return storage_part(access->storage, handle->offset, handle->size, &handle->image, status);
}

void accesses_unbind(struct accesses *accesses, bool ran)
{
    if (!accesses->is_bound) {
        accesses_withdraw(accesses);
        return;
    }
    accesses->is_bound = false;
    for (size_t i = 0; i < accesses->count; i++) {
        struct access *access = &accesses->items[i];
        /* What went into storage that has been replaced meanwhile is no change. */
        if (ran && access->writes && access->storage == access->buffer->storage)
            buffer_advance(access->buffer);
        storage_unref(access->storage);
        buffer_end_use(access->buffer, access->writes);
        buffer_unref(access->buffer);
        access->buffer = NULL;
        access->storage = NULL;
    }
}

/* A host array and a device buffer of the same length. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/lib/connection.h"
#include "client/lib/toolkit/slice.h"
#include "client/lib/toolkit/steps.h"

struct clcd_mirror {
    struct object object;
    clcd_type type;
    uint64_t count;
    clcd_host *host; /* both are NULL unless it is initialized */
    clcd_buffer *buffer;
};

static size_t mirror_size(const clcd_mirror *mirror)
{
    return mirror->count * clcd_type_size(mirror->type);
}

static clcd_status check_initialized(const clcd_mirror *mirror)
{
    MUST(require(mirror));
    if (mirror->host)
        return CLCD_OK;
    return clcd_error_set(CLCD_WRONG_STATE,
                          "the mirror is not initialized; call clcd_mirror_init() first");
}

static bool overlaps_host(const clcd_mirror *mirror, const void *array, const clcd_slice *slice)
{
    uintptr_t own = (uintptr_t)clcd_mirror_data(mirror);
    uintptr_t other = (uintptr_t)array;
    return own < other + slice->points * slice->dim * clcd_type_size(mirror->type) &&
           other < own + mirror_size(mirror);
}

/* Gives both sides `count` elements, or changes nothing. A new host side is zero, and the old one
 * goes to the caller, who may still need what it holds. */
static clcd_status reallocate(clcd_mirror *mirror, uint64_t count, clcd_host **old)
{
    size_t size;
    clcd_host *host;
    *old = NULL;
    if (mirror->host && count == mirror->count)
        return CLCD_OK;
    TRY(step_array_size(mirror->type, count, &size));
    clcd_connection *connection = mirror->object.connection;
    TRY(clcd_host_create(connection, size, &host));
    clcd_status status =
        mirror->buffer ? clcd_resize(mirror->buffer, 1, &count)
                       : clcd_buffer_create(connection, NULL, mirror->type, count, &mirror->buffer);
    if (status) {
        clcd_host_release(host);
        return status;
    }
    *old = mirror->host;
    mirror->host = host;
    mirror->count = count;
    return CLCD_OK;
}

static void destroy(struct object *object)
{
    free(CONTAINER_OF(object, clcd_mirror, object));
}

clcd_status clcd_mirror_create(clcd_connection *connection, clcd_type type, clcd_mirror **mirror)
{
    size_t size;
    MUST(require_result(mirror));
    TRY(step_array_size(type, 0, &size));
    SCOPED_LOCK clcd_connection *locked = connection_enter(connection);
    MUST(locked != NULL);
    *mirror = calloc(1, sizeof **mirror);
    if (!*mirror)
        return status_of(refuse_memory());
    object_init(&(*mirror)->object, connection, 0, destroy);
    (*mirror)->type = type;
    return CLCD_OK;
}

clcd_status clcd_mirror_init(clcd_mirror *mirror, const void *data, uint64_t count)
{
    clcd_host *old;
    MUST(require(mirror));
    TRY(reallocate(mirror, count, &old));
    if (data)
        memmove(clcd_host_data(mirror->host), data, mirror_size(mirror));
    else
        memset(clcd_host_data(mirror->host), 0, mirror_size(mirror));
    clcd_host_release(old);
    return clcd_mirror_write(mirror);
}

/* For an array that is the mirror's own host side, as in a transpose in place. */
static clcd_status init_by_detour(clcd_mirror *mirror, const void *array, const clcd_slice *slice,
                                  uint64_t count)
{
    void *part = calloc(count + 1, clcd_type_size(mirror->type));
    if (!part)
        return status_of(refuse_memory());
    slice_gather(slice, mirror->type, part, array);
    clcd_status status = clcd_mirror_init(mirror, part, count);
    free(part);
    return status;
}

clcd_status clcd_mirror_init_slice(clcd_mirror *mirror, const void *array, const clcd_slice *slice)
{
    clcd_slice checked;
    uint64_t count = 0;
    clcd_host *old;
    MUST(require(mirror) && require(slice));
    TRY(slice_check(slice, mirror->type, &checked, &count));
    MUST(count == 0 || require(array));
    if (overlaps_host(mirror, array, &checked))
        return init_by_detour(mirror, array, &checked, count);
    TRY(reallocate(mirror, count, &old));
    clcd_host_release(old);
    slice_gather(&checked, mirror->type, clcd_host_data(mirror->host), array);
    return clcd_mirror_write(mirror);
}

clcd_status clcd_mirror_store_slice(const clcd_mirror *mirror, void *array, const clcd_slice *slice)
{
    clcd_slice checked;
    uint64_t count = 0;
    TRY(check_initialized(mirror));
    MUST(require(slice));
    TRY(slice_check(slice, mirror->type, &checked, &count));
    if (count != mirror->count)
        return clcd_error_set(CLCD_OUT_OF_RANGE,
                              "the slice has %" PRIu64 " elements, but the mirror has %" PRIu64,
                              count, mirror->count);
    MUST(count == 0 || require(array));
    if (overlaps_host(mirror, array, &checked))
        return clcd_error_set(CLCD_BAD_REQUEST, "a mirror cannot be stored into itself");
    slice_scatter(&checked, mirror->type, clcd_host_data(mirror->host), array);
    return CLCD_OK;
}

clcd_status clcd_mirror_resize(clcd_mirror *mirror, uint64_t count)
{
    clcd_host *old;
    MUST(require(mirror));
    TRY(reallocate(mirror, count, &old));
    if (old)
        memcpy(clcd_host_data(mirror->host), clcd_host_data(old),
               MIN(clcd_host_size(old), mirror_size(mirror)));
    clcd_host_release(old);
    return CLCD_OK;
}

clcd_status clcd_mirror_write(clcd_mirror *mirror)
{
    TRY(check_initialized(mirror));
    return clcd_write(mirror->buffer, 0, clcd_host_data(mirror->host), mirror_size(mirror));
}

clcd_status clcd_mirror_read(clcd_mirror *mirror)
{
    TRY(check_initialized(mirror));
    return clcd_read(mirror->buffer, 0, clcd_host_data(mirror->host), mirror_size(mirror));
}

bool clcd_mirror_is_initialized(const clcd_mirror *mirror)
{
    return mirror && mirror->host;
}

uint64_t clcd_mirror_count(const clcd_mirror *mirror)
{
    return mirror ? mirror->count : 0;
}

void *clcd_mirror_data(const clcd_mirror *mirror)
{
    return clcd_mirror_is_initialized(mirror) ? clcd_host_data(mirror->host) : NULL;
}

clcd_buffer *clcd_mirror_buffer(const clcd_mirror *mirror)
{
    return mirror ? mirror->buffer : NULL;
}

void clcd_mirror_free(clcd_mirror *mirror)
{
    if (!mirror)
        return;
    clcd_buffer_release(mirror->buffer);
    clcd_host_release(mirror->host);
    mirror->buffer = NULL;
    mirror->host = NULL;
    mirror->count = 0;
}

void clcd_mirror_release(clcd_mirror *mirror)
{
    clcd_mirror_free(mirror);
    object_release(OBJECT_OF(mirror));
}

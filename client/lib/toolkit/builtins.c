/* No lock is held across a round trip, which may wait for a user event of another thread. Threads
 * that race to build the same program both build it, and the loser frees its own. */
#include "client/lib/toolkit/builtins.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/connection.h"
#include "client/lib/toolkit/steps.h"
#include "kernels/embedded.h"

#define SPARE_WORKSPACES 4
/* The size of a group in kernels/reduce.cl, unless it is built with -DSERIAL. */
#define WIDE_GROUP 192

struct builtins {
    clcd_connection *connection;
    atomic_uint references;
    _Atomic(struct reducer *) reducers[CLCD_DOUBLE + 1];
    _Atomic(struct workspace *) spares[SPARE_WORKSPACES];
    _Atomic uint64_t preferred_multiple;
};

static void reducer_free(struct reducer *reducer)
{
    if (!reducer)
        return;
    clcd_kernel_release(reducer->extremes);
    clcd_kernel_release(reducer->sum);
    clcd_kernel_release(reducer->finish);
    clcd_kernel_release(reducer->finish_box);
    free(reducer);
}

void workspace_free(struct workspace *workspace)
{
    if (!workspace)
        return;
    clcd_queue_release(workspace->queue);
    clcd_buffer_release(workspace->partials);
    clcd_buffer_release(workspace->results);
    free(workspace);
}

void builtins_unref(struct builtins **builtins)
{
    if (!*builtins || atomic_fetch_sub(&(*builtins)->references, 1) > 1)
        return;
    for (size_t i = 0; i <= CLCD_DOUBLE; i++)
        reducer_free((*builtins)->reducers[i]);
    for (size_t i = 0; i < SPARE_WORKSPACES; i++)
        workspace_free((*builtins)->spares[i]);
    free(*builtins);
}

static void detach(void *attachment)
{
    struct builtins *builtins = attachment;
    builtins_unref(&builtins);
}

struct builtins *builtins_ref(clcd_connection *connection)
{
    SCOPED_LOCK clcd_connection *locked = connection_enter(connection);
    if (!locked)
        return NULL;
    struct builtins *builtins = connection->attachment;
    if (!builtins) {
        builtins = malloc(sizeof *builtins);
        if (!builtins) {
            (void)refuse_memory();
            return NULL;
        }
        *builtins = (struct builtins){.connection = connection, .references = 1};
        connection->attachment = builtins;
        connection->destroy_attachment = detach;
    }
    atomic_fetch_add(&builtins->references, 1);
    return builtins;
}

static clcd_status build(clcd_connection *connection, const char *source, const char *options,
                         clcd_program **program)
{
    /* One directory for all clients, so that they share the worker's copy of the program. */
    return clcd_build_with(connection,
                           CLCD_WITH(clcd_build_options, .source = source, .options = options,
                                     .directory = "/", .flags = CLCD_BUILD_OPAQUE_TYPES),
                           program);
}

static clcd_status reducer_init(struct reducer *reducer, clcd_connection *connection,
                                clcd_type scalar)
{
    const clcd_device_info *device = clcd_connection_about(connection)->device;
    if (scalar == CLCD_DOUBLE && !device->doubles)
        return clcd_error_set(CLCD_UNSUPPORTED, "%s cannot compute with double", device->name);
    if (clcd_type_is_float(scalar))
        reducer->wide = device->doubles ? CLCD_DOUBLE : CLCD_FLOAT;
    else
        reducer->wide = clcd_type_is_signed(scalar) ? CLCD_LONG : CLCD_ULONG;

    bool serial = strcmp(device->type, "cpu") == 0 || device->max_group_size < WIDE_GROUP;
    char options[64];
    (void)snprintf(options, sizeof options, "-DOF_%s%s%s", clcd_type_name(scalar),
                   serial ? " -DSERIAL" : "", device->doubles ? "" : " -DNO_DOUBLE");
    clcd_program *program;
    TRY(build(connection, KERNELS_REDUCE_SOURCE, options, &program));
    clcd_status status = clcd_kernel_create(program, "extremes", &reducer->extremes);
    if (!status)
        status = clcd_kernel_create(program, "sum", &reducer->sum);
    if (!status)
        status = clcd_kernel_create(program, "finish", &reducer->finish);
    if (!status && clcd_type_is_float(scalar))
        status = clcd_kernel_create(program, "finish_box", &reducer->finish_box);
    clcd_program_release(program);
    return status;
}

clcd_status builtins_reducer(struct builtins *builtins, clcd_type scalar,
                             const struct reducer **reducer)
{
    if (scalar == CLCD_BYTE || scalar == CLCD_BOOL)
        scalar = CLCD_UCHAR;
    else if (scalar == CLCD_SIZE_T)
        scalar = CLCD_ULONG;
    *reducer = atomic_load(&builtins->reducers[scalar]);
    if (*reducer)
        return CLCD_OK;

    struct reducer *built = calloc(1, sizeof *built);
    if (!built)
        return status_of(refuse_memory());
    clcd_status status = reducer_init(built, builtins->connection, scalar);
    struct reducer *absent = NULL;
    if (status || !atomic_compare_exchange_strong(&builtins->reducers[scalar], &absent, built))
        reducer_free(built);
    *reducer = atomic_load(&builtins->reducers[scalar]);
    return status;
}

clcd_status builtins_preferred_multiple(struct builtins *builtins, uint64_t *multiple)
{
    /* Before OpenCL 3.0, only a kernel has this property. */
    static const char source[] = "kernel void clear(global int *x) { x[get_global_id(0)] = 0; }";
    if (atomic_load(&builtins->preferred_multiple) == 0) {
        clcd_program *program;
        TRY(build(builtins->connection, source, NULL, &program));
        uint64_t found = clcd_program_kernel_at(program, 0)->preferred_multiple;
        atomic_store(&builtins->preferred_multiple, found ? found : 1);
        clcd_program_release(program);
    }
    *multiple = atomic_load(&builtins->preferred_multiple);
    return CLCD_OK;
}

static clcd_status workspace_init(struct workspace *workspace, clcd_connection *connection,
                                  uint64_t capacity)
{
    workspace->capacity = capacity;
    TRY(clcd_queue_create(connection, 0, &workspace->queue));
    TRY(clcd_buffer_create(connection, NULL, CLCD_BYTE, capacity * BUILTINS_SUMMARY_BYTES,
                           &workspace->partials));
    return clcd_buffer_create(connection, NULL, CLCD_BYTE,
                              (uint64_t)BUILTINS_MAX_STRIDE * BUILTINS_SUMMARY_BYTES,
                              &workspace->results);
}

clcd_status workspace_take(struct builtins *builtins, uint64_t capacity,
                           struct workspace **workspace)
{
    for (size_t i = 0; i < SPARE_WORKSPACES; i++) {
        *workspace = atomic_exchange(&builtins->spares[i], NULL);
        if (*workspace)
            return CLCD_OK;
    }
    *workspace = calloc(1, sizeof **workspace);
    if (!*workspace)
        return status_of(refuse_memory());
    clcd_status status = workspace_init(*workspace, builtins->connection, capacity);
    if (status) {
        workspace_free(*workspace);
        *workspace = NULL;
    }
    return status;
}

void workspace_return(struct builtins *builtins, struct workspace *workspace)
{
    for (size_t i = 0; i < SPARE_WORKSPACES; i++) {
        struct workspace *absent = NULL;
        if (atomic_compare_exchange_strong(&builtins->spares[i], &absent, workspace))
            return;
    }
    workspace_free(workspace);
}

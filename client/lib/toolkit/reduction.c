/* The commands go to the workspace's queue, behind a marker in the caller's. That keeps their
 * failures apart from those of the caller's own commands: a failed first pass always stops the
 * second, even if the caller's queue is tolerant, and can be tried again without a trace. */
#include "client/lib/toolkit/reduction.h"

#include <sys/param.h>

#include "client/lib/toolkit/steps.h"

/* A few times what a compute unit holds at once, so that all of them end at about the same time. */
#define GROUPS_PER_UNIT 16
/* Wider vectors make do with fewer groups, which keeps the workspace small. */
#define COMMON_STRIDE 4
/* Less than this is not worth a group's start and its summary. */
#define LEAST_SHARE_BYTES 65536

static uint64_t most_groups(clcd_connection *connection)
{
    uint64_t units = clcd_connection_about(connection)->device->compute_units;
    return GROUPS_PER_UNIT * MAX(units, 1);
}

static clcd_status launch(clcd_kernel *kernel, uint64_t groups, const clcd_command *command,
                          const clcd_arg *args, size_t arg_count)
{
    uint64_t group = clcd_kernel_about(kernel)->required_group[0];
    return clcd_launch_async(kernel,
                             CLCD_WITH(clcd_launch_options, .dimensions = 1,
                                       .global = {groups * group}, .local = {group}, .args = args,
                                       .arg_count = arg_count),
                             command, NULL);
}

static clcd_status first_pass(const struct reduction *reduction, const struct reducer *reducer,
                              const struct workspace *workspace, uint64_t groups)
{
    /* The worker refuses the launch if somebody has changed the input's size or type by then. */
    clcd_arg input = clcd_arg_buffer(reduction->input);
    input.size = reduction->size;
    input.number = clcd_uint(reduction->type);

    clcd_event *turn;
    TRY(clcd_marker_async(
        clcd_buffer_connection(reduction->input),
        CLCD_WITH(clcd_command, .queue = reduction->queue, .flags = CLCD_COMMAND_QUIET), &turn));
    clcd_status status =
        launch(reduction->goal == REDUCTION_SUM ? reducer->sum : reducer->extremes, groups,
               CLCD_WITH(clcd_command, .queue = workspace->queue, .after = &turn, .after_count = 1),
               CLCD_ARGS(input, clcd_arg_uint(reduction->scalars), clcd_arg_uint(reduction->stride),
                         clcd_arg_buffer(workspace->partials)));
    clcd_event_release(turn);
    return status;
}

static clcd_status second_pass(struct reduction *reduction, const struct reducer *reducer,
                               const struct workspace *workspace, uint64_t groups)
{
    /* The partials lie component after component, so several can pass for one. */
    uint64_t partials = reduction->together ? groups * reduction->components : groups;
    size_t summaries = reduction->together ? 1 : reduction->components;
    bool box = reduction->goal == REDUCTION_BOX;
    clcd_command command = {.struct_size = sizeof command, .queue = workspace->queue};
    TRY(launch(box ? reducer->finish_box : reducer->finish, summaries, &command,
               CLCD_ARGS(clcd_arg_buffer(workspace->partials), clcd_arg_uint(partials),
                         clcd_arg_buffer(workspace->results))));

    /* A copy, since a kernel would write even through a read-only handle. */
    command.flags = CLCD_COMMAND_BLOCK;
    size_t size = box ? REDUCTION_BOX_BYTES : summaries * 4 * clcd_type_size(reducer->wide);
    if (reduction->target)
        return clcd_copy_async(reduction->target, 0, workspace->results, 0, size, &command, NULL);
    return clcd_read_async(workspace->results, 0, reduction->bytes, size, &command, NULL);
}

clcd_status reduction_run(struct reduction *reduction, bool *outdated)
{
    clcd_connection *connection = clcd_buffer_connection(reduction->input);
    clcd_type scalar = CLCD_SCALAR_OF(reduction->type);
    const struct reducer *reducer;
    struct workspace *workspace;
    *outdated = false;
    SCOPED_BUILTINS struct builtins *builtins = builtins_ref(connection);
    MUST(builtins != NULL);
    TRY(builtins_reducer(builtins, scalar, &reducer));
    TRY(workspace_take(builtins, most_groups(connection) * COMMON_STRIDE, &workspace));
    reduction->wide = reducer->wide;

    uint64_t groups = MIN(1 + reduction->scalars * clcd_type_size(scalar) / LEAST_SHARE_BYTES,
                          workspace->capacity / MAX(reduction->stride, COMMON_STRIDE));
    clcd_status status = first_pass(reduction, reducer, workspace, groups);
    if (!status)
        status = second_pass(reduction, reducer, workspace, groups);
    if (!status) {
        workspace_return(builtins, workspace);
        return CLCD_OK;
    }
    workspace_free(workspace);
    *outdated = status == CLCD_WRONG_STATE || status == CLCD_BAD_ARGUMENT;
    /* The marker failed. As any blocking command does, return what stopped the caller's queue. */
    if (status == CLCD_DEPENDENCY_FAILED)
        TRY(clcd_finish(connection, reduction->queue));
    return status;
}

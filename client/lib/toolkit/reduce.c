/* Minimum, maximum, sum and bounding box: from the caller's request to a reduction, and back.
 *
 * A request is first planned for the type and size that the handle last heard, which costs no round
 * trip. Whatever speaks against that plan, here or in the worker, is checked against a fresh
 * description before it counts as an error. */
#include <inttypes.h>
#include <string.h>

#include "client/lib/toolkit/reduction.h"
#include "client/lib/toolkit/steps.h"

/* Enough that only a client who replaces the buffer without a pause can use them up. */
#define ATTEMPTS 16

struct request {
    uint64_t count;
    size_t result_count; /* not for a box */
    unsigned packing;    /* for a box */
};

static uint64_t scalars_in(const clcd_buffer_info *info)
{
    return info->size / clcd_type_size(CLCD_SCALAR_OF(info->type));
}

static unsigned stride_of(clcd_type type)
{
    return CLCD_WIDTH_OF(type) == 3 ? 4 : CLCD_WIDTH_OF(type);
}

/* Sets how many scalars to read, for `count` things of `stride` scalars each. */
static clcd_status plan_range(struct reduction *reduction, const clcd_buffer_info *info,
                              uint64_t count, unsigned stride, const char *things)
{
    uint64_t present = scalars_in(info) / stride;
    if (count == CLCD_REST)
        count = present;
    if (count > present)
        return clcd_error_set(CLCD_OUT_OF_RANGE,
                              "%" PRIu64 " %s were asked for, but the buffer has %" PRIu64, count,
                              things, present);
    if (count == 0 && reduction->goal != REDUCTION_SUM)
        return clcd_error_set(CLCD_OUT_OF_RANGE, "the input is empty, so it has no %s",
                              reduction->goal == REDUCTION_BOX ? "bounding box"
                                                               : "minimum or maximum");
    reduction->scalars = count * stride;
    reduction->stride = stride;
    return CLCD_OK;
}

static clcd_status plan_numbers(struct reduction *reduction, const clcd_buffer_info *info,
                                const struct request *request)
{
    unsigned width = CLCD_WIDTH_OF(info->type);
    if (request->result_count != 1 && request->result_count != width)
        return clcd_error_set(CLCD_BAD_REQUEST,
                              "a buffer of %s reduces to one number, or to one for each of its %u "
                              "components, not to %zu",
                              clcd_type_name(info->type), width, request->result_count);
    TRY(plan_range(reduction, info, request->count, stride_of(info->type), "elements"));
    reduction->together = request->result_count == 1;
    reduction->components = width;
    if (reduction->together && width != 3)
        reduction->stride = reduction->components = 1;
    return CLCD_OK;
}

/* The packing that the buffer's type or shape tells of, or 0 if it is a plain run of scalars. */
static uint64_t natural_packing(const clcd_buffer_info *info)
{
    if (CLCD_WIDTH_OF(info->type) > 1)
        return stride_of(info->type);
    return info->rank > 1 && info->shape[info->rank - 1] > 1 ? info->shape[info->rank - 1] : 0;
}

static clcd_status plan_box(struct reduction *reduction, const clcd_buffer_info *info,
                            const struct request *request)
{
    if (!clcd_type_is_float(info->type))
        return clcd_error_set(CLCD_BAD_ARGUMENT,
                              "a bounding box needs vertices of half, float or double, not of %s",
                              clcd_type_name(info->type));
    uint64_t natural = natural_packing(info);
    uint64_t packing = request->packing ? request->packing : natural ? natural : 3;
    if (packing != 3 && packing != 4)
        return clcd_error_set(CLCD_BAD_ARGUMENT,
                              "a vertex is packed in 3 or 4 numbers, not in %" PRIu64, packing);
    if (CLCD_WIDTH_OF(info->type) > 1 && packing != natural)
        return clcd_error_set(CLCD_BAD_ARGUMENT,
                              "a %s takes the room of %" PRIu64 " numbers, not of %" PRIu64,
                              clcd_type_name(info->type), natural, packing);
    if (request->count == CLCD_REST && scalars_in(info) % packing != 0)
        return clcd_error_set(CLCD_BAD_ARGUMENT,
                              "%" PRIu64 " numbers are no whole vertices of %" PRIu64
                              "; give the packing or a count",
                              scalars_in(info), packing);
    reduction->components = 3;
    return plan_range(reduction, info, request->count, (unsigned)packing, "vertices");
}

/* Plans and runs the reduction. For an empty sum, it leaves `scalars` 0 and runs nothing. */
static clcd_status fulfil(struct reduction *reduction, const struct request *request)
{
    clcd_buffer_info info = {.struct_size = sizeof info,
                             .type = clcd_buffer_type(reduction->input),
                             .size = clcd_buffer_size(reduction->input)};
    bool box = reduction->goal == REDUCTION_BOX;
    /* A handle does not remember its shape. */
    bool fresh = box && request->packing == 0 && CLCD_WIDTH_OF(info.type) == 1;
    clcd_status status = CLCD_OK;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++, fresh = true) {
        if (fresh)
            TRY(step_describe(reduction->input, reduction->queue, &info));
        reduction->type = info.type;
        reduction->size = info.size;
        status = (box ? plan_box : plan_numbers)(reduction, &info, request);
        bool again = !fresh;
        if (!status && reduction->scalars > 0)
            status = reduction_run(reduction, &again);
        if (!again)
            break;
    }
    return status;
}

static clcd_status integer_sum(clcd_number low, clcd_number high, bool is_signed, clcd_number *sum)
{
    if (high.as.u != (is_signed && low.as.i < 0 ? UINT64_MAX : 0))
        return clcd_error_set(CLCD_OUT_OF_RANGE, "the sum, about %.6g, does not fit %s",
                              (double)high.as.i * 0x1p64 + (double)low.as.u,
                              is_signed ? "long" : "ulong");
    *sum = low;
    return CLCD_OK;
}

static clcd_status result_of(const struct reduction *reduction, clcd_reduction wanted, size_t index,
                             clcd_number *result)
{
    bool is_float = clcd_type_is_float(reduction->type);
    bool is_signed = clcd_type_is_signed(reduction->type);
    if (reduction->scalars == 0) {
        *result = is_float ? clcd_float(0) : is_signed ? clcd_int(0) : clcd_uint(0);
        return CLCD_OK;
    }
    enum {
        MIN,
        MAX,
        HEAD,
        REST,
        FIELDS
    };
    clcd_number summary[FIELDS];
    clcd_type type = CLCD_VECTOR(reduction->wide, FIELDS);
    TRY(clcd_element_load(type, reduction->bytes + index * clcd_type_size(type), summary));
    if (wanted != CLCD_REDUCE_SUM)
        *result = summary[wanted == CLCD_REDUCE_MIN ? MIN : MAX];
    else if (is_float)
        *result = clcd_float(summary[HEAD].as.f + summary[REST].as.f);
    else
        TRY(integer_sum(summary[HEAD], summary[REST], is_signed, result));
    if (!is_float)
        result->kind = is_signed ? CLCD_NUMBER_INT : CLCD_NUMBER_UINT;
    return CLCD_OK;
}

clcd_status clcd_reduce(clcd_buffer *buffer, clcd_reduction reduction, uint64_t count,
                        clcd_queue *queue, clcd_number *results, size_t result_count)
{
    MUST(require(buffer) && require(results));
    if ((unsigned)reduction > CLCD_REDUCE_SUM)
        return clcd_error_set(CLCD_BAD_REQUEST, "%u is no reduction", (unsigned)reduction);
    struct reduction run = {.input = buffer,
                            .queue = queue,
                            .goal =
                                reduction == CLCD_REDUCE_SUM ? REDUCTION_SUM : REDUCTION_EXTREMES};
    TRY(fulfil(&run, &(struct request){.count = count, .result_count = result_count}));
    clcd_number found[BUILTINS_MAX_STRIDE];
    for (size_t i = 0; i < result_count; i++)
        TRY(result_of(&run, reduction, i, &found[i]));
    memcpy(results, found, result_count * sizeof *found);
    return CLCD_OK;
}

clcd_status clcd_min(clcd_buffer *buffer, uint64_t count, clcd_number *result)
{
    return clcd_reduce(buffer, CLCD_REDUCE_MIN, count, NULL, result, 1);
}

clcd_status clcd_max(clcd_buffer *buffer, uint64_t count, clcd_number *result)
{
    return clcd_reduce(buffer, CLCD_REDUCE_MAX, count, NULL, result, 1);
}

clcd_status clcd_sum(clcd_buffer *buffer, uint64_t count, clcd_number *result)
{
    return clcd_reduce(buffer, CLCD_REDUCE_SUM, count, NULL, result, 1);
}

clcd_status clcd_bbox(clcd_buffer *vertices, unsigned packing, uint64_t count, clcd_queue *queue,
                      float box[8])
{
    MUST(require(vertices) && require(box));
    struct reduction run = {.input = vertices, .queue = queue, .goal = REDUCTION_BOX};
    TRY(fulfil(&run, &(struct request){.count = count, .packing = packing}));
    memcpy(box, run.bytes, REDUCTION_BOX_BYTES);
    return CLCD_OK;
}

static bool can_hold_box(const clcd_buffer *box)
{
    clcd_type type = clcd_buffer_type(box);
    return (CLCD_SCALAR_OF(type) == CLCD_FLOAT || type == CLCD_BYTE) &&
           clcd_buffer_size(box) >= REDUCTION_BOX_BYTES;
}

clcd_status clcd_bbox_into(clcd_buffer *vertices, unsigned packing, uint64_t count,
                           clcd_queue *queue, clcd_buffer *box)
{
    MUST(require(vertices) && require(box));
    if (!can_hold_box(box))
        TRY(clcd_buffer_stat(box, CLCD_WITH(clcd_buffer_info, .size = 0)));
    if (!can_hold_box(box))
        return clcd_error_set(CLCD_BAD_ARGUMENT,
                              "a bounding box is 8 floats, but its buffer has %" PRIu64
                              " bytes of %s",
                              clcd_buffer_size(box), clcd_type_name(clcd_buffer_type(box)));
    struct reduction run = {
        .input = vertices, .queue = queue, .goal = REDUCTION_BOX, .target = box};
    return fulfil(&run, &(struct request){.count = count, .packing = packing});
}

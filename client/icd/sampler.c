#include "client/icd/sampler.h"

#include "client/icd/answer.h"

clcd_arg sampler_as_argument(cl_sampler sampler)
{
    return clcd_arg_sampler(sampler->addressing,
                            (sampler->normalized ? CLCD_SAMPLER_NORMALIZED : 0) |
                                (sampler->filter == CL_FILTER_LINEAR ? CLCD_SAMPLER_LINEAR : 0));
}

cl_sampler sampler_create(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                          cl_filter_mode filter, cl_int *errcode_ret)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return outcome(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (!context->device->info->images)
        return outcome(NULL, CL_INVALID_OPERATION, errcode_ret);
    bool repeats = addressing == CL_ADDRESS_REPEAT || addressing == CL_ADDRESS_MIRRORED_REPEAT;
    if (addressing < CL_ADDRESS_NONE || addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR) || (repeats && !normalized))
        return outcome(NULL, CL_INVALID_VALUE, errcode_ret);
    cl_sampler sampler = object_new(OBJECT_SAMPLER, sizeof *sampler);
    if (!sampler)
        return outcome(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    sampler->context = object_ref(context);
    sampler->normalized = normalized ? CL_TRUE : CL_FALSE;
    sampler->addressing = addressing;
    sampler->filter = filter;
    return outcome(sampler, CL_SUCCESS, errcode_ret);
}

cl_int sampler_retain(cl_sampler sampler)
{
    return object_retain(sampler, OBJECT_SAMPLER, CL_INVALID_SAMPLER);
}

cl_int sampler_release(cl_sampler sampler)
{
    if (!object_is(sampler, OBJECT_SAMPLER))
        return CL_INVALID_SAMPLER;
    if (object_unref(sampler)) {
        context_release(sampler->context);
        object_free(sampler, OBJECT_SAMPLER);
    }
    return CL_SUCCESS;
}

cl_int sampler_query(cl_sampler sampler, cl_sampler_info name, size_t capacity, void *value,
                     size_t *size)
{
    if (!object_is(sampler, OBJECT_SAMPLER))
        return CL_INVALID_SAMPLER;
    struct question question = {capacity, value, size};
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return ANSWER(question, cl_uint, sampler->object.references);
    case CL_SAMPLER_CONTEXT:
        return ANSWER(question, cl_context, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS:
        return ANSWER(question, cl_bool, sampler->normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
        return ANSWER(question, cl_addressing_mode, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE:
        return ANSWER(question, cl_filter_mode, sampler->filter);
    default:
        return CL_INVALID_VALUE;
    }
}

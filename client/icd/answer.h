/* The common end of every clGet*Info call. */
#pragma once

#include <string.h>

#include "client/icd/opencl.h"

/* The call's last three arguments. */
struct question {
    size_t capacity;
    void *value;
    size_t *size;
};

static inline cl_int answer(struct question question, const void *data, size_t size)
{
    if (question.value && question.capacity < size)
        return CL_INVALID_VALUE;
    if (question.value && size > 0)
        memcpy(question.value, data, size);
    if (question.size)
        *question.size = size;
    return CL_SUCCESS;
}

#define ANSWER(question, type, value) answer(question, &(type){value}, sizeof(type))

/* NULL counts as "". */
static inline cl_int answer_text(struct question question, const char *text)
{
    return text ? answer(question, text, strlen(text) + 1) : answer(question, "", 1);
}

static inline cl_int answer_sizes(struct question question, const uint64_t sizes[3])
{
    const size_t narrowed[3] = {sizes[0], sizes[1], sizes[2]};
    return answer(question, narrowed, sizeof narrowed);
}

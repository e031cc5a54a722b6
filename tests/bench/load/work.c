#include "work.h"

#include "memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct item {
    float x;
    uint32_t count;
};

void work_init(struct work *work, size_t items, uint32_t steps, uint32_t increment)
{
    char source[512];
    snprintf(source, sizeof source,
             "kernel void run(global float2 *items, uint steps) {\n"
             "    float2 item = items[get_global_id(0)];\n"
             "    float x = item.x;\n"
             "    for (uint i = 0; i < steps; i++)\n"
             "        x = x * 0.999f + 0.5f;\n"
             "    items[get_global_id(0)] = (float2)(x, as_float(as_uint(item.y) + %" PRIu32
             "u));\n"
             "}\n",
             increment);
    *work = (struct work){.items = items, .steps = steps, .increment = increment};
    work->buffer = buffer_new(items * sizeof(struct item));
    buffer_fill(work->buffer, 0, items * sizeof(struct item));
    work->kernel = kernel_new(source, work->buffer, steps);
}

void work_deinit(struct work *work)
{
    kernel_free(work->kernel);
    buffer_free(work->buffer);
}

void work_run(struct work *work, uint64_t count)
{
    for (uint64_t left = count; left > 0; left--)
        kernel_launch(work->kernel, work->items, left == 1);
    work->launches += count;
}

void work_verify(const struct work *work)
{
    /* The iteration is a geometric series. Floats stall within 0.04 of its limit. */
    const double factor = 0.999F;
    const double tolerance = 0.05;
    double x = 0.5 * (1 - pow(factor, (double)work->steps * (double)work->launches)) / (1 - factor);
    uint32_t count = (uint32_t)(work->launches * work->increment);

    struct item *items = memory_new(work->items * sizeof *items);
    buffer_read(work->buffer, items, work->items * sizeof *items);
    for (size_t i = 0; i < work->items; i++)
        if (items[i].count != count || !(fabs(items[i].x - x) <= tolerance))
            errx(1, "wrong result: item %zu has x %g and count %" PRIu32 ", not %g and %" PRIu32, i,
                 items[i].x, items[i].count, x, count);
    free(items);
}

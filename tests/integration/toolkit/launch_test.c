/* Builds, arguments and work sizes. */
#include <stdio.h>
#include <unistd.h>

#include "tests/integration/toolkit/fixture.h"

SUITE(launch);

Test(rounding, exact_multiples_stay_and_overflow_is_refused, .timeout = 30)
{
    const uint64_t cases[][3] = {
        {0, 64, 0},
        {1, 64, 64},
        {64, 64, 64},
        {65, 64, 128},
        {1009, 7, 1015},
        {UINT64_MAX, 1, UINT64_MAX},
        {UINT64_MAX - 4, 5, UINT64_MAX},
        {1, UINT64_MAX, UINT64_MAX},
    };
    uint64_t rounded;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        ASSERT_OK(clcd_round_up(cases[i][0], cases[i][1], &rounded));
        cr_assert_eq(rounded, cases[i][2]);
    }
    rounded = 3;
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "64 bits", clcd_round_up(UINT64_MAX, 2, &rounded));
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "multiple of 0", clcd_round_up(1, 0, &rounded));
    cr_assert_eq(rounded, 3);
}

#define NOTE_SIZES                                                   \
    " void note(global ulong *sizes) { if (get_global_id(0) == 0) {" \
    " sizes[0] = get_global_size(0); sizes[1] = get_local_size(0); } }"

/* Gives the global and the local size that the kernel saw, or zeros if it did not run. */
static const uint64_t *launched(clcd_kernel *kernel, uint64_t items, uint64_t group, uint64_t flags)
{
    static uint64_t sizes[2];
    clcd_event *event;
    clcd_buffer *buffer = fixture_buffer(NULL, CLCD_ULONG, 2, NULL);
    ASSERT_OK(clcd_kernel_set(kernel, 0, CLCD_ARGS(clcd_arg_buffer(buffer))));
    ASSERT_OK(clcd_launch_items_async(kernel, items, group, flags, NULL, &event));
    ASSERT_OK(clcd_event_wait(event, CLCD_FOREVER));
    clcd_event_release(event);
    ASSERT_OK(clcd_read(buffer, 0, sizes, sizeof sizes));
    return sizes;
}

Test(launch, items_are_rounded_up_only_on_request)
{
    clcd_kernel *kernel = fixture_kernel(test_connection, "kernel" NOTE_SIZES);
    const uint64_t cases[][2] = {{0, 0}, {1, 64}, {64, 64}, {65, 128}, {1009, 1024}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const uint64_t *sizes = launched(kernel, cases[i][0], 64, CLCD_ITEMS_ROUND_UP);
        cr_assert(sizes[0] == cases[i][1] && sizes[1] == (cases[i][0] ? 64 : 0), "case %zu", i);
    }
    cr_assert_eq(launched(kernel, 0, 0, 0)[0], 0);
    cr_assert_eq(launched(kernel, 1009, 0, 0)[0], 1009);
    cr_assert_arr_eq(launched(kernel, 257, 0, CLCD_ITEMS_ROUND_UP), ((uint64_t[]){512, 256}), 16);
    ASSERT_STATUS(CLCD_BAD_WORK_SIZE, clcd_launch_items_async(kernel, 65, 64, 0, NULL, NULL));
    ASSERT_STATUS(CLCD_OUT_OF_RANGE,
                  clcd_launch_items_async(kernel, UINT64_MAX, 64, CLCD_ITEMS_ROUND_UP, NULL, NULL));

    kernel = fixture_kernel(test_connection,
                            "kernel __attribute__((reqd_work_group_size(24, 1, 1)))" NOTE_SIZES);
    cr_assert_arr_eq(launched(kernel, 25, 0, CLCD_ITEMS_ROUND_UP), ((uint64_t[]){48, 24}), 16);
}

Test(launch, the_longest_buffer_counts_in_its_parameters_type)
{
    clcd_kernel *kernel = fixture_kernel(
        test_connection, "kernel void count(global ulong *n, global float4 *a, global short *b)"
                         "{ *n = get_global_size(0); }");
    /* Floats, shorts, and the global size. */
    const uint64_t cases[][3] = {{0, 0, 1}, {40, 7, 10}, {40, 11, 11}, {4036, 1008, 1009}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        clcd_buffer *n = fixture_buffer(NULL, CLCD_ULONG, 1, NULL);
        const clcd_arg args[] = {
            clcd_arg_buffer(n),
            clcd_arg_buffer(fixture_buffer(NULL, CLCD_FLOAT, cases[i][0], NULL)),
            clcd_arg_buffer(fixture_buffer(NULL, CLCD_SHORT, cases[i][1], NULL))};
        ASSERT_OK(
            clcd_launch(kernel, CLCD_WITH(clcd_launch_options, .args = args, .arg_count = 3)));
        assert_holds(n, &cases[i][2], 8);
    }
}

Test(launch, arguments_stay_set_and_a_wrong_one_is_named)
{
    clcd_kernel *kernel = fixture_kernel(
        test_connection,
        "typedef struct { int a, b; } pair;"
        "kernel void add(global float *out, int whole, float real, float3 vector, pair raw) {"
        "  out[0] += whole; out[1] += real; out[2] += vector.z; out[3] += raw.b; }");
    clcd_buffer *out = fixture_buffer(NULL, CLCD_FLOAT, 4, NULL);
    const clcd_number vector[] = {clcd_int(1), clcd_int(2), clcd_float(0.25)};
    ASSERT_REFUSED(CLCD_BAD_ARGUMENT, "out", clcd_launch_items_async(kernel, 1, 0, 0, NULL, NULL));
    ASSERT_OK(clcd_kernel_set(kernel, 0,
                              CLCD_ARGS(clcd_arg_buffer(out), clcd_arg_int(-3), clcd_arg_float(0.5),
                                        clcd_arg_numbers(vector, 3),
                                        clcd_arg_bytes((int32_t[]){6, 7}, 8))));
    ASSERT_OK(clcd_launch_items_async(kernel, 1, 0, 0, NULL, NULL));
    ASSERT_OK(clcd_kernel_set(kernel, 1, CLCD_ARGS(clcd_arg_int(10))));

    const struct {
        size_t index;
        clcd_arg arg;
        const char *parameter, *wanted;
    } cases[] = {
        {0, clcd_arg_int(1), "out", "wants a buffer"},
        {1, clcd_arg_buffer(out), "int whole", "wants a value"},
        {1, clcd_arg_int(INT64_C(1) << 31), "int whole", "2147483647"},
        {1, clcd_arg_float(1.5), "int whole", "whole numbers"},
        {3, clcd_arg_numbers(vector, 2), "float3 vector", "3 components"},
        {4, clcd_arg_bytes(vector, 12), "pair raw", "wants 8 bytes"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        ASSERT_REFUSED(CLCD_BAD_ARGUMENT, cases[i].parameter,
                       clcd_kernel_set(kernel, cases[i].index, &cases[i].arg, 1));
        ASSERT_MESSAGE(cases[i].wanted);
    }
    ASSERT_REFUSED(CLCD_BAD_ARGUMENT, "takes 5 arguments, not 1",
                   clcd_run(kernel, 1, CLCD_ARGS(clcd_arg_buffer(out))));

    ASSERT_OK(clcd_launch_items_async(kernel, 1, 0, 0, NULL, NULL));
    ASSERT_OK(clcd_finish(test_connection, NULL));
    assert_holds(out, (float[]){7, 1, 0.5F, 14}, 16);
}

Test(launch, a_build_takes_options_and_reports_its_log_and_duration)
{
    clcd_program *program;
    clcd_kernel *kernel;
    clcd_buffer *out = fixture_buffer(NULL, CLCD_INT, 1, NULL);
    /* The driver keeps no log for a source that it has built before. */
    char source[200];
    snprintf(source, sizeof source,
             "#warning mind the gap\nkernel void set(global int *x) { *x = VALUE + 0 * %d; }",
             (int)getpid());
    ASSERT_OK(clcd_build(test_connection, source, "-DVALUE=42 -cl-fast-relaxed-math", &program));
    cr_assert(strstr(clcd_program_about(program)->log, "mind the gap"));
    cr_assert_gt(clcd_program_about(program)->duration_ns, 0);
    ASSERT_OK(clcd_kernel_create(program, "set", &kernel));
    ASSERT_OK(clcd_run(kernel, 1, CLCD_ARGS(clcd_arg_buffer(out))));
    assert_holds(out, &(int32_t){42}, 4);
    clcd_kernel_release(kernel);
    clcd_program_release(program);

    ASSERT_STATUS(CLCD_BUILD_FAILED, clcd_build_with(test_connection,
                                                     CLCD_WITH(clcd_build_options, .source = source,
                                                               .file = "mine.cl"),
                                                     &program));
    cr_assert(strstr(clcd_error_log(), "mine.cl:2:"), "%s", clcd_error_log());
}

/* Typed buffers: conversions, replacement, access and fill. */
#include <float.h>
#include <stdio.h>

#include "tests/integration/toolkit/fixture.h"

SUITE(typed);

static bool equal(clcd_number a, clcd_number b)
{
    return (a.kind == CLCD_NUMBER_FLOAT) == (b.kind == CLCD_NUMBER_FLOAT) && a.as.u == b.as.u;
}

Test(typed, every_scalar_holds_its_range_and_refuses_what_is_outside)
{
    const struct {
        clcd_type type;
        clcd_number ends[2], outside[2];
    } cases[] = {
        {CLCD_BOOL, {clcd_int(0), clcd_int(1)}, {clcd_int(-1), clcd_int(2)}},
        {CLCD_CHAR, {clcd_int(-128), clcd_int(127)}, {clcd_int(-129), clcd_int(128)}},
        {CLCD_UCHAR, {clcd_int(0), clcd_int(255)}, {clcd_int(-1), clcd_int(256)}},
        {CLCD_SHORT, {clcd_int(-32768), clcd_int(32767)}, {clcd_int(-32769), clcd_int(32768)}},
        {CLCD_USHORT, {clcd_int(0), clcd_int(65535)}, {clcd_float(0.5), clcd_int(65536)}},
        {CLCD_INT,
         {clcd_int(INT32_MIN), clcd_int(INT32_MAX)},
         {clcd_float(-3e9), clcd_uint(1U << 31)}},
        {CLCD_UINT, {clcd_int(0), clcd_int(UINT32_MAX)}, {clcd_int(-1), clcd_float(0x1p32)}},
        {CLCD_LONG,
         {clcd_int(INT64_MIN), clcd_int(INT64_MAX)},
         {clcd_float(-1e19), clcd_float(0x1p63)}},
        {CLCD_ULONG, {clcd_int(0), clcd_uint(UINT64_MAX)}, {clcd_int(-1), clcd_float(0x1p64)}},
        {CLCD_SIZE_T, {clcd_int(0), clcd_uint(UINT64_MAX)}, {clcd_int(-1), clcd_float(0x1p64)}},
        {CLCD_HALF, {clcd_float(0x1p-24), clcd_float(65504)}, {clcd_int(-65520), clcd_int(65520)}},
        {CLCD_FLOAT,
         {clcd_float(-FLT_MAX), clcd_float(FLT_MIN)},
         {clcd_float(-1e39), clcd_float(1e39)}},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        clcd_number back[2];
        clcd_buffer *buffer = fixture_buffer(NULL, cases[i].type, 2, NULL);
        ASSERT_OK(clcd_write_numbers(buffer, 0, cases[i].ends, 2));
        for (int side = 0; side < 2; side++) {
            const clcd_number numbers[] = {clcd_int(1), cases[i].outside[side]};
            ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "element 1",
                           clcd_write_numbers(buffer, 0, numbers, 2));
        }
        ASSERT_OK(clcd_read_numbers(buffer, 0, back, 2));
        cr_assert(equal(back[0], cases[i].ends[0]) && equal(back[1], cases[i].ends[1]), "%s",
                  clcd_type_name(cases[i].type));
    }
}

Test(typed, floats_round_to_nearest_even_and_the_device_agrees_on_half)
{
    const clcd_number numbers[] = {clcd_float(0.1), clcd_int(2049), clcd_int(2051),
                                   clcd_float(-0x1.8p-24), clcd_float(1e-10)};
    clcd_buffer *halves = fixture_buffer(NULL, CLCD_HALF, 5, NULL);
    clcd_buffer *floats = fixture_buffer(NULL, CLCD_FLOAT, 5, NULL);
    ASSERT_OK(clcd_write_numbers(halves, 0, numbers, 5));
    ASSERT_OK(clcd_write_numbers(floats, 0, numbers, 5));
    assert_holds(halves, (uint16_t[]){0x2e66, 0x6800, 0x6802, 0x8002, 0}, 10);
    assert_holds(floats, (float[]){0.1F, 2049, 2051, -0x1.8p-24F, 1e-10F}, 20);

    clcd_kernel *kernel = fixture_kernel(
        test_connection, "kernel void widen(global const half *in, global float *out)"
                         "{ out[get_global_id(0)] = vload_half(get_global_id(0), in); }");
    ASSERT_OK(clcd_run(kernel, 5, CLCD_ARGS(clcd_arg_buffer(halves), clcd_arg_buffer(floats))));
    assert_holds(floats, (float[]){0x1.998p-4F, 2048, 2052, -0x1p-23F, 0}, 20);
}

Test(typed, vectors_lie_where_a_kernel_expects_them)
{
    static clcd_number numbers[FIXTURE_MOST * 16];
    static int32_t last[FIXTURE_MOST];
    const char *source =
        "#define LAST(n, part) kernel void last##n(global const short##n *in, global int *out)"
        "{ out[get_global_id(0)] = in[get_global_id(0)].part; }\n"
        "LAST(2, s1) LAST(3, s2) LAST(4, s3) LAST(8, s7) LAST(16, sf)";
    const unsigned widths[] = {2, 3, 4, 8, 16};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        numbers[i] = clcd_int((int16_t)random_bits());
    for (size_t i = 0; i < LENGTH(widths); i++) {
        unsigned width = widths[i];
        uint64_t count = fixture_sizes[(i + 1) % LENGTH(fixture_sizes)];
        char name[16];
        clcd_kernel *kernel;
        snprintf(name, sizeof name, "last%u", width);
        ASSERT_OK(clcd_kernel_build(test_connection, source, name, &kernel));
        clcd_buffer *in = fixture_buffer(NULL, CLCD_VECTOR(CLCD_SHORT, width), count, NULL);
        clcd_buffer *out = fixture_buffer(NULL, CLCD_INT, count, NULL);
        cr_assert_eq(clcd_buffer_size(in), count * 2 * (width == 3 ? 4 : width));
        ASSERT_OK(clcd_write_numbers(in, 0, numbers, count * width));
        ASSERT_OK(clcd_run(kernel, count, CLCD_ARGS(clcd_arg_buffer(in), clcd_arg_buffer(out))));
        clcd_kernel_release(kernel);
        for (size_t j = 0; j < count; j++)
            last[j] = (int32_t)numbers[j * width + width - 1].as.i;
        assert_holds(out, last, count * sizeof *last);

        ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_write_numbers(in, 0, numbers, width - 1));
        ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_write_numbers(in, count, numbers, width));
        ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_read_numbers(in, UINT64_MAX, numbers, width));
    }
}

Test(typed, other_clients_handles_follow_a_new_length_and_type)
{
    clcd_number numbers[3];
    clcd_buffer *own = fixture_buffer("x", CLCD_INT, 2, (int32_t[]){1, 2});
    clcd_buffer *other = fixture_open(fixture_connect(NULL), "x", CLCD_ACCESS_READ);
    ASSERT_OK(clcd_upload(test_connection, "x", CLCD_DOUBLE, 3, (double[]){0.5, 1.5, 2.5}, NULL));
    ASSERT_OK(clcd_read_numbers(other, 1, numbers, 2));
    cr_assert(equal(numbers[0], clcd_float(1.5)) && equal(numbers[1], clcd_float(2.5)));

    ASSERT_OK(clcd_replace(
        own, CLCD_WITH(clcd_buffer_options, .type = CLCD_CHAR, .rank = 1, .shape = &(uint64_t){1}),
        "\xff", 1));
    ASSERT_OK(clcd_read_numbers(other, 0, numbers, 1));
    cr_assert(equal(numbers[0], clcd_int(-1)));
    ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_read_numbers(other, 0, numbers, 2));
}

Test(typed, an_output_buffer_takes_results_and_a_read_handle_changes_nothing)
{
    clcd_buffer *output;
    clcd_number one = clcd_int(1);
    clcd_kernel *kernel = fixture_kernel(
        test_connection,
        "kernel void count(global int *x) { x[get_global_id(0)] = get_global_id(0); }");
    ASSERT_OK(clcd_buffer_create_with(test_connection,
                                      CLCD_WITH(clcd_buffer_options, .name = "out",
                                                .type = CLCD_INT, .access = CLCD_ACCESS_WRITE,
                                                .rank = 1, .shape = &(uint64_t){4}),
                                      &output));
    ASSERT_OK(clcd_run(kernel, 3, CLCD_ARGS(clcd_arg_buffer(output))));
    clcd_buffer *input = fixture_open(test_connection, "out", CLCD_ACCESS_READ);
    ASSERT_STATUS(CLCD_READ_ONLY, clcd_write_numbers(input, 0, &one, 1));
    ASSERT_STATUS(CLCD_READ_ONLY, clcd_fill_number(input, 0, CLCD_REST, &one, 1));
    assert_holds(output, (int32_t[]){0, 1, 2, 0}, 16);
    clcd_buffer_release(output);
}

Test(typed, a_fill_covers_its_range_and_no_more)
{
    clcd_number value = clcd_int(-2), too_large = clcd_int(40000);
    for (size_t i = 0; i < LENGTH(fixture_sizes); i++) {
        uint64_t count = fixture_sizes[i];
        int16_t *expected = fixture_memory(2 * (count + 5));
        for (size_t j = 0; j < count; j++)
            expected[3 + j] = -2;
        clcd_buffer *buffer = fixture_buffer(NULL, CLCD_SHORT, count + 5, NULL);
        ASSERT_OK(clcd_fill_number(buffer, 6, 2 * count, &value, 1));
        ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_fill_number(buffer, 6, 2 * count + 6, &value, 1));
        ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_fill_number(buffer, 0, 2, &too_large, 1));
        assert_holds(buffer, expected, 2 * (count + 5));
    }
}

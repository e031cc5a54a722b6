/* The launch in one call, textures and samplers. */
#include <math.h>

#include "tests/integration/toolkit/fixture.h"

SUITE(invoke);

static const clcd_image_format grey = {CLCD_ORDER_R, CLCD_CHANNEL_UNORM_INT8};

Test(invoke, only_what_the_directions_need_moves)
{
    clcd_kernel *kernel = fixture_kernel(
        test_connection, "kernel void mix_up(global int *in, global int *out, global int *both,"
                         "                   global int *named, short add) {"
                         "  size_t i = get_global_id(0);"
                         "  out[i] += in[i] + add; both[i] *= 2; named[i] = in[i]; in[i] = -1; }");
    static int32_t in[FIXTURE_MOST + 1], out[FIXTURE_MOST + 1], both[FIXTURE_MOST + 1];
    for (size_t size = 0; size < LENGTH(fixture_sizes); size++) {
        int count = (int)fixture_sizes[size];
        for (int i = 0; i <= count; i++) {
            in[i] = i;
            out[i] = 1000000;
            both[i] = -i - 1;
        }
        clcd_buffer *named = fixture_buffer("named", CLCD_INT, count, out);
        ASSERT_OK(clcd_invoke(kernel, NULL,
                              CLCD_OPERANDS(clcd_operand_array(CLCD_IN, CLCD_INT, in, count),
                                            clcd_operand_array(CLCD_OUT, CLCD_INT, out, count),
                                            clcd_operand_array(CLCD_INOUT, CLCD_INT, both, count),
                                            clcd_operand_named("named"),
                                            clcd_operand_arg(clcd_arg_int(-7))),
                              NULL));
        for (int i = 0; i < count; i++)
            cr_assert(in[i] == i && out[i] == i - 7 && both[i] == -2 * i - 2, "at %d", i);
        cr_assert(out[count] == 1000000 && both[count] == -count - 1);
        assert_holds(named, in, count * sizeof *in);
    }
}

static const char increment[] = "kernel void increment(global int *x) { x[get_global_id(0)]++; }";

Test(invoke, repeats_build_on_each_other_and_are_timed)
{
    clcd_kernel *kernel = fixture_kernel(test_connection, increment);
    const uint64_t repeats[] = {0, 1, 2, 101};
    int32_t x[3] = {0, 10, 20};
    uint64_t previous_end = 0;
    for (size_t i = 0; i < LENGTH(repeats); i++) {
        clcd_timing timing = {.struct_size = sizeof timing};
        ASSERT_OK(clcd_invoke(kernel,
                              CLCD_WITH(clcd_invoke_options, .dimensions = 1, .global = {2},
                                        .local = {1}, .offset = {1}, .repeat = repeats[i]),
                              CLCD_OPERANDS(clcd_operand_array(CLCD_INOUT, CLCD_INT, x, 3)),
                              &timing));
        cr_assert(previous_end < timing.start && timing.start < timing.end);
        cr_assert(fabs(timing.duration * 1e9 - (double)(timing.end - timing.start)) < 1);
        previous_end = timing.end;
    }
    cr_assert_arr_eq(x, ((int32_t[]){0, 115, 125}), sizeof x);

    clcd_timing nothing = {.struct_size = sizeof nothing};
    ASSERT_OK(clcd_invoke(kernel, CLCD_WITH(clcd_invoke_options, .repeat = 3),
                          CLCD_OPERANDS(clcd_operand_array(CLCD_INOUT, CLCD_INT, NULL, 0)),
                          &nothing));
    cr_assert(nothing.start <= nothing.end && nothing.duration >= 0);
}

Test(invoke, a_refusal_names_the_argument_and_leaves_the_host_alone)
{
    clcd_kernel *kernel = fixture_kernel(test_connection, increment);
    int32_t x = 5;
    clcd_operand out = clcd_operand_array(CLCD_OUT, CLCD_INT, &x, 1);
    const struct {
        clcd_operand operand;
        clcd_status status;
    } cases[] = {
        {clcd_operand_named("absent"), CLCD_NOT_FOUND},
        {clcd_operand_array(0, CLCD_INT, &x, 1), CLCD_BAD_REQUEST},
        {clcd_operand_array(CLCD_OUT, CLCD_INT, NULL, 1), CLCD_BAD_REQUEST},
        {clcd_operand_array(CLCD_OUT, CLCD_INT, &x, UINT64_MAX), CLCD_OUT_OF_RANGE},
        {clcd_operand_array(CLCD_OUT, CLCD_FLOAT, &x, 1), CLCD_BAD_ARGUMENT},
        {clcd_operand_texture(CLCD_OUT, grey, &x, 2, 2), CLCD_BAD_ARGUMENT},
        {clcd_operand_texture(CLCD_OUT, grey, &x, 2, 0), CLCD_OUT_OF_RANGE},
        {clcd_operand_arg(clcd_arg_int(1)), CLCD_BAD_ARGUMENT},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        ASSERT_REFUSED(cases[i].status, "argument 1 of increment",
                       clcd_invoke(kernel, NULL, &cases[i].operand, 1, NULL));
    ASSERT_REFUSED(CLCD_BAD_ARGUMENT, "takes 1 argument, not 2",
                   clcd_invoke(kernel, NULL, CLCD_OPERANDS(out, out), NULL));
    cr_assert_eq(x, 5);

    ASSERT_OK(clcd_seal(fixture_buffer("sealed", CLCD_INT, 1, NULL)));
    ASSERT_STATUS(CLCD_READ_ONLY, clcd_invoke(kernel, CLCD_WITH(clcd_invoke_options, .repeat = 5),
                                              CLCD_OPERANDS(clcd_operand_named("sealed")), NULL));
    ASSERT_OK(clcd_invoke(kernel, NULL, &out, 1, NULL));
    cr_assert_eq(x, 1);
}

Test(invoke, textures_go_in_and_come_out)
{
    clcd_kernel *kernel = fixture_kernel(
        test_connection, "kernel void invert(read_only image2d_t in, write_only image2d_t out,"
                         "                   write_only image2d_t marked, sampler_t sampler) {"
                         "  int2 at = (int2)(get_global_id(0), get_global_id(1));"
                         "  write_imagef(out, at, 1 - read_imagef(in, sampler, at + (int2)(1, 0)));"
                         "  if (at.x == at.y) write_imagef(marked, at, (float4)(1)); }");
    const uint64_t extents[][2] = {{1, 1}, {7, 3}, {257, 13}};
    static uint8_t in[257 * 13], out[257 * 13], marked[257 * 13];
    for (size_t i = 0; i < LENGTH(extents); i++) {
        uint64_t width = extents[i][0], height = extents[i][1];
        for (size_t at = 0; at < width * height; at++)
            in[at] = marked[at] = (uint8_t)random_bits();
        ASSERT_OK(clcd_invoke(
            kernel,
            CLCD_WITH(clcd_invoke_options, .dimensions = 2, .global = {width, height},
                      .local = {1, 1}),
            CLCD_OPERANDS(clcd_operand_texture(CLCD_IN, grey, in, width, height),
                          clcd_operand_texture(CLCD_OUT, grey, out, width, height),
                          clcd_operand_texture(CLCD_INOUT, grey, marked, width, height),
                          clcd_operand_arg(clcd_arg_sampler(CLCD_ADDRESS_CLAMP_TO_EDGE, 0))),
            NULL));
        for (size_t at = 0; at < width * height; at++) {
            cr_assert_eq(out[at], 255 - in[at % width + 1 < width ? at + 1 : at]);
            cr_assert_eq(marked[at], at % width == at / width ? 255 : in[at]);
        }
    }
}

Test(invoke, an_image_is_written_read_and_sampled)
{
    clcd_image_format formats[256];
    size_t count, found = 0;
    ASSERT_OK(clcd_image_formats(test_connection, CLCD_IMAGE_2D, CLCD_ACCESS_READ_WRITE, formats,
                                 LENGTH(formats), &count));
    for (size_t i = 0; i < count && i < LENGTH(formats); i++)
        found += formats[i].order == grey.order && formats[i].channel_type == grey.channel_type;
    cr_assert_geq(found, 1);

    clcd_buffer *image;
    const uint8_t pixels[] = {0, 51, 102, 255};
    uint8_t back[4];
    ASSERT_OK(clcd_image_create(
        test_connection,
        CLCD_WITH(clcd_image_options, .kind = CLCD_IMAGE_2D, .format = grey, .extent = {4, 1}),
        &image));
    ASSERT_OK(clcd_write_region(image, pixels, NULL));
    ASSERT_OK(clcd_read_region(image, back, NULL));
    cr_assert_arr_eq(back, pixels, sizeof back);

    clcd_kernel *kernel = fixture_kernel(
        test_connection, "kernel void sample(read_only image2d_t image, sampler_t sampler, float x,"
                         "                   global float *out) {"
                         "  *out = read_imagef(image, sampler, (float2)(x, 0.5f)).x; }");
    const struct {
        clcd_arg sampler;
        double x, expected;
    } cases[] = {
        {clcd_arg_sampler(CLCD_ADDRESS_CLAMP, 0), 5.5, 0},
        {clcd_arg_sampler(CLCD_ADDRESS_CLAMP_TO_EDGE, 0), 5.5, 1},
        {clcd_arg_sampler(CLCD_ADDRESS_CLAMP_TO_EDGE, CLCD_SAMPLER_LINEAR), 2, 0.3},
        {clcd_arg_sampler(CLCD_ADDRESS_REPEAT, CLCD_SAMPLER_NORMALIZED), 1.375, 0.2},
        {clcd_arg_sampler(CLCD_ADDRESS_MIRRORED_REPEAT, CLCD_SAMPLER_NORMALIZED), 1.375, 0.4},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        float out = -1;
        ASSERT_OK(clcd_invoke(kernel,
                              CLCD_WITH(clcd_invoke_options, .dimensions = 1, .global = {1}),
                              CLCD_OPERANDS(clcd_operand_arg(clcd_arg_buffer(image)),
                                            clcd_operand_arg(cases[i].sampler),
                                            clcd_operand_arg(clcd_arg_float(cases[i].x)),
                                            clcd_operand_array(CLCD_OUT, CLCD_FLOAT, &out, 1)),
                              NULL));
        cr_assert(fabs(out - cases[i].expected) < 1e-3, "case %zu gives %g", i, out);
    }
    clcd_buffer_release(image);
}

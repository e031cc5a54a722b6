/* Blurs a grey texture in one call, and prints it with the kernel's time. */
#include <clcd.h>
#include <stdio.h>

#define WIDTH 9
#define HEIGHT 5
#define RUNS 10

static const char source[] =
    "kernel void blur(read_only image2d_t in, sampler_t sampler, write_only image2d_t out)\n"
    "{\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    float4 sum = 0;\n"
    "    for (int i = 0; i < 9; i++)\n"
    "        sum += read_imagef(in, sampler, at + (int2)(i % 3 - 1, i / 3 - 1));\n"
    "    write_imagef(out, at, sum / 9);\n"
    "}\n";

int main(void)
{
    const clcd_image_format grey = {CLCD_ORDER_R, CLCD_CHANNEL_UNORM_INT8};
    const uint8_t sharp[HEIGHT][WIDTH] = {[2] = {[3] = 90, [4] = 180}};
    uint8_t blurred[HEIGHT][WIDTH];
    clcd_connection *connection = NULL;
    clcd_kernel *kernel = NULL;
    clcd_timing timing = {.struct_size = sizeof timing};

    bool failed =
        clcd_connect(NULL, &connection) || clcd_kernel_build(connection, source, NULL, &kernel) ||
        clcd_invoke(kernel,
                    CLCD_WITH(clcd_invoke_options, .dimensions = 2, .global = {WIDTH, HEIGHT},
                              .repeat = RUNS),
                    CLCD_OPERANDS(clcd_operand_texture(CLCD_IN, grey, sharp, WIDTH, HEIGHT),
                                  clcd_operand_arg(clcd_arg_sampler(CLCD_ADDRESS_CLAMP, 0)),
                                  clcd_operand_texture(CLCD_OUT, grey, blurred, WIDTH, HEIGHT)),
                    &timing);
    if (failed) {
        fprintf(stderr, "blur: %s\n%s", clcd_error_message(), clcd_error_log());
    } else {
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            printf("%3d%c", blurred[i / WIDTH][i % WIDTH], (i + 1) % WIDTH ? ' ' : '\n');
        printf("%.1f microseconds a run\n", timing.duration / RUNS * 1e6);
    }
    clcd_kernel_release(kernel);
    clcd_disconnect(connection);
    return failed;
}

/* Uploads an array, runs a kernel on it and reads the result. */
#include <clcd.h>
#include <stdio.h>

int main(void)
{
    const char *source =
        "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }";
    float x[] = {1, 2, 3, 4};
    clcd_connection *connection = NULL;
    clcd_kernel *kernel = NULL;
    clcd_buffer *buffer = NULL;
    bool failed = clcd_connect(NULL, &connection) ||
                  clcd_kernel_build(connection, source, "scale", &kernel) ||
                  clcd_upload(connection, NULL, CLCD_FLOAT, 4, x, &buffer) ||
                  clcd_run(kernel, 4, CLCD_ARGS(clcd_arg_buffer(buffer), clcd_arg_float(2.5))) ||
                  clcd_read(buffer, 0, x, sizeof x);
    if (failed)
        fprintf(stderr, "%s\n%s", clcd_error_message(), clcd_error_log());
    else
        printf("%g %g %g %g\n", x[0], x[1], x[2], x[3]);
    clcd_buffer_release(buffer);
    clcd_kernel_release(kernel);
    clcd_disconnect(connection);
    return failed;
}

/* One of four processes that each run a kernel of their own on the shared buffer "points". */
#include "demo.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    JOB_COUNT = 4,
    PATIENCE_MS = 120000
};

#define KERNEL(body)                                                  \
    "kernel void job(global const float4 *points, global float *out)" \
    "{ float4 p = points[get_global_id(0)]; out[get_global_id(0)] = " body "; }"

static double radius(struct point p)
{
    return sqrt((double)p.x * p.x + (double)p.y * p.y + (double)p.z * p.z);
}

static double inertia(struct point p)
{
    return p.mass * ((double)p.x * p.x + (double)p.y * p.y);
}

static double potential(struct point p)
{
    return -p.mass / (radius(p) + 0.5);
}

static double wave(struct point p)
{
    return sin(3.0 * p.x) * cos(2.0 * p.y) * exp((double)p.z);
}

static const struct job {
    const char *name;
    const char *source;
    double (*on_cpu)(struct point);
} jobs[JOB_COUNT] = {
    {"radius", KERNEL("length(p.xyz)"), radius},
    {"inertia", KERNEL("p.w * dot(p.xy, p.xy)"), inertia},
    {"potential", KERNEL("-p.w / (length(p.xyz) + 0.5f)"), potential},
    {"wave", KERNEL("sin(3 * p.x) * cos(2 * p.y) * exp(p.z)"), wave},
};

static float results[POINT_COUNT];

static const struct job *find_job(const char *name)
{
    for (size_t i = 0; i < JOB_COUNT; i++)
        if (strcmp(jobs[i].name, name) == 0)
            return &jobs[i];
    errx(2, "usage: demo-compute radius|inertia|potential|wave");
}

/* Each process names its output after its job. When all four names exist, all four are ready. */
static void await_the_others(clcd_connection *connection)
{
    for (size_t i = 0; i < JOB_COUNT; i++)
        check(clcd_wait(connection, jobs[i].name, 0, PATIENCE_MS, NULL));
}

static clcd_profile run_timed(clcd_kernel *kernel)
{
    clcd_event *event = NULL;
    clcd_profile profile = {.struct_size = sizeof profile};
    check(clcd_launch_async(kernel, NULL, CLCD_WITH(clcd_command, .flags = CLCD_COMMAND_PROFILE),
                            &event));
    check(clcd_event_profile(event, CLCD_FOREVER, &profile));
    clcd_event_release(event);
    return profile;
}

static void compare_with_cpu(const struct job *job)
{
    for (uint32_t i = 0; i < POINT_COUNT; i++) {
        double expected = job->on_cpu(point_at(i));
        if (!(fabs(results[i] - expected) <= 1e-5))
            errx(1, "%s of point %u is %.7g; the CPU says %.7g", job->name, i, results[i],
                 expected);
    }
}

int main(int count, char **arguments)
{
    const struct job *job = find_job(count == 2 ? arguments[1] : "");
    clcd_connection *connection = NULL;
    clcd_buffer *points = NULL;
    clcd_buffer *out = NULL;
    clcd_kernel *kernel = NULL;

    check(clcd_connect(NULL, &connection));
    check(clcd_buffer_open(connection, "points", CLCD_ACCESS_READ, 0, &points));
    check(clcd_kernel_build(connection, job->source, NULL, &kernel));
    check(clcd_buffer_create(connection, job->name, CLCD_FLOAT, POINT_COUNT, &out));
    check(clcd_kernel_set(kernel, 0, CLCD_ARGS(clcd_arg_buffer(points), clcd_arg_buffer(out))));

    await_the_others(connection);
    clcd_profile profile = run_timed(kernel);
    check(clcd_read(out, 0, results, sizeof results));
    compare_with_cpu(job);
    printf("  process %d: %-9s waited %8.3f ms, ran %7.3f ms; %d results agree with the CPU\n",
           (int)getpid(), job->name, (double)(profile.start - profile.queued) / 1e6,
           (double)(profile.end - profile.start) / 1e6, POINT_COUNT);

    clcd_kernel_release(kernel);
    clcd_buffer_release(out);
    clcd_buffer_release(points);
    clcd_disconnect(connection);
    return 0;
}

/* Splits one job across all devices: each takes the next chunk when it has finished its last, so a
 * faster device does more. The job is to find each point's nearest centre.
 *
 * PoCL offers two devices to a daemon that starts with POCL_DEVICES="pthread pthread". */
#include <clcd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#define POINTS 1000003
#define DIM 3
#define CENTRES 16
#define CHUNK 16384
#define MOST_DEVICES 16

/* The host keeps an array of structs. The kernel gets a struct of arrays, which a GPU prefers. */
static const char source[] =
    "kernel void nearest(global const int *points, global const int *centres,\n"
    "                    global int *labels, uint count)\n"
    "{\n"
    "    size_t k = get_global_id(0);\n"
    "    if (k >= count)\n"
    "        return;\n"
    "    int3 point = (int3)(points[k], points[count + k], points[2 * count + k]);\n"
    "    int least = INT_MAX;\n"
    "    for (int c = 0; c < 16; c++) {\n"
    "        int3 d = point - vload3(c, centres);\n"
    "        int distance = d.x * d.x + d.y * d.y + d.z * d.z;\n"
    "        if (distance < least) {\n"
    "            least = distance;\n"
    "            labels[k] = c;\n"
    "        }\n"
    "    }\n"
    "}\n";

static int32_t points[POINTS][DIM]; /* the first few are also the centres */
static int32_t labels[POINTS];
static atomic_size_t next_point;

struct device {
    pthread_t thread;
    clcd_connection *connection;
    clcd_kernel *kernel;
    clcd_buffer *centres;
    clcd_mirror *points;
    clcd_mirror *labels;
    unsigned chunks;
    bool failed;
};

static bool report(void)
{
    fprintf(stderr, "split: %s\n%s", clcd_error_message(), clcd_error_log());
    return true;
}

static bool open_device(struct device *device, size_t index)
{
    char number[24];
    snprintf(number, sizeof number, "%zu", index);
    return clcd_connect(CLCD_WITH(clcd_connect_options, .device = number), &device->connection) ||
           clcd_kernel_build(device->connection, source, NULL, &device->kernel) ||
           clcd_upload(device->connection, NULL, CLCD_INT, (uint64_t)CENTRES * DIM, points,
                       &device->centres) ||
           clcd_mirror_create(device->connection, CLCD_INT, &device->points) ||
           clcd_mirror_create(device->connection, CLCD_INT, &device->labels);
}

static void close_device(struct device *device)
{
    clcd_mirror_release(device->labels);
    clcd_mirror_release(device->points);
    clcd_buffer_release(device->centres);
    clcd_kernel_release(device->kernel);
    clcd_disconnect(device->connection);
}

/* The mirrors keep their memory from chunk to chunk. Only the last chunk has another size. */
static bool label_chunk(struct device *device, size_t start, size_t end)
{
    const clcd_slice *in = CLCD_WITH(clcd_slice, .points = POINTS, .dim = DIM, .start = start,
                                     .end = end, .layout = CLCD_LAYOUT_AOS_TO_SOA);
    const clcd_slice *out =
        CLCD_WITH(clcd_slice, .points = POINTS, .dim = 1, .start = start, .end = end);
    return clcd_mirror_init_slice(device->points, points, in) ||
           clcd_mirror_resize(device->labels, end - start) ||
           clcd_kernel_set(device->kernel, 0,
                           CLCD_ARGS(clcd_arg_buffer(clcd_mirror_buffer(device->points)),
                                     clcd_arg_buffer(device->centres),
                                     clcd_arg_buffer(clcd_mirror_buffer(device->labels)),
                                     clcd_arg_uint(end - start))) ||
           clcd_launch_items_async(device->kernel, end - start, 0, CLCD_ITEMS_ROUND_UP, NULL,
                                   NULL) ||
           clcd_mirror_read(device->labels) || clcd_mirror_store_slice(device->labels, labels, out);
}

static void *pull_chunks(void *context)
{
    struct device *device = context;
    size_t start;
    while (!device->failed && (start = atomic_fetch_add(&next_point, CHUNK)) < POINTS) {
        device->failed =
            label_chunk(device, start, start + CHUNK < POINTS ? start + CHUNK : POINTS) && report();
        device->chunks++;
    }
    return NULL;
}

static int nearest_on_host(const int32_t *point)
{
    int best = 0;
    int32_t least = INT32_MAX;
    for (int c = 0; c < CENTRES; c++) {
        int32_t distance = 0;
        for (int d = 0; d < DIM; d++)
            distance += (point[d] - points[c][d]) * (point[d] - points[c][d]);
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    return best;
}

static bool run_job(struct device *devices, size_t count)
{
    size_t started = 0;
    while (started < count &&
           pthread_create(&devices[started].thread, NULL, pull_chunks, &devices[started]) == 0)
        started++;
    bool failed = false;
    for (size_t i = 0; i < started; i++) {
        pthread_join(devices[i].thread, NULL);
        const clcd_device_info *about = clcd_connection_about(devices[i].connection)->device;
        printf("device %u took %u chunks (%s)\n", about->index, devices[i].chunks, about->name);
        failed |= devices[i].failed;
    }
    size_t right = 0;
    for (size_t i = 0; i < POINTS; i++)
        right += labels[i] == nearest_on_host(points[i]);
    printf("%zu of %d labels agree with the host's\n", right, POINTS);
    return failed || right != POINTS;
}

int main(void)
{
    uint32_t noise = 1;
    for (size_t i = 0; i < (size_t)POINTS * DIM; i++) {
        noise = noise * 1664525 + 1013904223;
        points[i / DIM][i % DIM] = (int32_t)(noise >> 22);
    }

    clcd_device_list *list;
    if (clcd_devices(NULL, &list))
        return report();
    struct device devices[MOST_DEVICES] = {0};
    size_t count = 0;
    bool failed = false;
    for (size_t i = 0; i < clcd_device_list_count(list) && count < MOST_DEVICES && !failed; i++) {
        if (clcd_device_list_at(list, i)->present)
            failed = open_device(&devices[count++], i) && report();
    }
    clcd_device_list_release(list);

    failed = failed || run_job(devices, count);
    for (size_t i = 0; i < count; i++)
        close_device(&devices[i]);
    return failed;
}

/* The workloads that move or read much data. */
#include "device.h"
#include "memory.h"
#include "workload.h"

#include <math.h>
#include <string.h>

/* A prime, so that a piece in the wrong place shows. The values are exact as floats. */
enum {
    PERIOD = 1000003
};

static struct buffer *buffer;
static struct buffer *twin;
static float *host;
static size_t count;
static uint32_t rounds;

/* The first element counts the rounds, which a transfer that did nothing would not keep up with. */
static void check_pattern(void)
{
    if (host[0] != (float)rounds)
        errx(1, "wrong result: the data is of round %g, not %u", host[0], rounds);
    for (size_t i = 1; i < count; i++)
        if (host[i] != (float)(i % PERIOD))
            errx(1, "wrong result: element %zu is %g, not %zu", i, host[i], i % PERIOD);
}

static void upload_pattern(const struct settings *settings)
{
    count = settings->size / sizeof(float);
    host = settings->pinned ? pinned_new(settings->size) : memory_new(settings->size);
    for (size_t i = 0; i < count; i++)
        host[i] = (float)(i % PERIOD);
    buffer = buffer_new(settings->size);
    buffer_write(buffer, host, settings->size);
}

static void download_and_verify(const struct settings *settings)
{
    memset(host, 0xff, settings->size);
    buffer_read(buffer, host, settings->size);
    check_pattern();
    buffer_free(buffer);
}

static void write_round(const struct settings *settings)
{
    host[0] = (float)++rounds;
    buffer_write(buffer, host, settings->size);
}

static void read_prepare(const struct settings *settings)
{
    upload_pattern(settings);
    buffer_read(buffer, host, settings->size);
}

static void read_round(const struct settings *settings)
{
    host[count - 1] = -1;
    buffer_read(buffer, host, settings->size);
    if (host[count - 1] < 0)
        errx(1, "wrong result: the read returned before its last element");
}

static void copy_round(const struct settings *settings)
{
    buffer_copy(twin, buffer, settings->size);
}

static void copy_prepare(const struct settings *settings)
{
    upload_pattern(settings);
    twin = buffer_new(settings->size);
    copy_round(settings);
}

static void copy_verify(const struct settings *settings)
{
    buffer_free(buffer);
    buffer = twin;
    download_and_verify(settings);
}

static void churn_round(const struct settings *settings)
{
    buffer = buffer_new(settings->size);
    buffer_fill(buffer, (float)++rounds, settings->size);
    buffer_read(buffer, host, settings->size);
    buffer_free(buffer);
    for (size_t i = 0; i < count; i += 1021)
        if (host[i] != (float)rounds)
            errx(1, "wrong result: element %zu is %g, not %u", i, host[i], rounds);
}

static void churn_prepare(const struct settings *settings)
{
    count = settings->size / sizeof(float);
    host = memory_new(settings->size);
    churn_round(settings);
}

static double expected[8];
static enum reduction reduction;

static void reduce_round(const struct settings *settings)
{
    double result[8] = {0};
    buffer_reduce(buffer, reduction, settings->size, result);
    double tolerance = reduction == REDUCTION_SUM ? 1e-5 : 0;
    for (size_t i = 0; i < 8; i++)
        if (!(fabs(result[i] - expected[i]) <= tolerance * fabs(expected[i])))
            errx(1, "wrong result: %.9g, not %.9g", result[i], expected[i]);
}

/* The extremes lie in the last vertex and the middle one, where a partial pass would miss them. */
static void reduce_prepare(const struct settings *settings)
{
    const float lowest[] = {-1, -2, -3};
    const float highest[] = {PERIOD + 1, PERIOD + 2, PERIOD + 3};
    upload_pattern(settings);
    memcpy(&host[count / 8 * 4], lowest, sizeof lowest);
    memcpy(&host[count - 4], highest, sizeof highest);
    buffer_write(buffer, host, settings->size);

    if (strcmp(settings->workload, "bbox") == 0) {
        reduction = REDUCTION_BBOX;
        for (size_t i = 0; i < 3; i++) {
            expected[i] = lowest[i];
            expected[4 + i] = highest[i];
        }
    } else if (strcmp(settings->workload, "max") == 0) {
        reduction = REDUCTION_MAX;
        expected[0] = highest[2];
    } else {
        reduction = REDUCTION_SUM;
        for (size_t i = 0; i < count; i++)
            expected[0] += host[i];
    }
    reduce_round(settings);
}

static void reduce_verify(const struct settings *settings)
{
    reduce_round(settings);
    buffer_free(buffer);
}

const struct workload data_workloads[] = {
    {"write", upload_pattern, write_round, download_and_verify},
    {"read", read_prepare, read_round, download_and_verify},
    {"copy", copy_prepare, copy_round, copy_verify},
    {"churn", churn_prepare, churn_round, NULL},
    {"sum", reduce_prepare, reduce_round, reduce_verify},
    {"max", reduce_prepare, reduce_round, reduce_verify},
    {"bbox", reduce_prepare, reduce_round, reduce_verify},
    {0},
};

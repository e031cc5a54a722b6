#include "client/ctl/output/units.h"

#include <inttypes.h>

#include "client/ctl/heap.h"

/* Divides by 1024 until less than 1000 is left, and returns the prefix for that. */
static char scale_size(double *size)
{
    const char *prefix = " KMGTPE";
    for (; *size >= 999.95; prefix++)
        *size /= 1024;
    return *prefix;
}

char *units_size(uint64_t bytes)
{
    if (bytes < 1024)
        return heap_format("%" PRIu64 " B", bytes);
    double size = (double)bytes;
    char prefix = scale_size(&size);
    return heap_format("%.1f %ciB", size, prefix);
}

char *units_short_size(uint64_t bytes)
{
    if (bytes < 1000)
        return heap_format("%" PRIu64 "B", bytes);
    double size = (double)bytes;
    char prefix = scale_size(&size);
    return heap_format("%.*f%c", size < 9.95, size, prefix);
}

static char *short_time(uint64_t nanoseconds)
{
    static const char *const names[] = {"us", "ms", "s"};
    if (nanoseconds < 1000)
        return heap_format("%" PRIu64 " ns", nanoseconds);
    double time = (double)nanoseconds / 1000;
    size_t unit = 0;
    for (; time >= 999.5 && unit + 1 < COUNT_OF(names); unit++)
        time /= 1000;
    return heap_format("%.*f %s", (time < 99.95) + (time < 9.995), time, names[unit]);
}

char *units_time(uint64_t nanoseconds)
{
    uint64_t seconds = nanoseconds / 1000000000;
    uint64_t minutes = seconds / 60;
    uint64_t hours = minutes / 60;
    if (minutes == 0)
        return short_time(nanoseconds);
    if (hours == 0)
        return heap_format("%" PRIu64 "m%02" PRIu64 "s", minutes, seconds % 60);
    if (hours < 24)
        return heap_format("%" PRIu64 "h%02" PRIu64 "m", hours, minutes % 60);
    return heap_format("%" PRIu64 "d%02" PRIu64 "h", hours / 24, hours % 24);
}

char *units_shape(const uint64_t *shape, size_t rank)
{
    char *text = NULL;
    for (size_t i = 0; i < rank; i++)
        heap_append(&text, "x", "%" PRIu64, shape[i]);
    return text ? text : heap_copy("scalar");
}

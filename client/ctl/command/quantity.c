#include "client/ctl/command/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "client/ctl/heap.h"

/* Some thirty years, so that a time in nanoseconds cannot wrap. */
#define LONGEST_MILLISECONDS 1e12

/* Returns what follows the count, or NULL. */
static const char *take_count(const char *text, uint64_t *count)
{
    static const char prefixes[] = "KMGT";
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    if (errno != 0)
        return NULL;
    const char *prefix = *end ? strchr(prefixes, *end) : NULL;
    if (!prefix)
        return end;
    uint64_t factor = UINT64_C(1024) << (10 * (prefix - prefixes));
    return __builtin_mul_overflow(*count, factor, count) ? NULL : end + 1;
}

bool quantity_count(const char *text, uint64_t *count)
{
    const char *rest = take_count(text, count);
    return rest && *rest == '\0';
}

bool quantity_shape(const char *text, struct shape *shape)
{
    /* "0x10" is more likely a number in hexadecimal than an empty shape. */
    if (strncmp(text, "0x", 2) == 0)
        return false;
    for (shape->rank = 0; shape->rank < CLCD_MAX_RANK; text++) {
        text = take_count(text, &shape->lengths[shape->rank++]);
        if (!text || (*text != ',' && *text != 'x'))
            return text && *text == '\0';
    }
    return false;
}

bool quantity_milliseconds(const char *text, int64_t *milliseconds)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"", 1e3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 3.6e6}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(units) && unit != text; i++) {
        /* The factor keeps 0.07 s, which is a little more in binary, from becoming 71 ms. */
        double rounded = ceil(number * units[i].milliseconds * (1 - 1e-15));
        if (strcmp(unit, units[i].name) == 0 && number >= 0 && rounded <= LONGEST_MILLISECONDS) {
            *milliseconds = (int64_t)rounded;
            return true;
        }
    }
    return false;
}

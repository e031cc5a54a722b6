#include "daemon/broker/quantity.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "proto/clock.h"

#define DIGITS "0123456789"

static const struct unit {
    enum quantity_kind kind;
    const char *spellings[3];
    uint64_t factor;
} units[] = {
    {QUANTITY_COUNT, {""}, 1},
    {QUANTITY_SIZE, {"", "B"}, 1},
    {QUANTITY_SIZE, {"K", "KB", "KiB"}, KIB},
    {QUANTITY_SIZE, {"M", "MB", "MiB"}, MIB},
    {QUANTITY_SIZE, {"G", "GB", "GiB"}, GIB},
    {QUANTITY_SIZE, {"T", "TB", "TiB"}, 1024 * GIB},
    {QUANTITY_TIME, {"ms"}, MILLISECOND},
    {QUANTITY_TIME, {"", "s", "sec"}, SECOND},
    {QUANTITY_TIME, {"m", "min"}, 60 * SECOND},
    {QUANTITY_TIME, {"h"}, 3600 * SECOND},
    {QUANTITY_TIME, {"d"}, 86400 * SECOND},
};

static const char *const examples[] = {
    [QUANTITY_COUNT] = "a whole number",
    [QUANTITY_SIZE] = "a size such as 512M or 8G",
    [QUANTITY_TIME] = "a time such as 250ms, 30s, 10m or 2h",
};

bool quantity_parse_digits(struct span text, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9' ||
            __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, text.data[i] - '0', number))
            return false;
    }
    return text.size > 0;
}

static uint64_t factor_of(enum quantity_kind kind, const char *spelling)
{
    for (const struct unit *unit = units; unit < units + sizeof units / sizeof *units; unit++) {
        for (size_t i = 0; unit->kind == kind && i < 3 && unit->spellings[i]; i++) {
            if (strcasecmp(unit->spellings[i], spelling) == 0)
                return unit->factor;
        }
    }
    return 0;
}

/* Rounds up, so that a tiny limit does not turn into none. */
static uint64_t fraction_of(struct span digits, uint64_t factor)
{
    uint64_t value = 0;
    for (size_t i = digits.size; i-- > 0;)
        value = (value + (uint64_t)(digits.data[i] - '0') * factor + 9) / 10;
    return value;
}

bool quantity_parse(enum quantity_kind kind, const char *text, uint64_t *value,
                    struct failure *failure)
{
    *value = 0;
    if (strcasecmp(text, "none") == 0)
        return true;
    struct span whole = {text, strspn(text, DIGITS)};
    struct span fraction = {text + whole.size, 0};
    if (*fraction.data == '.')
        fraction = (struct span){fraction.data + 1, strspn(fraction.data + 1, DIGITS)};
    const char *unit = fraction.data + fraction.size;
    uint64_t factor = factor_of(kind, unit + strspn(unit, " "));
    if (whole.size == 0 || factor == 0 || (factor == 1 && fraction.size > 0))
        return fail(failure, ERROR_BAD_REQUEST, "\"%s\" is not %s, or none", text, examples[kind]);
    if (!quantity_parse_digits(whole, value) || __builtin_mul_overflow(*value, factor, value) ||
        __builtin_add_overflow(*value, fraction_of(fraction, factor), value) || *value > INT64_MAX)
        return fail(failure, ERROR_OUT_OF_RANGE, "\"%s\" is too large; write none for no limit",
                    text);
    return true;
}

struct time_text quantity_time_text(uint64_t nanoseconds)
{
    struct time_text result;
    uint64_t tenths = nanoseconds / (SECOND / 10);
    if (nanoseconds < SECOND)
        (void)snprintf(result.text, sizeof result.text, "%" PRIu64 " ms",
                       nanoseconds / MILLISECOND);
    else if (tenths % 10 == 0)
        (void)snprintf(result.text, sizeof result.text, "%" PRIu64 " s", tenths / 10);
    else
        (void)snprintf(result.text, sizeof result.text, "%" PRIu64 ".%" PRIu64 " s", tenths / 10,
                       tenths % 10);
    return result;
}

#include "proto/element.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const struct {
    const char *name;
    uint8_t size;
    bool has_vectors;
    int64_t lowest;
    uint64_t highest;
} scalars[SCALAR_COUNT] = {
    [SCALAR_BYTE] = {"byte", 1, false, 0, UINT8_MAX},
    [SCALAR_BOOL] = {"bool", 1, false, 0, 1},
    [SCALAR_CHAR] = {"char", 1, true, INT8_MIN, INT8_MAX},
    [SCALAR_UCHAR] = {"uchar", 1, true, 0, UINT8_MAX},
    [SCALAR_SHORT] = {"short", 2, true, INT16_MIN, INT16_MAX},
    [SCALAR_USHORT] = {"ushort", 2, true, 0, UINT16_MAX},
    [SCALAR_INT] = {"int", 4, true, INT32_MIN, INT32_MAX},
    [SCALAR_UINT] = {"uint", 4, true, 0, UINT32_MAX},
    [SCALAR_LONG] = {"long", 8, true, INT64_MIN, INT64_MAX},
    [SCALAR_ULONG] = {"ulong", 8, true, 0, UINT64_MAX},
    [SCALAR_SIZE_T] = {"size_t", 8, false, 0, UINT64_MAX},
    [SCALAR_HALF] = {"half", 2, true, -1, 0},
    [SCALAR_FLOAT] = {"float", 4, true, -1, 0},
    [SCALAR_DOUBLE] = {"double", 8, true, -1, 0},
};

union scalar_bits {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
};

static unsigned parse_width(struct span suffix)
{
    if (suffix.size == 0)
        return 1;
    if (suffix.size == 1 && suffix.data[0] && strchr("2348", suffix.data[0]))
        return (unsigned)(suffix.data[0] - '0');
    return span_is(suffix, "16") ? 16 : 0;
}

bool element_parse(struct span name, struct element *element)
{
    /* Backwards, because floats are the most frequent. */
    for (int scalar = SCALAR_COUNT - 1; scalar >= 0 && name.size > 0; scalar--) {
        if (name.data[0] != scalars[scalar].name[0])
            continue;
        size_t length = strlen(scalars[scalar].name);
        if (name.size < length || memcmp(name.data, scalars[scalar].name, length) != 0)
            continue;
        unsigned width = parse_width((struct span){name.data + length, name.size - length});
        *element = (struct element){(enum scalar)scalar, width};
        return width == 1 || (width > 1 && scalars[scalar].has_vectors);
    }
    return false;
}

bool element_choose(struct span name, struct element *element, struct failure *failure)
{
    return element_parse(name.data ? name : span_of("byte"), element) ||
           fail(failure, ERROR_BAD_REQUEST,
                "\"%.*s\" is no element type; use byte, bool, size_t, or one of char, uchar, "
                "short, ushort, int, uint, long, ulong, half, float and double, optionally with "
                "2, 3, 4, 8 or 16 after it",
                SPAN_FORMAT(name));
}

struct element_name element_name(struct element element)
{
    struct element_name name;
    /* A zero precision prints nothing for zero. */
    (void)snprintf(name.text, sizeof name.text, "%s%.0u", scalars[element.scalar].name,
                   element.width == 1 ? 0 : element.width);
    return name;
}

size_t element_size(struct element element)
{
    return scalar_size(element.scalar) * (element.width == 3 ? 4 : element.width);
}

bool element_array_size(struct element element, struct uints shape, uint64_t *size,
                        struct failure *failure)
{
    if (shape.count > LIMIT_RANK)
        return fail(failure, ERROR_LIMIT_EXCEEDED, "a shape has at most %d dimensions, not %zu",
                    LIMIT_RANK, shape.count);
    *size = element_size(element);
    for (size_t i = 0; i < shape.count; i++) {
        if (__builtin_mul_overflow(*size, shape.items[i], size) || *size > INT64_MAX)
            return fail(failure, ERROR_OUT_OF_RANGE, "the shape needs more than 2^63 bytes");
    }
    return true;
}

size_t scalar_size(enum scalar scalar)
{
    return scalars[scalar].size;
}

bool scalar_is_float(enum scalar scalar)
{
    return scalar == SCALAR_HALF || scalar == SCALAR_FLOAT || scalar == SCALAR_DOUBLE;
}

bool scalar_is_signed(enum scalar scalar)
{
    return scalars[scalar].lowest < 0;
}

uint16_t half_from_double(double value)
{
    unsigned sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (isnan(value))
        return (uint16_t)(sign | 0x7e00);
    if (magnitude >= 65520.0)
        return (uint16_t)(sign | 0x7c00);
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    /* The leading one, and any carry from rounding, add to the exponent's field. */
    unsigned significand = (unsigned)nearbyint(ldexp(magnitude, 10 - exponent));
    return (uint16_t)(sign | (((unsigned)(exponent + 14) << 10) + significand));
}

double half_to_double(uint16_t half)
{
    int exponent = half >> 10 & 0x1f;
    int fraction = half & 0x3ff;
    double magnitude = exponent == 0   ? ldexp(fraction, -24)
                       : exponent < 31 ? ldexp(fraction + 0x400, exponent - 25)
                       : fraction      ? NAN
                                       : INFINITY;
    return half & 0x8000 ? -magnitude : magnitude;
}

static bool is_real(const msgpack_object *number)
{
    return number->type == MSGPACK_OBJECT_FLOAT32 || number->type == MSGPACK_OBJECT_FLOAT64;
}

/* A long double holds every 64-bit integer and every double, so a value is rounded only once. */
static bool exact_value(const msgpack_object *number, long double *value)
{
    if (is_real(number))
        *value = number->via.f64;
    else if (number->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *value = number->via.u64;
    else if (number->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        *value = number->via.i64;
    else if (number->type == MSGPACK_OBJECT_BOOLEAN)
        *value = number->via.boolean;
    else
        return false;
    return true;
}

static bool float_bits(enum scalar scalar, long double value, union scalar_bits *bits,
                       struct failure *failure)
{
    double stored = (double)value;
    if (scalar == SCALAR_HALF) {
        bits->u16 = half_from_double(stored);
        stored = half_to_double(bits->u16);
    } else if (scalar == SCALAR_FLOAT) {
        bits->f32 = (float)value;
        stored = bits->f32;
    } else {
        bits->f64 = stored;
    }
    if (isinf(stored) && !isinf(value))
        return fail(failure, ERROR_OUT_OF_RANGE, "%Lg is too large for %s", value,
                    scalars[scalar].name);
    return true;
}

static bool integer_bits(enum scalar scalar, long double value, union scalar_bits *bits,
                         struct failure *failure)
{
    if (!(value >= scalars[scalar].lowest && value <= scalars[scalar].highest) ||
        value != truncl(value))
        return fail(failure, ERROR_OUT_OF_RANGE,
                    "%.*Lg does not fit %s, which holds whole numbers from %" PRId64 " to %" PRIu64,
                    value == truncl(value) ? 20 : 15, value, scalars[scalar].name,
                    scalars[scalar].lowest, scalars[scalar].highest);
    uint64_t whole = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    switch (scalars[scalar].size) {
    case 1:
        bits->u8 = (uint8_t)whole;
        break;
    case 2:
        bits->u16 = (uint16_t)whole;
        break;
    case 4:
        bits->u32 = (uint32_t)whole;
        break;
    default:
        bits->u64 = whole;
    }
    return true;
}

bool scalar_store(enum scalar scalar, const msgpack_object *number, void *target,
                  struct failure *failure)
{
    long double value;
    union scalar_bits bits = {.u64 = 0};
    if (!exact_value(number, &value))
        return fail(failure, ERROR_BAD_REQUEST, "%s needs a number", scalars[scalar].name);
    if (!(scalar_is_float(scalar) ? float_bits : integer_bits)(scalar, value, &bits, failure))
        return false;
    memcpy(target, &bits, scalars[scalar].size);
    return true;
}

msgpack_object scalar_load(enum scalar scalar, const void *source)
{
    union scalar_bits bits = {.u64 = 0};
    size_t size = scalars[scalar].size;
    memcpy(&bits, source, size);
    if (scalar_is_float(scalar)) {
        double value = size == 2 ? half_to_double(bits.u16) : size == 4 ? bits.f32 : bits.f64;
        return (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = value}};
    }
    uint64_t whole = size == 1 ? bits.u8 : size == 2 ? bits.u16 : size == 4 ? bits.u32 : bits.u64;
    if (scalar_is_signed(scalar) && whole > scalars[scalar].highest)
        return (msgpack_object){MSGPACK_OBJECT_NEGATIVE_INTEGER,
                                {.u64 = whole | ~scalars[scalar].highest}};
    return (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = whole}};
}

bool element_store(struct element element, const msgpack_object *number, void *target,
                   struct failure *failure)
{
    bool listed = number->type == MSGPACK_OBJECT_ARRAY;
    if (listed && number->via.array.size != element.width)
        return fail(failure, ERROR_BAD_REQUEST, "%s has %u component%s, not %" PRIu32,
                    element_name(element).text, element.width, element.width == 1 ? "" : "s",
                    number->via.array.size);
    memset(target, 0, element_size(element));
    for (unsigned i = 0; i < element.width; i++) {
        if (!scalar_store(element.scalar, listed ? &number->via.array.ptr[i] : number,
                          (char *)target + i * scalar_size(element.scalar), failure))
            return false;
    }
    return true;
}

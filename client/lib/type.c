#include "client/lib/type.h"

#include <pthread.h>

_Static_assert((int)CLCD_SIZE_T == SCALAR_SIZE_T && CLCD_DOUBLE + 1 == SCALAR_COUNT,
               "clcd.h must repeat the scalars");
_Static_assert(CLCD_MAX_ELEMENT_SIZE == ELEMENT_MAX_BYTES, "clcd.h must repeat the limit");

/* Empty where there is no such type. */
static struct element_name names[SCALAR_COUNT][TYPE_MAX_WIDTH];
static pthread_once_t names_once = PTHREAD_ONCE_INIT;

static void make_names(void)
{
    for (int scalar = 0; scalar < SCALAR_COUNT; scalar++) {
        for (unsigned width = 1; width <= TYPE_MAX_WIDTH; width++) {
            struct element element = {(enum scalar)scalar, width};
            struct element_name name = element_name(element);
            if (element_parse(span_of(name.text), &element))
                names[scalar][width - 1] = name;
        }
    }
}

static struct element element_of(clcd_type type)
{
    return (struct element){(enum scalar)CLCD_SCALAR_OF(type), CLCD_WIDTH_OF(type)};
}

const char *clcd_type_name(clcd_type type)
{
    if (CLCD_SCALAR_OF(type) >= SCALAR_COUNT || CLCD_WIDTH_OF(type) > TYPE_MAX_WIDTH)
        return NULL;
    pthread_once(&names_once, make_names);
    const char *name = names[CLCD_SCALAR_OF(type)][CLCD_WIDTH_OF(type) - 1].text;
    return name[0] ? name : NULL;
}

bool type_to_element(clcd_type type, struct element *element)
{
    *element = element_of(type);
    return clcd_type_name(type) ||
           refuse(ERROR_BAD_REQUEST, "%#x is no element type; see clcd_type in clcd.h", type);
}

clcd_type type_from_name(struct span name)
{
    struct element element;
    return element_parse(name, &element) ? CLCD_VECTOR(element.scalar, element.width) : CLCD_BYTE;
}

clcd_status clcd_type_parse(const char *name, clcd_type *type)
{
    struct element element;
    if (!require(name) || !require(type) ||
        !element_choose(span_of(name), &element, thread_failure()))
        return status_of(false);
    *type = CLCD_VECTOR(element.scalar, element.width);
    return CLCD_OK;
}

size_t clcd_type_size(clcd_type type)
{
    return clcd_type_name(type) ? element_size(element_of(type)) : 0;
}

bool clcd_type_is_float(clcd_type type)
{
    return clcd_type_name(type) && scalar_is_float(element_of(type).scalar);
}

bool clcd_type_is_signed(clcd_type type)
{
    return clcd_type_name(type) && !clcd_type_is_float(type) &&
           scalar_is_signed(element_of(type).scalar);
}

static bool number_to_object(clcd_number number, msgpack_object *object)
{
    if (number.kind == CLCD_NUMBER_FLOAT)
        *object = (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = number.as.f}};
    else if (number.kind == CLCD_NUMBER_INT && number.as.i < 0)
        *object = (msgpack_object){MSGPACK_OBJECT_NEGATIVE_INTEGER, {.i64 = number.as.i}};
    else if (number.kind == CLCD_NUMBER_INT || number.kind == CLCD_NUMBER_UINT)
        *object = (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = number.as.u}};
    else
        return refuse(ERROR_BAD_REQUEST, "%d is no kind of number", (int)number.kind);
    return true;
}

bool numbers_init(struct numbers *target, const clcd_number *numbers, size_t count)
{
    if (!require(numbers))
        return false;
    if (count == 0 || count > TYPE_MAX_WIDTH)
        return refuse(ERROR_BAD_REQUEST, "an element takes 1 to %d numbers, not %zu",
                      TYPE_MAX_WIDTH, count);
    if (count == 1)
        return number_to_object(numbers[0], &target->object);
    for (size_t i = 0; i < count; i++) {
        if (!number_to_object(numbers[i], &target->items[i]))
            return false;
    }
    target->object =
        (msgpack_object){MSGPACK_OBJECT_ARRAY, {.array = {(uint32_t)count, target->items}}};
    return true;
}

clcd_status clcd_element_store(clcd_type type, const clcd_number *numbers, size_t count,
                               void *element)
{
    struct element parsed;
    struct numbers given;
    char bytes[ELEMENT_MAX_BYTES] = {0};
    if (!require(element) || !type_to_element(type, &parsed) ||
        !numbers_init(&given, numbers, count) ||
        !element_store(parsed, &given.object, bytes, thread_failure()))
        return status_of(false);
    memcpy(element, bytes, element_size(parsed));
    return CLCD_OK;
}

clcd_status clcd_element_load(clcd_type type, const void *element, clcd_number *numbers)
{
    struct element parsed;
    if (!require(element) || !require(numbers) || !type_to_element(type, &parsed))
        return status_of(false);
    for (size_t i = 0; i < parsed.width; i++) {
        msgpack_object object =
            scalar_load(parsed.scalar, (const char *)element + i * scalar_size(parsed.scalar));
        if (scalar_is_float(parsed.scalar))
            numbers[i] = clcd_float(object.via.f64);
        else if (scalar_is_signed(parsed.scalar))
            numbers[i] = clcd_int(object.via.i64);
        else
            numbers[i] = clcd_uint(object.type == MSGPACK_OBJECT_BOOLEAN ? object.via.boolean
                                                                         : object.via.u64);
    }
    return CLCD_OK;
}

uint16_t clcd_half_from_double(double value)
{
    return half_from_double(value);
}

double clcd_half_to_double(uint16_t half)
{
    return half_to_double(half);
}

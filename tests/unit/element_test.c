#include <math.h>

#include "proto/element.h"
#include "tests/unit/unit.h"

#define REAL(value) (&(msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = (value)}})
#define POSITIVE(value) (&(msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = (value)}})
#define NEGATIVE(value) (&(msgpack_object){MSGPACK_OBJECT_NEGATIVE_INTEGER, {.i64 = (value)}})

static struct failure failure;

UNIT_TEST(element, names_give_sizes_and_come_back)
{
    static const struct {
        const char *name;
        size_t size;
    } cases[] = {{"byte", 1},     {"bool", 1},    {"size_t", 8},   {"char3", 4},
                 {"uchar16", 16}, {"short2", 4},  {"ushort", 2},   {"int8", 32},
                 {"uint3", 16},   {"long4", 32},  {"ulong", 8},    {"half3", 8},
                 {"float", 4},    {"float3", 16}, {"double3", 32}, {"double16", 128}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct element element;
        cr_assert(element_parse(span_of(cases[i].name), &element), "%s", cases[i].name);
        cr_expect_eq(element_size(element), cases[i].size, "%s", cases[i].name);
        struct element_name name = element_name(element);
        cr_expect_str_eq(name.text, cases[i].name);
    }
}

UNIT_TEST(element, near_misses_are_no_types)
{
    static const char *const names[] = {"",      "floa",  "float1", "float5",  "float32", "Float",
                                        "int04", "bool2", "byte4",  "size_t2", "float ",  "int160"};
    struct element element;
    for (size_t i = 0; i < COUNT(names); i++)
        cr_expect(!element_parse(span_of(names[i]), &element), "%s", names[i]);
    cr_expect(!element_parse(BYTES("float\0"), &element));
    expect_failure(element_choose(span_of("real"), &element, &failure), &failure, ERROR_BAD_REQUEST,
                   "\"real\"");
    cr_assert(element_choose(span_of(NULL), &element, &failure));
    cr_expect_eq(element.scalar, SCALAR_BYTE);
}

UNIT_TEST(element, array_sizes_cannot_wrap)
{
    struct element float3 = {SCALAR_FLOAT, 3};
    uint64_t size = 0;
    cr_expect(element_array_size(float3, UINTS(2, 3, 5), &size, &failure) && size == 480);
    cr_expect(element_array_size(float3, UINTS(7, 0), &size, &failure) && size == 0);
    cr_expect(element_array_size(float3, (struct uints){0}, &size, &failure) && size == 16);
    expect_failure(element_array_size(float3, UINTS(1ULL << 30, 1ULL << 30), &size, &failure),
                   &failure, ERROR_OUT_OF_RANGE, "2^63");
    expect_failure(element_array_size(float3, UINTS(1, 1, 1, 1, 1, 1, 1, 1, 1), &size, &failure),
                   &failure, ERROR_LIMIT_EXCEEDED, "8 dimensions");
}

UNIT_TEST(element, integers_fit_up_to_their_bounds_and_no_further)
{
    static const struct {
        enum scalar scalar;
        int64_t lowest;
        uint64_t highest;
    } cases[] = {{SCALAR_BOOL, 0, 1},          {SCALAR_CHAR, -128, 127},
                 {SCALAR_UCHAR, 0, 255},       {SCALAR_SHORT, -32768, 32767},
                 {SCALAR_USHORT, 0, 65535},    {SCALAR_INT, -2147483648, 2147483647},
                 {SCALAR_UINT, 0, 4294967295}, {SCALAR_LONG, INT64_MIN, INT64_MAX},
                 {SCALAR_ULONG, 0, UINT64_MAX}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        enum scalar scalar = cases[i].scalar;
        uint64_t stored;
        cr_assert(scalar_store(scalar, POSITIVE(cases[i].highest), &stored, &failure));
        cr_expect_eq(scalar_load(scalar, &stored).via.u64, cases[i].highest);
        cr_assert(scalar_store(scalar, NEGATIVE(cases[i].lowest), &stored, &failure));
        cr_expect_eq(scalar_load(scalar, &stored).via.i64, cases[i].lowest);
        const msgpack_object *above =
            cases[i].highest == UINT64_MAX ? REAL(0x1p64) : POSITIVE(cases[i].highest + 1);
        const msgpack_object *below = cases[i].lowest == INT64_MIN ? REAL(-0x1.0000000000001p63)
                                                                   : NEGATIVE(cases[i].lowest - 1);
        const msgpack_object *refused[] = {above, below, REAL(0.5), REAL(NAN), REAL(INFINITY)};
        for (size_t j = 0; j < COUNT(refused); j++)
            expect_failure(scalar_store(scalar, refused[j], &stored, &failure), &failure,
                           ERROR_OUT_OF_RANGE, "does not fit");
    }
}

UNIT_TEST(element, floats_round_once_and_do_not_overflow)
{
    float stored;
    /* By way of a double, this would become a tie and go down to the even 2^60. */
    cr_assert(
        scalar_store(SCALAR_FLOAT, POSITIVE((1ULL << 60) + (1ULL << 36) + 1), &stored, &failure));
    cr_expect_eq(stored, 0x1.000002p60F);
    cr_expect(scalar_store(SCALAR_FLOAT, REAL(-INFINITY), &stored, &failure) &&
              stored == -INFINITY);
    expect_failure(scalar_store(SCALAR_FLOAT, REAL(1e39), &stored, &failure), &failure,
                   ERROR_OUT_OF_RANGE, "float");
    expect_failure(scalar_store(SCALAR_HALF, POSITIVE(65520), &stored, &failure), &failure,
                   ERROR_OUT_OF_RANGE, "half");
}

UNIT_TEST(element, halves_have_the_values_of_ieee_754)
{
    cr_expect_eq(half_to_double(0x0001), 0x1p-24);
    cr_expect_eq(half_to_double(0x0400), 0x1p-14);
    cr_expect_eq(half_to_double(0x3555), 0.333251953125);
    cr_expect_eq(half_to_double(0xc000), -2.0);
    cr_expect_eq(half_to_double(0x7bff), 65504.0);
    cr_expect_eq(half_to_double(0xfc00), -INFINITY);
    cr_expect(isnan(half_to_double(0x7c01)) && isnan(half_to_double(half_from_double(NAN))));
    cr_expect_eq(half_from_double(-0.0), 0x8000);
}

UNIT_TEST(element, every_half_comes_back_and_every_tie_goes_to_even)
{
    for (uint16_t half = 0; half < 0x7bff; half++) {
        double value = half_to_double(half);
        double tie = (value + half_to_double(half + 1)) / 2;
        bool right = half_from_double(value) == half &&
                     half_from_double(-value) == (half | 0x8000) &&
                     half_from_double(tie) == half + half % 2 &&
                     half_from_double(nextafter(tie, 0)) == half &&
                     half_from_double(nextafter(tie, INFINITY)) == half + 1;
        if (!right)
            cr_assert_fail("half 0x%04x", half);
    }
}

UNIT_TEST(element, vectors_take_one_number_or_one_each)
{
    struct element int3 = {SCALAR_INT, 3};
    int32_t stored[] = {9, 9, 9, 9};
    cr_assert(element_store(int3, NEGATIVE(-7), stored, &failure));
    cr_expect_arr_eq(stored, ((int32_t[]){-7, -7, -7, 0}), sizeof stored);
    msgpack_object items[] = {*POSITIVE(1), *REAL(2), *NEGATIVE(-3)};
    msgpack_object list = {MSGPACK_OBJECT_ARRAY, {.array = {3, items}}};
    cr_assert(element_store(int3, &list, stored, &failure));
    cr_expect_arr_eq(stored, ((int32_t[]){1, 2, -3, 0}), sizeof stored);
    list.via.array.size = 2;
    expect_failure(element_store(int3, &list, stored, &failure), &failure, ERROR_BAD_REQUEST,
                   "3 components, not 2");
}

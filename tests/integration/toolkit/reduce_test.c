/* The values of minimum, maximum and sum. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tests/integration/toolkit/fixture.h"

SUITE(reduce);

/* Enough bytes for every group that a CPU device is given. */
#define MOST_BYTES 3000000

static long double value_of(clcd_number number)
{
    if (number.kind == CLCD_NUMBER_FLOAT)
        return number.as.f;
    return number.kind == CLCD_NUMBER_INT ? (long double)number.as.i : (long double)number.as.u;
}

static long double reduced(clcd_buffer *buffer, clcd_reduction reduction, uint64_t count)
{
    clcd_number result;
    ASSERT_OK(clcd_reduce(buffer, reduction, count, NULL, &result, 1));
    return value_of(result);
}

#define STORE(type, value) (*(type *)scalar = (type)(value))

/* Stores a random scalar and returns its value. Values are so chosen that every sum of them is
 * exact in a double, or for integers in 64 bits, so results must match to the last bit. */
static long double store_random(clcd_type type, void *scalar)
{
    uint64_t bits = random_bits();
    switch (type) {
    case CLCD_BOOL:
        return STORE(uint8_t, bits & 1);
    case CLCD_CHAR:
        return STORE(int8_t, bits);
    case CLCD_BYTE:
    case CLCD_UCHAR:
        return STORE(uint8_t, bits);
    case CLCD_SHORT:
        return STORE(int16_t, bits);
    case CLCD_USHORT:
        return STORE(uint16_t, bits);
    case CLCD_INT:
        return STORE(int32_t, bits);
    case CLCD_UINT:
        return STORE(uint32_t, bits);
    case CLCD_LONG:
        return STORE(int64_t, (int64_t)bits / (1 << 20));
    case CLCD_HALF:
        /* A sign, an exponent field of 14 to 17, and a fraction. */
        STORE(uint16_t, (bits & 0x83ff) | (14 + (bits >> 62)) << 10);
        return ldexp((double)(1024 + (bits & 0x3ff)), (int)(bits >> 62) - 11) *
               (bits & 0x8000 ? -1 : 1);
    case CLCD_FLOAT:
        return STORE(float, (int32_t)bits / 65536.0);
    case CLCD_DOUBLE:
        return STORE(double, (int32_t)bits / 1024.0);
    default:
        return STORE(uint64_t, bits >> 20);
    }
}

struct sample {
    clcd_type type;
    unsigned stride;
    uint64_t count;
    double *values; /* of every scalar, padding included */
    char *bytes;
    clcd_buffer *buffer;
};

static struct sample sample_of(clcd_type type, uint64_t count)
{
    size_t size = clcd_type_size(CLCD_SCALAR_OF(type));
    struct sample sample = {.type = type, .stride = clcd_type_size(type) / size, .count = count};
    sample.values = fixture_memory(count * sample.stride * sizeof(double));
    sample.bytes = fixture_memory(count * sample.stride * size);
    for (size_t i = 0; i < count * sample.stride; i++)
        sample.values[i] = (double)store_random(CLCD_SCALAR_OF(type), sample.bytes + i * size);
    sample.buffer = fixture_buffer(NULL, type, count, sample.bytes);
    return sample;
}

/* Compares all three reductions of the first `count` elements with a plain loop's. */
static void check(const struct sample *sample, uint64_t count, size_t result_count)
{
    long double expected[3][16];
    for (size_t i = 0; i < result_count; i++) {
        expected[CLCD_REDUCE_MIN][i] = INFINITY;
        expected[CLCD_REDUCE_MAX][i] = -INFINITY;
        expected[CLCD_REDUCE_SUM][i] = 0;
    }
    for (size_t i = 0; i < count * sample->stride; i++) {
        size_t into = result_count > 1 ? i % sample->stride : 0;
        if (i % sample->stride >= CLCD_WIDTH_OF(sample->type))
            continue;
        expected[CLCD_REDUCE_MIN][into] = fminl(expected[CLCD_REDUCE_MIN][into], sample->values[i]);
        expected[CLCD_REDUCE_MAX][into] = fmaxl(expected[CLCD_REDUCE_MAX][into], sample->values[i]);
        expected[CLCD_REDUCE_SUM][into] += sample->values[i];
    }
    for (clcd_reduction which = CLCD_REDUCE_MIN; which <= CLCD_REDUCE_SUM; which++) {
        clcd_number results[16];
        ASSERT_OK(clcd_reduce(sample->buffer, which, count == sample->count ? CLCD_REST : count,
                              NULL, results, result_count));
        for (size_t i = 0; i < result_count; i++)
            cr_assert(value_of(results[i]) == expected[which][i],
                      "reduction %d of %" PRIu64 " %s, result %zu: %.21Lg, not %.21Lg", which,
                      count, clcd_type_name(sample->type), i, value_of(results[i]),
                      expected[which][i]);
    }
}

Test(reduce, every_type_agrees_with_a_plain_loop_and_keeps_its_input)
{
    for (clcd_type type = CLCD_BYTE; type <= CLCD_DOUBLE; type++) {
        struct sample sample = sample_of(type, 700001 / clcd_type_size(type));
        const uint64_t counts[] = {1, 2, 47, 48, 49, 1009, FIXTURE_MOST, sample.count};
        for (size_t i = 0; i < LENGTH(counts); i++)
            check(&sample, counts[i], 1);
        for (int round = 0; round < 3; round++)
            check(&sample, 1 + random_below(sample.count), 1);
        assert_holds(sample.buffer, sample.bytes, sample.count * clcd_type_size(type));
    }
}

Test(reduce, vectors_reduce_as_a_whole_or_by_component_without_their_padding)
{
    const unsigned widths[] = {2, 3, 4, 8, 16};
    const clcd_type scalars[] = {CLCD_CHAR, CLCD_DOUBLE};
    for (size_t i = 0; i < LENGTH(widths) * LENGTH(scalars); i++) {
        clcd_type type = CLCD_VECTOR(scalars[i % 2], widths[i / 2]);
        struct sample sample =
            sample_of(type, (i % 2 ? MOST_BYTES : 150001) / clcd_type_size(type));
        const uint64_t counts[] = {1, 1009, sample.count};
        for (size_t j = 0; j < LENGTH(counts); j++) {
            check(&sample, counts[j], 1);
            check(&sample, counts[j], CLCD_WIDTH_OF(type));
        }
    }
}

Test(reduce, an_extreme_is_found_at_every_place)
{
    enum {
        COUNT = 200003
    };
    clcd_buffer *buffer = fixture_buffer(NULL, CLCD_INT, COUNT, NULL);
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t place = round < 60 ? COUNT - 1 - round : random_below(round == 60 ? 1 : COUNT);
        ASSERT_OK(clcd_write(buffer, 4 * place, &(int32_t){7}, 4));
        cr_assert(reduced(buffer, CLCD_REDUCE_MAX, place + 1) == 7);
        cr_assert(reduced(buffer, CLCD_REDUCE_SUM, CLCD_REST) == 7);
        cr_assert(place == 0 || reduced(buffer, CLCD_REDUCE_MAX, place) == 0);
        ASSERT_OK(clcd_write(buffer, 4 * place, &(int32_t){0}, 4));
    }
}

Test(reduce, empty_input_and_bad_requests)
{
    clcd_buffer *empty = fixture_buffer(NULL, CLCD_FLOAT, 0, NULL);
    clcd_buffer *three = fixture_buffer(NULL, CLCD_INT, 3, (int32_t[]){-5, -3, -4});
    clcd_number results[2] = {clcd_int(99), clcd_int(99)};
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "empty", clcd_max(empty, CLCD_REST, results));
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "empty", clcd_min(three, 0, results));
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "has 3", clcd_sum(three, 4, results));
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "has 3", clcd_sum(three, UINT64_C(1) << 62, results));
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_reduce(three, CLCD_REDUCE_MAX, 3, NULL, results, 2));
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_reduce(three, 3, 3, NULL, results, 1));
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_max(NULL, 1, results));
    cr_assert_eq(results[0].as.i, 99);

    ASSERT_OK(clcd_sum(empty, CLCD_REST, results));
    cr_assert(results[0].kind == CLCD_NUMBER_FLOAT && results[0].as.f == 0);
    ASSERT_OK(clcd_sum(three, 0, results));
    cr_assert(results[0].kind == CLCD_NUMBER_INT && results[0].as.i == 0);
    ASSERT_OK(clcd_max(three, CLCD_REST, results));
    cr_assert(results[0].kind == CLCD_NUMBER_INT && results[0].as.i == -3);
    ASSERT_OK(clcd_min(three, CLCD_REST, results));
    cr_assert_eq(results[0].as.i, -5);
}

static bool same(long double actual, double expected)
{
    return isnan(expected) ? isnan(actual) : actual == expected;
}

Test(reduce, nan_and_infinity)
{
    /* Three values, then their minimum, maximum and sum. */
    const double cases[][6] = {
        {NAN, 2, -1, -1, 2, NAN},
        {-2, -1, NAN, -2, -1, NAN},
        {NAN, NAN, NAN, NAN, NAN, NAN},
        {1, INFINITY, 2, 1, INFINITY, INFINITY},
        {-INFINITY, 0, INFINITY, -INFINITY, INFINITY, NAN},
        {-INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY},
        {0x1p-24, 0x1p-23, 65504, 0x1p-24, 65504, 65504 + 0x3p-24},
    };
    for (clcd_type type = CLCD_HALF; type <= CLCD_DOUBLE; type++) {
        clcd_buffer *buffer = fixture_buffer(NULL, type, 3, NULL);
        for (size_t i = 0; i < LENGTH(cases); i++) {
            const double *row = cases[i];
            clcd_number numbers[] = {clcd_float(row[0]), clcd_float(row[1]), clcd_float(row[2])};
            ASSERT_OK(clcd_write_numbers(buffer, 0, numbers, 3));
            for (clcd_reduction which = CLCD_REDUCE_MIN; which <= CLCD_REDUCE_SUM; which++)
                cr_assert(same(reduced(buffer, which, 3), row[3 + which]), "%s, case %zu, %d",
                          clcd_type_name(type), i, which);
        }
    }
}

Test(reduce, integer_sums_are_exact_or_refused)
{
    clcd_number sum;
    clcd_buffer *longs = fixture_buffer(
        NULL, CLCD_LONG, 6, (int64_t[]){INT64_MAX, 1, INT64_MIN, INT64_MIN, -1, INT64_MAX});
    cr_assert(reduced(longs, CLCD_REDUCE_SUM, 1) == INT64_MAX);
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "9.22337e+18, does not fit long", clcd_sum(longs, 2, &sum));
    cr_assert(reduced(longs, CLCD_REDUCE_SUM, 3) == 0);
    cr_assert(reduced(longs, CLCD_REDUCE_SUM, 4) == INT64_MIN);
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "-9.22337e+18", clcd_sum(longs, 5, &sum));
    cr_assert(reduced(longs, CLCD_REDUCE_SUM, 6) == -2);
    cr_assert(reduced(longs, CLCD_REDUCE_MIN, 6) == INT64_MIN);
    cr_assert(reduced(longs, CLCD_REDUCE_MAX, 6) == INT64_MAX);

    clcd_buffer *ulongs = fixture_buffer(NULL, CLCD_ULONG, 3, (uint64_t[]){UINT64_MAX - 1, 1, 1});
    ASSERT_OK(clcd_sum(ulongs, 2, &sum));
    cr_assert(sum.kind == CLCD_NUMBER_UINT && sum.as.u == UINT64_MAX);
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "does not fit ulong", clcd_sum(ulongs, 3, &sum));

    clcd_buffer *ints = fixture_buffer(NULL, CLCD_INT, 1009, NULL);
    ASSERT_OK(clcd_fill(ints, 0, CLCD_REST, &(int32_t){INT32_MIN}, 4));
    cr_assert(reduced(ints, CLCD_REDUCE_SUM, CLCD_REST) == 1009.0L * INT32_MIN);
}

Test(reduce, float_sums_are_accurate_and_repeatable)
{
    enum {
        COUNT = 300007
    };
    clcd_buffer *floats = fixture_buffer(NULL, CLCD_FLOAT, 3, (float[]){FLT_MAX, FLT_MAX, 0});
    cr_assert(reduced(floats, CLCD_REDUCE_SUM, 3) == 2.0 * FLT_MAX);
    ASSERT_OK(clcd_write(floats, 0, (float[]){1e30F, 1, -1e30F}, 12));
    cr_assert(reduced(floats, CLCD_REDUCE_SUM, 3) == 1);

    /* Huge terms that cancel, among ones that a plain sum would lose beside them. */
    double *terms = fixture_memory(COUNT * sizeof *terms);
    for (size_t i = 0; i < COUNT; i++)
        terms[i] = 1;
    for (size_t i = 0; i < 1000; i++) {
        terms[i * 7] = ldexp((double)(1 + random_below(1000)), 55);
        terms[COUNT - 1 - i * 11] = -terms[i * 7];
    }
    clcd_buffer *doubles = fixture_buffer(NULL, CLCD_DOUBLE, COUNT, terms);
    cr_assert(reduced(doubles, CLCD_REDUCE_SUM, CLCD_REST) == COUNT - 2000);

    for (size_t i = 0; i < COUNT; i++)
        terms[i] = ldexp((double)(int32_t)random_bits(), (int)random_below(200));
    for (size_t i = 0; i < COUNT / 2; i++)
        terms[COUNT - 1 - i] = -terms[i];
    ASSERT_OK(clcd_write(doubles, 0, terms, COUNT * sizeof *terms));
    long double first = reduced(doubles, CLCD_REDUCE_SUM, CLCD_REST);
    for (int round = 0; round < 10; round++)
        cr_assert(reduced(doubles, CLCD_REDUCE_SUM, CLCD_REST) == first);
}

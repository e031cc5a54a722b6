#include <float.h>
#include <math.h>

#include "tests/integration/toolkit/fixture.h"

SUITE(bbox);

#define VERTICES 100003

static void assert_box(clcd_buffer *vertices, unsigned packing, uint64_t count,
                       const float *expected)
{
    float box[8];
    ASSERT_OK(clcd_bbox(vertices, packing, count, NULL, box));
    for (int i = 0; i < 8; i++)
        cr_assert(isnan(expected[i]) ? isnan(box[i]) : box[i] == expected[i],
                  "number %d is %a, not %a", i, box[i], expected[i]);
}

/* The tightest box of floats around the vertices, by a plain loop. */
static void enclose(const double *vertices, unsigned packing, uint64_t count, float box[8])
{
    box[3] = box[7] = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        box[axis] = box[4 + axis] = (float)vertices[axis];
        for (size_t i = 0; i < count; i++) {
            double value = vertices[i * packing + axis];
            box[axis] = fminf(box[axis], (float)value);
            box[4 + axis] = fmaxf(box[4 + axis], (float)value);
            while (box[axis] > value)
                box[axis] = nextafterf(box[axis], -INFINITY);
            while (box[4 + axis] < value)
                box[4 + axis] = nextafterf(box[4 + axis], INFINITY);
        }
    }
}

Test(bbox, floats_and_doubles_in_both_packings_agree_with_a_plain_loop)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        unsigned packing = 3 + variant % 2;
        bool narrow = variant < 2;
        size_t scalars = (size_t)VERTICES * packing;
        double *doubles = fixture_memory(scalars * sizeof *doubles);
        float *floats = fixture_memory(scalars * sizeof *floats);
        for (size_t i = 0; i < scalars; i++) {
            /* Each axis has a range of its own, so one that strays into another shows. */
            doubles[i] =
                (double)(int64_t)random_bits() / 0x1p60 + 100.0 * (double)(i % packing) - 90;
            floats[i] = (float)doubles[i];
            doubles[i] = narrow ? floats[i] : doubles[i];
        }
        const void *data = narrow ? (void *)floats : (void *)doubles;
        clcd_type type = narrow ? CLCD_FLOAT : CLCD_DOUBLE;
        clcd_buffer *buffer = fixture_buffer(NULL, type, scalars, data);
        const uint64_t counts[] = {1, 16, 17, 1009, FIXTURE_MOST, 1 + random_below(VERTICES)};
        float box[8];
        for (size_t i = 0; i < LENGTH(counts); i++) {
            enclose(doubles, packing, counts[i], box);
            assert_box(buffer, packing, counts[i], box);
        }
        enclose(doubles, packing, VERTICES, box);
        assert_box(buffer, packing, CLCD_REST, box);
        assert_holds(buffer, data, scalars * clcd_type_size(type));
    }
}

Test(bbox, doubles_round_outward_and_nan_is_skipped)
{
    assert_box(fixture_buffer(NULL, CLCD_DOUBLE, 3, (double[]){0.1, -0.1, 0.5}), 3, 1,
               (float[]){0x1.999998p-4F, -0x1.99999ap-4F, 0.5F, 0, 0x1.99999ap-4F, -0x1.999998p-4F,
                         0.5F, 0});
    assert_box(fixture_buffer(NULL, CLCD_DOUBLE, 3, (double[]){1e300, -1e300, 1e-300}), 3, 1,
               (float[]){FLT_MAX, -INFINITY, 0, 0, INFINITY, -FLT_MAX, FLT_TRUE_MIN, 0});
    assert_box(fixture_buffer(NULL, CLCD_FLOAT, 6, (float[]){NAN, 1, NAN, 2, -1, NAN}), 3, 2,
               (float[]){2, -1, NAN, 0, 2, 1, NAN, 0});
}

static clcd_buffer *matrix(clcd_buffer *buffer, uint64_t rows, uint64_t columns)
{
    ASSERT_OK(clcd_resize(buffer, 2, (uint64_t[]){rows, columns}));
    return buffer;
}

Test(bbox, the_packing_comes_from_the_type_or_the_shape)
{
    const float values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    const float of_three[] = {1, 2, 3, 0, 10, 11, 12, 0};
    const float of_four[] = {1, 2, 3, 0, 9, 10, 11, 0};
    float box[8];
    clcd_buffer *flat = fixture_buffer(NULL, CLCD_FLOAT, 12, values);
    clcd_buffer *vectors = fixture_buffer(NULL, CLCD_VECTOR(CLCD_FLOAT, 3), 3, values);
    assert_box(vectors, 0, CLCD_REST, of_four);
    assert_box(flat, 0, CLCD_REST, of_three);
    assert_box(matrix(flat, 3, 4), 0, CLCD_REST, of_four);
    assert_box(matrix(flat, 4, 3), 0, CLCD_REST, of_three);

    ASSERT_REFUSED(CLCD_BAD_ARGUMENT, "not in 2", clcd_bbox(matrix(flat, 6, 2), 0, 1, NULL, box));
    ASSERT_REFUSED(CLCD_BAD_ARGUMENT, "not in 5", clcd_bbox(flat, 5, 1, NULL, box));
    ASSERT_REFUSED(CLCD_BAD_ARGUMENT, "float3", clcd_bbox(vectors, 3, 1, NULL, box));
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "has 4", clcd_bbox(flat, 3, 5, NULL, box));
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "empty", clcd_bbox(flat, 3, 0, NULL, box));
    ASSERT_REFUSED(CLCD_BAD_ARGUMENT, "10 numbers",
                   clcd_bbox(matrix(flat, 10, 1), 0, CLCD_REST, NULL, box));
    ASSERT_REFUSED(CLCD_BAD_ARGUMENT, "not of int",
                   clcd_bbox(fixture_buffer(NULL, CLCD_INT, 3, NULL), 3, 1, NULL, box));
}

Test(bbox, it_can_be_left_in_a_buffer)
{
    clcd_buffer *vertices = fixture_buffer(NULL, CLCD_FLOAT, 6, (float[]){1, 5, -3, 4, 2, -6});
    clcd_buffer *box = fixture_buffer("box", CLCD_FLOAT, 9, (float[]){9, 9, 9, 9, 9, 9, 9, 9, 9});
    const float expected[] = {1, 2, -6, 0, 4, 5, -3, 0, 9};
    ASSERT_OK(clcd_bbox_into(vertices, 3, CLCD_REST, NULL, box));
    assert_holds(box, expected, sizeof expected);

    ASSERT_STATUS(CLCD_READ_ONLY,
                  clcd_bbox_into(vertices, 3, 1, NULL,
                                 fixture_open(test_connection, "box", CLCD_ACCESS_READ)));
    ASSERT_REFUSED(CLCD_BAD_ARGUMENT, "28 bytes",
                   clcd_bbox_into(vertices, 3, 1, NULL, fixture_buffer(NULL, CLCD_FLOAT, 7, NULL)));
    ASSERT_REFUSED(CLCD_BAD_ARGUMENT, "of int",
                   clcd_bbox_into(vertices, 3, 1, NULL, fixture_buffer(NULL, CLCD_INT, 8, NULL)));
    assert_holds(box, expected, sizeof expected);
}

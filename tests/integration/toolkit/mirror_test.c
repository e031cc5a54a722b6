#include <sys/mman.h>

#include "tests/integration/toolkit/fixture.h"

static clcd_mirror *mirror;

static void setup(void)
{
    test_setup_shared();
    ASSERT_OK(clcd_mirror_create(test_connection, CLCD_INT, &mirror));
}

static void teardown(void)
{
    clcd_mirror_release(mirror);
    fixture_teardown();
}

TestSuite(mirror, .init = setup, .fini = teardown, .timeout = 120);

static const int32_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7};

#define SLICE(n, d, first, last, how)                                                 \
    CLCD_WITH(clcd_slice, .points = (n), .dim = (d), .start = (first), .end = (last), \
              .layout = (how))

static void assert_both_hold(const clcd_mirror *checked, const void *expected, size_t size)
{
    cr_assert_arr_eq(clcd_mirror_data(checked), expected, size);
    assert_holds(clcd_mirror_buffer(checked), expected, size);
}

Test(mirror, it_is_initialized_until_freed_and_can_be_freed_twice)
{
    for (int round = 0; round < 2; round++) {
        cr_assert(!clcd_mirror_is_initialized(mirror) && clcd_mirror_count(mirror) == 0);
        cr_assert(!clcd_mirror_data(mirror) && !clcd_mirror_buffer(mirror));
        ASSERT_REFUSED(CLCD_WRONG_STATE, "not initialized", clcd_mirror_write(mirror));
        ASSERT_STATUS(CLCD_WRONG_STATE, clcd_mirror_read(mirror));
        ASSERT_OK(clcd_mirror_init(mirror, counting, round ? 0 : 8));
        cr_assert(clcd_mirror_is_initialized(mirror) && clcd_mirror_data(mirror));
        clcd_mirror_free(mirror);
        clcd_mirror_free(mirror);
    }
    clcd_mirror *other;
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_mirror_create(test_connection, 99, &other));
    cr_assert_null(other);
}

Test(mirror, it_outlives_its_connection)
{
    clcd_connection *connection;
    clcd_mirror *orphan;
    ASSERT_OK(clcd_connect(NULL, &connection));
    ASSERT_OK(clcd_mirror_create(connection, CLCD_INT, &orphan));
    ASSERT_OK(clcd_mirror_init(orphan, counting, 8));
    clcd_disconnect(connection);
    cr_assert_arr_eq(clcd_mirror_data(orphan), counting, sizeof counting);
    ASSERT_STATUS(CLCD_DISCONNECTED, clcd_mirror_write(orphan));
    clcd_mirror_free(orphan);
    ASSERT_STATUS(CLCD_DISCONNECTED, clcd_mirror_init(orphan, counting, 8));
    clcd_mirror_release(orphan);
}

Test(mirror, data_moves_only_on_request_and_a_set_argument_follows_the_count)
{
    clcd_kernel *kernel = fixture_kernel(
        test_connection, "kernel void triple(global int *x) { x[get_global_id(0)] *= 3; }");
    ASSERT_OK(clcd_mirror_init(mirror, counting, 8));
    ASSERT_OK(clcd_kernel_set(kernel, 0, CLCD_ARGS(clcd_arg_buffer(clcd_mirror_buffer(mirror)))));
    for (size_t size = 0; size < LENGTH(fixture_sizes); size++) {
        int count = (int)fixture_sizes[size];
        ASSERT_OK(clcd_mirror_init(mirror, NULL, count));
        cr_assert_eq(clcd_mirror_count(mirror), fixture_sizes[size]);
        int32_t *host = clcd_mirror_data(mirror);
        for (int i = 0; i < count; i++)
            host[i] += i + 1;
        assert_holds(clcd_mirror_buffer(mirror), fixture_memory(count * sizeof *host),
                     count * sizeof *host);
        ASSERT_OK(clcd_mirror_write(mirror));
        ASSERT_OK(clcd_launch(kernel, NULL));
        cr_assert(count == 0 || host[count - 1] == count);
        ASSERT_OK(clcd_mirror_read(mirror));
        for (int i = 0; i < count; i++)
            cr_assert_eq(host[i], 3 * (i + 1));
    }
}

Test(mirror, it_is_shared_memory_where_it_can_be)
{
    for (int bare = 0; bare < 2; bare++) {
        clcd_mirror *other;
        clcd_connection *connection = fixture_connect(
            CLCD_WITH(clcd_connect_options, .flags = bare ? CLCD_CONNECT_BARE_SOCKET : 0));
        ASSERT_OK(clcd_mirror_create(connection, CLCD_INT, &other));
        ASSERT_OK(clcd_mirror_init(other, counting, 8));
        assert_both_hold(other, counting, sizeof counting);

        /* Only a shared mapping accepts this advice. */
        cr_assert_eq(madvise(clcd_mirror_data(other), 1, MADV_REMOVE) == 0, !bare);
        clcd_mirror_release(other);
    }
}

Test(mirror, a_resize_keeps_each_sides_own_prefix)
{
    ASSERT_OK(clcd_mirror_init(mirror, counting + 1, 3));
    ((int32_t *)clcd_mirror_data(mirror))[0] = 9;
    ASSERT_OK(clcd_mirror_resize(mirror, 2));
    ASSERT_OK(clcd_mirror_resize(mirror, 4));
    ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_mirror_resize(mirror, UINT64_MAX / 2));
    cr_assert_neq(clcd_mirror_resize(mirror, UINT64_C(1) << 40), CLCD_OK);
    cr_assert_eq(clcd_mirror_count(mirror), 4);
    cr_assert_arr_eq(clcd_mirror_data(mirror), ((int32_t[]){9, 2, 0, 0}), 16);
    assert_holds(clcd_mirror_buffer(mirror), (int32_t[]){1, 2, 0, 0}, 16);
}

Test(mirror, slices_of_eight_numbers_reuse_the_memory_and_are_checked_first)
{
    const int32_t expected[][4] = {
        [CLCD_LAYOUT_AOS] = {2, 3, 4, 5},
        [CLCD_LAYOUT_SOA] = {1, 2, 5, 6},
        [CLCD_LAYOUT_AOS_TO_SOA] = {2, 4, 3, 5},
        [CLCD_LAYOUT_SOA_TO_AOS] = {1, 5, 2, 6},
    };
    ASSERT_OK(clcd_mirror_init(mirror, NULL, 4));
    void *host = clcd_mirror_data(mirror);
    for (clcd_layout layout = 0; layout < LENGTH(expected); layout++) {
        ASSERT_OK(clcd_mirror_init_slice(mirror, counting, SLICE(4, 2, 1, 3, layout)));
        assert_both_hold(mirror, expected[layout], 16);
        cr_assert_eq(clcd_mirror_data(mirror), host);
    }

    int32_t back[8];
    ASSERT_REFUSED(CLCD_OUT_OF_RANGE, "[1, 5)",
                   clcd_mirror_init_slice(mirror, counting, SLICE(4, 2, 1, 5, 0)));
    ASSERT_STATUS(CLCD_OUT_OF_RANGE,
                  clcd_mirror_init_slice(mirror, counting, SLICE(4, 2, 3, 2, 0)));
    ASSERT_STATUS(CLCD_OUT_OF_RANGE,
                  clcd_mirror_init_slice(mirror, counting, SLICE(UINT64_C(1) << 63, 2, 0, 1, 1)));
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_mirror_init_slice(mirror, counting, SLICE(4, 2, 0, 1, 4)));
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_mirror_init_slice(mirror, NULL, SLICE(4, 2, 0, 1, 0)));
    ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_mirror_store_slice(mirror, back, SLICE(4, 2, 0, 3, 0)));
    assert_both_hold(mirror, expected[CLCD_LAYOUT_SOA_TO_AOS], 16);
}

Test(mirror, it_can_be_initialized_from_its_own_host_side)
{
    ASSERT_OK(clcd_mirror_init(mirror, counting, 8));
    ASSERT_OK(clcd_mirror_init_slice(mirror, clcd_mirror_data(mirror),
                                     SLICE(4, 2, 0, 4, CLCD_LAYOUT_AOS_TO_SOA)));
    assert_both_hold(mirror, (int32_t[]){0, 2, 4, 6, 1, 3, 5, 7}, 32);
    ASSERT_OK(clcd_mirror_init(mirror, (int32_t *)clcd_mirror_data(mirror) + 5, 3));
    assert_both_hold(mirror, (int32_t[]){3, 5, 7}, 12);
}

#define MOST_POINTS 100
#define MOST_DIM 40
#define MOST_BYTES ((size_t)MOST_POINTS * MOST_DIM * 32)

static void check_slice(clcd_mirror *checked, size_t size, const char *array,
                        const clcd_slice *slice)
{
    static char part[MOST_BYTES], restored[MOST_BYTES], stored[MOST_BYTES];
    uint64_t n = slice->end - slice->start;
    bool array_is_soa = slice->layout == CLCD_LAYOUT_SOA || slice->layout == CLCD_LAYOUT_SOA_TO_AOS;
    bool part_is_soa = slice->layout == CLCD_LAYOUT_SOA || slice->layout == CLCD_LAYOUT_AOS_TO_SOA;
    memset(restored, '.', sizeof restored);
    memset(stored, '.', sizeof stored);
    for (uint64_t k = 0; k < n; k++) {
        for (uint64_t d = 0; d < slice->dim; d++) {
            uint64_t from = array_is_soa ? d * slice->points + slice->start + k
                                         : (slice->start + k) * slice->dim + d;
            memcpy(part + (part_is_soa ? d * n + k : k * slice->dim + d) * size,
                   array + from * size, size);
            memcpy(restored + from * size, array + from * size, size);
        }
    }
    ASSERT_OK(clcd_mirror_init_slice(checked, array, slice));
    assert_both_hold(checked, part, n * slice->dim * size);
    ASSERT_OK(clcd_mirror_store_slice(checked, stored, slice));
    cr_assert_arr_eq(stored, restored, sizeof stored);
}

Test(mirror, random_slices_follow_their_formulas_there_and_back)
{
    const clcd_type types[] = {CLCD_CHAR, CLCD_FLOAT, CLCD_DOUBLE, CLCD_VECTOR(CLCD_DOUBLE, 3)};
    char *array = fixture_memory(MOST_BYTES);
    for (size_t i = 0; i < MOST_BYTES; i++)
        array[i] = (char)random_bits();
    for (size_t i = 0; i < LENGTH(types); i++) {
        clcd_mirror *typed;
        ASSERT_OK(clcd_mirror_create(test_connection, types[i], &typed));
        for (unsigned round = 0; round < 80; round++) {
            uint64_t points = round < 8 ? round / 4 : random_below(MOST_POINTS + 1);
            uint64_t end = round < 16 ? points : random_below(points + 1);
            uint64_t start = round < 16 ? 0 : random_below(end + 1);
            check_slice(typed, clcd_type_size(types[i]), array,
                        SLICE(points, random_below(MOST_DIM + 1), start, end, round % 4));
        }
        clcd_mirror_release(typed);
    }
}

/* The built-in kernels beside other handles, clients, threads and queues. */
#include <pthread.h>

#include "tests/integration/toolkit/fixture.h"

SUITE(sharing);

static int64_t sum_of(clcd_buffer *buffer)
{
    clcd_number sum;
    ASSERT_OK(clcd_sum(buffer, CLCD_REST, &sum));
    return sum.kind == CLCD_NUMBER_FLOAT ? (int64_t)sum.as.f : sum.as.i;
}

Test(sharing, sealed_buffers_read_only_handles_and_views_are_inputs)
{
    float box[8];
    clcd_buffer_info before = {.struct_size = sizeof before};
    clcd_buffer_info after = before;
    float *values = fixture_memory(3000 * sizeof *values);
    for (int i = 0; i < 3000; i++)
        values[i] = (float)i;
    clcd_buffer *buffer = fixture_buffer("x", CLCD_FLOAT, 3000, values);
    ASSERT_OK(clcd_buffer_stat(buffer, &before));
    cr_assert_eq(sum_of(buffer), 2999L * 1500);
    cr_assert_eq(sum_of(fixture_open(test_connection, "x", CLCD_ACCESS_READ)), 2999L * 1500);
    ASSERT_OK(clcd_buffer_stat(buffer, &after));
    cr_assert_eq(after.generation, before.generation);

    ASSERT_OK(clcd_seal(buffer));
    cr_assert_eq(sum_of(buffer), 2999L * 1500);
    ASSERT_OK(clcd_bbox(buffer, 3, CLCD_REST, NULL, box));
    cr_assert_arr_eq(box, ((float[]){0, 1, 2, 0, 2997, 2998, 2999, 0}), sizeof box);

    clcd_buffer *view;
    ASSERT_OK(clcd_buffer_view(buffer, 4096, 12, CLCD_ACCESS_READ, &view));
    cr_assert_eq(sum_of(view), 1024 + 1025 + 1026);
    ASSERT_OK(clcd_bbox(view, 0, CLCD_REST, NULL, box));
    cr_assert_arr_eq(box, ((float[]){1024, 1025, 1026, 0, 1024, 1025, 1026, 0}), sizeof box);
    ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_sum(view, 4, &(clcd_number){0}));
    ASSERT_STATUS(CLCD_BAD_NAME, clcd_replicate(view, &test_connection, 1, NULL, 0));
    ASSERT_OK(clcd_replicate(view, &test_connection, 1, "part", 0));
    cr_assert_eq(sum_of(fixture_open(test_connection, "part", CLCD_ACCESS_READ)),
                 1024 + 1025 + 1026);
    clcd_buffer_release(view);

    ASSERT_OK(clcd_buffer_view(buffer, 4, 12, CLCD_ACCESS_READ, &view));
    cr_assert_neq(clcd_sum(view, CLCD_REST, &(clcd_number){0}), CLCD_OK);
    cr_assert(strstr(clcd_error_message(), "multiple"), "%s", clcd_error_message());
    clcd_buffer_release(view);
}

Test(sharing, a_handle_follows_another_clients_replacement)
{
    clcd_connection *other = fixture_connect(NULL);
    clcd_buffer *buffer = fixture_buffer("x", CLCD_INT, 1 << 20, NULL);
    cr_assert_eq(sum_of(buffer), 0);
    ASSERT_OK(clcd_upload(other, "x", CLCD_INT, 2, (int32_t[]){-1, -2}, NULL));
    cr_assert_eq(sum_of(buffer), -3);
    ASSERT_OK(clcd_upload(other, "x", CLCD_UINT, 2, (int32_t[]){-1, 1}, NULL));
    cr_assert_eq(sum_of(buffer), INT64_C(1) << 32);
    ASSERT_OK(clcd_upload(other, "x", CLCD_FLOAT, 2, (float[]){1, 2}, NULL));
    cr_assert_eq(sum_of(buffer), 3);
    ASSERT_OK(clcd_upload(other, "x", CLCD_FLOAT, 0, "", NULL));
    cr_assert_eq(sum_of(buffer), 0);
    ASSERT_OK(clcd_upload(other, "x", CLCD_FLOAT, 3, (float[]){1, 2, 4}, NULL));
    cr_assert_eq(sum_of(buffer), 7);

    ASSERT_OK(clcd_resize_async(buffer, 1, &(uint64_t){1}, NULL, NULL));
    cr_assert_eq(sum_of(buffer), 1);
    ASSERT_OK(clcd_finish(test_connection, NULL));
}

Test(sharing, it_takes_its_turn_in_a_queue_and_leaves_no_trace_there)
{
    clcd_queue *queue;
    clcd_number sum;
    clcd_buffer *buffer = fixture_buffer("x", CLCD_INT, 1, NULL);
    ASSERT_OK(clcd_queue_create(test_connection, CLCD_QUEUE_TOLERANT, &queue));
    const clcd_command *command = CLCD_WITH(clcd_command, .queue = queue);
    ASSERT_OK(clcd_resize(fixture_open(test_connection, "x", 0), 1, &(uint64_t){1 << 22}));
    for (int32_t value = 1; value <= 20; value++)
        ASSERT_OK(clcd_fill_async(buffer, 0, CLCD_REST, &value, 4, command, NULL));
    ASSERT_OK(clcd_reduce(buffer, CLCD_REDUCE_SUM, CLCD_REST, queue, &sum, 1));
    cr_assert_eq(sum.as.i, 20 << 22);
    ASSERT_OK(clcd_finish(test_connection, queue));
    clcd_queue_release(queue);

    /* A command that only the worker can refuse stops the default queue. */
    ASSERT_OK(clcd_seal(fixture_open(test_connection, "x", 0)));
    ASSERT_OK(clcd_fill_async(buffer, 0, 4, "four", 4, NULL, NULL));
    ASSERT_STATUS(CLCD_READ_ONLY, clcd_sum(buffer, CLCD_REST, &sum));
    cr_assert_eq(sum_of(buffer), 20 << 22);
}

struct summing {
    pthread_t thread;
    clcd_buffer *buffer;
    int64_t expected;
    int wrong;
};

static void *sum_repeatedly(void *context)
{
    struct summing *summing = context;
    for (int round = 0; round < 100; round++) {
        clcd_number sum;
        if (clcd_sum(summing->buffer, CLCD_REST, &sum) || sum.as.i != summing->expected)
            summing->wrong++;
    }
    return NULL;
}

Test(sharing, threads_of_one_connection_get_their_own_results)
{
    struct summing threads[6];
    for (int32_t i = 0; i < (int32_t)LENGTH(threads); i++) {
        threads[i] = (struct summing){.buffer = fixture_buffer(NULL, CLCD_INT, 50021, NULL),
                                      .expected = INT64_C(50021) * i};
        ASSERT_OK(clcd_fill(threads[i].buffer, 0, CLCD_REST, &i, sizeof i));
    }
    for (size_t i = 0; i < LENGTH(threads); i++)
        cr_assert_eq(pthread_create(&threads[i].thread, NULL, sum_repeatedly, &threads[i]), 0);
    for (size_t i = 0; i < LENGTH(threads); i++) {
        pthread_join(threads[i].thread, NULL);
        cr_assert_eq(threads[i].wrong, 0);
    }
}

/* In a daemon of its own, where no earlier test's memory is still on its way back. */
Test(scratch, it_is_reused_and_ends_with_the_connection, .init = test_setup,
     .fini = fixture_teardown, .timeout = 120)
{
    clcd_usage first = {.struct_size = sizeof first};
    clcd_usage later = first;
    clcd_connection *other;
    clcd_buffer *buffer;
    clcd_number sum;
    ASSERT_OK(clcd_connect(NULL, &other));
    ASSERT_OK(clcd_upload(other, NULL, CLCD_INT, 1, &(int32_t){5}, &buffer));
    cr_assert_eq(sum_of(buffer), 5);
    ASSERT_OK(clcd_memory_usage(other, &first));
    for (int round = 0; round < 50; round++)
        cr_assert_eq(sum_of(buffer), 5);
    ASSERT_OK(clcd_memory_usage(other, &later));
    cr_assert_eq(later.used, first.used);

    clcd_disconnect(other);
    ASSERT_STATUS(CLCD_DISCONNECTED, clcd_sum(buffer, 1, &sum));
    clcd_buffer_release(buffer);
}

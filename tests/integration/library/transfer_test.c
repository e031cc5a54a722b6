/* Each way that data takes: inside messages, through staging blocks, and in shared memory. */
#include <signal.h>
#include <stdlib.h>

#include "tests/integration/library/fixture.h"

SUITE(transfers);

/* More than the credit for inline bytes, and than a queue's staging blocks. */
#define LARGE (33 * MIB + 5)

static clcd_buffer *bytes_buffer(struct client *client, size_t size)
{
    clcd_buffer *buffer;
    ASSERT_OK(clcd_buffer_create(client->connection, NULL, CLCD_BYTE, size, &buffer));
    return buffer;
}

TRANSPORT_TEST(transfers, ordinary_memory_of_any_size_arrives_and_its_neighbours_stay)
{
    const size_t sizes[] = {0, 1, 1009, 65536, 65537, MIB, MIB + 1, 2 * MIB, 8 * MIB + 1, LARGE};
    uint8_t *sent = noise(LARGE + LENGTH(sizes), 1);
    uint8_t *received = noise(LARGE + 6, 2);
    clcd_buffer *buffer = bytes_buffer(client, LARGE + 4);
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        size_t size = sizes[i];
        received[size + 4] = 0xa5;
        ASSERT_OK(clcd_write(buffer, 3, sent + i, size));
        ASSERT_OK(clcd_read(buffer, 0, received, size + 4));
        cr_assert(memcmp(received + 3, sent + i, size) == 0, "%zu bytes", size);
        cr_assert(received[2] == 0 && received[size + 3] == 0 && received[size + 4] == 0xa5);
    }

    /* A write in parts is refused before its first part. */
    ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_write(buffer, 5, sent, LARGE));
    ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_read(buffer, 8, received, SIZE_MAX - 3));
    ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_read(buffer, UINT64_MAX, received, 1));
    ASSERT_OK(clcd_read(buffer, 3, received, 1009));
    cr_assert_arr_eq(received, sent + LENGTH(sizes) - 1, 1009);
    clcd_buffer_release(buffer);
    free(sent);
    free(received);
}

TRANSPORT_TEST(transfers, a_large_read_reaches_memory_of_any_alignment)
{
    const size_t size = 4 * MIB + 100;
    const size_t offsets[] = {1, 15, 16, 31, 48, 63, 64};
    uint8_t *sent = noise(size, 1);
    uint8_t *received = aligned_alloc(64, 5 * MIB);
    clcd_buffer *buffer = bytes_buffer(client, size);
    cr_assert(received);
    ASSERT_OK(clcd_write(buffer, 0, sent, size));
    for (size_t i = 0; i < LENGTH(offsets); i++) {
        uint8_t *start = received + offsets[i];
        start[-1] = start[size] = 0xa5;
        ASSERT_OK(clcd_read(buffer, 0, start, size));
        cr_assert(memcmp(start, sent, size) == 0, "offset %zu", offsets[i]);
        cr_assert(start[-1] == 0xa5 && start[size] == 0xa5);
    }
    clcd_buffer_release(buffer);
    free(sent);
    free(received);
}

TRANSPORT_TEST(transfers, host_memory_is_shared_where_it_can_be_and_outlives_the_connection)
{
    clcd_host *host;
    ASSERT_OK(clcd_host_create(client->connection, 2 * LARGE, &host));
    cr_assert_eq(clcd_host_is_shared(host), !client->is_bare);
    uint8_t *memory = clcd_host_data(host);
    uint8_t *sent = noise(LARGE, 1);
    clcd_buffer *buffer = bytes_buffer(client, LARGE);
    memcpy(memory, sent, LARGE);

    clcd_event *write;
    clcd_profile profile = {.struct_size = sizeof profile};
    ASSERT_OK(
        clcd_write_async(buffer, 0, memory, LARGE, COMMAND(.flags = CLCD_COMMAND_PROFILE), &write));
    ASSERT_OK(clcd_read(buffer, 0, memory + LARGE, LARGE));
    ASSERT_OK(clcd_event_profile(write, CLCD_FOREVER, &profile));
    cr_assert(0 < profile.start && profile.start < profile.end);
    clcd_shutdown(client->connection);
    cr_assert(memcmp(memory + LARGE, sent, LARGE) == 0);
    clcd_event_release(write);
    clcd_buffer_release(buffer);
    clcd_host_release(host);
    free(sent);
}

TRANSPORT_TEST(transfers, a_write_takes_its_memory_in_its_turn_unless_it_is_a_snapshot)
{
    const size_t size = 3 * MIB;
    uint8_t *first = noise(size, 1);
    uint8_t *second = noise(size, 2);
    uint8_t *memory = noise(size, 1);
    clcd_buffer *snapshot = bytes_buffer(client, size);
    clcd_buffer *late = bytes_buffer(client, size);
    clcd_event *gate = user_event(client->connection);
    ASSERT_OK(clcd_write_async(snapshot, 0, memory, size,
                               COMMAND(AFTER(gate), .flags = CLCD_COMMAND_SNAPSHOT), NULL));
    ASSERT_OK(clcd_write_async(late, 0, memory, size, NULL, NULL));
    memcpy(memory, second, size);
    ASSERT_OK(clcd_event_signal(gate, 0));
    ASSERT_OK(clcd_read(late, 0, memory, size));
    cr_assert(memcmp(memory, second, size) == 0);

    /* From one buffer to the other through host memory, with no wait in between. */
    ASSERT_OK(clcd_read_async(snapshot, 0, memory, size, NULL, NULL));
    ASSERT_OK(clcd_write_async(late, 0, memory, size, NULL, NULL));
    ASSERT_OK(clcd_read(late, 0, second, size));
    cr_assert(memcmp(second, first, size) == 0);
    clcd_event_release(gate);
    clcd_buffer_release(snapshot);
    clcd_buffer_release(late);
    free(first);
    free(second);
    free(memory);
}

Test(transfers, an_asynchronous_transfer_of_32_mib_does_not_wait_for_the_worker)
{
    const size_t size = 32 * MIB;
    struct client client;
    client_init(&client, 0);
    uint8_t *sent = noise(size, 1);
    uint8_t *received = noise(size, 2);
    clcd_buffer *buffer = bytes_buffer(&client, size);
    /* Making the blocks does wait. */
    ASSERT_OK(clcd_write(buffer, 0, received, size));
    for (int is_read = 0; is_read < 2; is_read++) {
        pid_t worker = stop_worker();
        ASSERT_OK(is_read ? clcd_read_async(buffer, 0, received, size, NULL, NULL)
                          : clcd_write_async(buffer, 0, sent, size, NULL, NULL));
        kill(worker, SIGCONT);
        ASSERT_OK(clcd_finish(client.connection, NULL));
    }
    cr_assert(memcmp(sent, received, size) == 0);
    clcd_buffer_release(buffer);
    client_deinit(&client);
    free(sent);
    free(received);
}

TRANSPORT_TEST(transfers, a_box_moves_between_pitches_and_the_gaps_stay)
{
    enum {
        WIDTH = 1009,
        HEIGHT = 1200,
        HOST_PITCH = 1100,
        DEVICE_PITCH = 1024,
        SIZE = HOST_PITCH * HEIGHT
    };
    uint8_t *sent = noise(SIZE, 1);
    uint8_t *received = noise(SIZE, 2);
    uint8_t *expected = noise(SIZE, 2);
    clcd_buffer *buffer = bytes_buffer(client, SIZE);
    ASSERT_OK(
        clcd_write_region(buffer, sent,
                          CLCD_WITH(clcd_region, .extent = {WIDTH, HEIGHT},
                                    .source_pitch = {HOST_PITCH}, .target_pitch = {DEVICE_PITCH})));
    ASSERT_OK(clcd_read_region(buffer, received,
                               CLCD_WITH(clcd_region, .extent = {WIDTH, HEIGHT},
                                         .source_pitch = {DEVICE_PITCH}, .target_origin = {7},
                                         .target_pitch = {HOST_PITCH})));
    for (size_t row = 0; row < HEIGHT; row++)
        memcpy(expected + row * HOST_PITCH + 7, sent + row * HOST_PITCH, WIDTH);
    cr_assert(memcmp(received, expected, SIZE) == 0);
    ASSERT_OK(clcd_read(buffer, DEVICE_PITCH, received, WIDTH));
    cr_assert_arr_eq(received, sent + HOST_PITCH, WIDTH);
    clcd_buffer_release(buffer);
    free(sent);
    free(received);
    free(expected);
}

static clcd_status cancel_default_queue(void *connection)
{
    return clcd_cancel(connection, NULL);
}

/* Leaves a write and a read half sent to a stopped worker, and returns that. */
static pid_t stall_transfers(clcd_buffer *buffer, uint8_t *memory, clcd_event *events[2])
{
    clcd_connection *connection = clcd_buffer_connection(buffer);
    /* With a descriptor, the calls need not wait until all is sent. */
    ASSERT_OK(clcd_descriptor(connection, &(int){0}));
    ASSERT_OK(clcd_write(buffer, 0, memory, LARGE));
    pid_t worker = stop_worker();
    ASSERT_OK(clcd_write_async(buffer, 0, memory, LARGE, NULL, &events[0]));
    ASSERT_OK(clcd_read_async(buffer, 0, memory, LARGE, NULL, &events[1]));
    return worker;
}

static void assert_both_fail(clcd_status expected, clcd_event *events[2])
{
    for (size_t i = 0; i < 2; i++) {
        ASSERT_STATUS(expected, clcd_event_wait(events[i], CLCD_FOREVER));
        clcd_event_release(events[i]);
    }
}

TRANSPORT_TEST(transfers, a_cancel_or_a_shutdown_ends_one_half_way)
{
    clcd_event *events[2];
    struct sleeper sleeper;
    uint8_t *memory = noise(LARGE, 1);
    clcd_buffer *buffer = bytes_buffer(client, LARGE);
    pid_t worker = stall_transfers(buffer, memory, events);
    sleeper_start(&sleeper, cancel_default_queue, client->connection);
    cr_assert_eq(kill(worker, SIGCONT), 0);
    ASSERT_OK(sleeper_join(&sleeper));
    assert_both_fail(CLCD_CANCELLED, events);

    worker = stall_transfers(buffer, memory, events);
    clcd_shutdown(client->connection);
    free(memory);
    cr_assert_eq(kill(worker, SIGCONT), 0);
    assert_both_fail(CLCD_DISCONNECTED, events);
    clcd_buffer_release(buffer);
}

TRANSPORT_TEST(transfers, a_pipelined_buffer_works_at_once_and_its_refusal_reaches_its_commands)
{
    const uint64_t counts[] = {1, UINT64_C(1) << 50};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        clcd_buffer *buffer;
        ASSERT_OK(
            clcd_buffer_create_with(client->connection,
                                    CLCD_WITH(clcd_buffer_options, .rank = 1, .shape = &counts[i],
                                              .flags = CLCD_BUFFER_PIPELINED),
                                    &buffer));
        cr_assert_eq(clcd_write(buffer, 0, "x", 1) == CLCD_OK, i == 0);
        clcd_buffer_release(buffer);
        ASSERT_OK(clcd_finish(client->connection, NULL));
    }
}

Test(pinning, large_transfers_work_when_the_quota_allows_no_staging, .fini = test_teardown,
     .timeout = 90)
{
    test_daemon_init(&test_daemon, "[defaults]\npinned = 1M\n");
    ASSERT_OK(clcd_connect(NULL, &test_connection));
    clcd_host *host;
    clcd_buffer *buffer;
    uint8_t *sent = noise(5 * MIB, 1);
    uint8_t *received = noise(5 * MIB, 2);
    ASSERT_STATUS(CLCD_QUOTA_EXCEEDED, clcd_host_create(test_connection, 2 * MIB, &host));
    ASSERT_OK(clcd_upload(test_connection, NULL, CLCD_BYTE, 5 * MIB, sent, &buffer));
    ASSERT_OK(clcd_read(buffer, 0, received, 5 * MIB));
    cr_assert(memcmp(sent, received, 5 * MIB) == 0);
    clcd_buffer_release(buffer);
    free(sent);
    free(received);
}

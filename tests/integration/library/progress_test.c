/* Callbacks, event loops, threads and signals. */
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/integration/library/fixture.h"

SUITE(progress);

struct calls {
    sem_t done;
    int count;
    clcd_status status;
    pthread_t thread;
    clcd_connection *to_disconnect;
};

static void note_call(clcd_event *event, clcd_status status, void *context)
{
    (void)event;
    struct calls *calls = context;
    calls->count++;
    calls->status = status;
    calls->thread = pthread_self();
    clcd_disconnect(calls->to_disconnect);
    sem_post(&calls->done);
}

static void call_at_end(clcd_event *event, struct calls *calls)
{
    sem_init(&calls->done, 0, 0);
    ASSERT_OK(clcd_event_on_end(event, note_call, calls));
    clcd_event_release(event);
}

/* More commands and bytes than there is credit for, so the library has to send them later. */
#define ECHO_BYTES (20 * MIB)

struct echo {
    uint8_t *sent;
    uint8_t *received;
    struct calls calls;
};

static void echo_start(struct echo *echo, clcd_connection *connection)
{
    clcd_buffer *buffer;
    clcd_event *read;
    clcd_event *gate = user_event(connection);
    *echo = (struct echo){.sent = noise(ECHO_BYTES, 1), .received = noise(ECHO_BYTES, 2)};
    ASSERT_OK(clcd_buffer_create(connection, NULL, CLCD_BYTE, ECHO_BYTES, &buffer));
    for (int i = 0; i < 4 * CREDIT; i++)
        ASSERT_OK(clcd_marker_async(connection, COMMAND(AFTER(gate)), NULL));
    ASSERT_OK(clcd_write_async(buffer, 0, echo->sent, ECHO_BYTES, NULL, NULL));
    ASSERT_OK(clcd_read_async(buffer, 0, echo->received, ECHO_BYTES, NULL, &read));
    call_at_end(read, &echo->calls);
    clcd_buffer_release(buffer);
    ASSERT_OK(clcd_event_signal(gate, 0));
    clcd_event_release(gate);
}

static void echo_check(struct echo *echo)
{
    cr_assert(echo->calls.count == 1 && echo->calls.status == CLCD_OK);
    cr_assert(memcmp(echo->sent, echo->received, ECHO_BYTES) == 0);
    free(echo->sent);
    free(echo->received);
}

TRANSPORT_TEST(progress, an_event_loop_drives_transfers_and_callbacks_and_then_rests)
{
    struct pollfd watched = {.events = POLLIN};
    struct echo echo;
    ASSERT_OK(clcd_descriptor(client->connection, &watched.fd));
    echo_start(&echo, client->connection);
    while (echo.calls.count == 0) {
        cr_assert_eq(poll(&watched, 1, -1), 1);
        ASSERT_OK(clcd_dispatch(client->connection));
    }
    echo_check(&echo);
    cr_assert(pthread_equal(echo.calls.thread, pthread_self()));

    for (int round = 0; poll(&watched, 1, 0) > 0; round++) {
        cr_assert(round < 100, "the descriptor stays readable with nothing to do");
        ASSERT_OK(clcd_dispatch(client->connection));
    }
    clcd_shutdown(client->connection);
    cr_assert_eq(poll(&watched, 1, 0), 1);
    ASSERT_STATUS(CLCD_DISCONNECTED, clcd_dispatch(client->connection));
}

TRANSPORT_TEST(progress, the_thread_drives_transfers_and_callbacks)
{
    struct echo echo;
    ASSERT_OK(clcd_start_thread(client->connection));
    echo_start(&echo, client->connection);
    sem_wait(&echo.calls.done);
    echo_check(&echo);
    cr_assert(!pthread_equal(echo.calls.thread, pthread_self()));
}

Test(progress, a_callback_runs_once_even_if_late_or_left_over_and_may_disconnect)
{
    clcd_connection *connection;
    clcd_event *event;
    struct calls late = {0};
    struct calls left_over = {0};
    ASSERT_OK(clcd_connect(NULL, &connection));
    ASSERT_OK(clcd_marker_async(connection, COMMAND(.flags = CLCD_COMMAND_BLOCK), &event));
    call_at_end(event, &late);
    cr_assert(late.count == 1 && late.status == CLCD_OK);
    event = user_event(connection);
    call_at_end(clcd_event_retain(event), &left_over);
    clcd_disconnect(connection);
    cr_assert(late.count == 1 && left_over.count == 1 && left_over.status == CLCD_DISCONNECTED);
    clcd_event_release(event);

    size_t descriptors = descriptor_count();
    ASSERT_OK(
        clcd_connect(CLCD_WITH(clcd_connect_options, .flags = CLCD_CONNECT_THREAD), &connection));
    struct calls last = {.to_disconnect = connection};
    call_at_end(user_event(connection), &last);
    sem_wait(&last.done);
    ASSERT_STATUS(CLCD_CANCELLED, last.status);
    while (descriptor_count() > descriptors)
        sched_yield();
}

TRANSPORT_TEST(progress, threads_wait_while_another_signals_or_shuts_down)
{
    clcd_event *gates[4];
    clcd_event *markers[LENGTH(gates)];
    struct sleeper sleepers[LENGTH(gates)];
    for (size_t i = 0; i < LENGTH(gates); i++) {
        gates[i] = user_event(client->connection);
        ASSERT_OK(clcd_marker_async(client->connection,
                                    COMMAND(.queue = client->side, AFTER(gates[i])), &markers[i]));
        sleeper_start(&sleepers[i], wait_for_event, markers[i]);
    }
    /* The first watches the socket, and the second has to take that over. */
    for (size_t i = 0; i < 2; i++) {
        cr_assert_eq(first_int(client->counter), 0);
        cr_assert(!sleepers[i].has_returned);
        ASSERT_OK(clcd_event_signal(gates[i], 0));
        ASSERT_OK(sleeper_join(&sleepers[i]));
    }
    clcd_shutdown(client->connection);
    for (size_t i = 2; i < LENGTH(gates); i++)
        ASSERT_STATUS(CLCD_DISCONNECTED, sleeper_join(&sleepers[i]));
    for (size_t i = 0; i < LENGTH(gates); i++) {
        clcd_event_release(gates[i]);
        clcd_event_release(markers[i]);
    }
}

struct echoer {
    clcd_queue *queue;
    clcd_buffer *buffer;
    uint8_t *sent;
    uint8_t *received;
    pthread_t thread;
    int matches;
};

#define ECHOER_BYTES (3 * MIB)
#define ECHOER_ROUNDS 88

static void *echoer_run(void *context)
{
    struct echoer *echoer = context;
    for (size_t round = 0; round < ECHOER_ROUNDS; round++) {
        size_t size = ((size_t)1 << round % 22) + round;
        const uint8_t *sent = echoer->sent + round;
        const clcd_command *then_wait =
            COMMAND(.queue = echoer->queue, .flags = CLCD_COMMAND_BLOCK);
        echoer->matches +=
            !clcd_write_async(echoer->buffer, 0, sent, size, COMMAND(.queue = echoer->queue),
                              NULL) &&
            !clcd_read_async(echoer->buffer, 0, echoer->received, size, then_wait, NULL) &&
            memcmp(sent, echoer->received, size) == 0;
    }
    return NULL;
}

TRANSPORT_TEST(progress, threads_of_one_connection_get_their_own_data)
{
    struct echoer echoers[4];
    /* On a machine with few cores, copies would get no helpers. */
    setenv("CLCD_COPY_THREADS", "3", 1);
    ASSERT_OK(clcd_start_thread(client->connection));
    for (size_t i = 0; i < LENGTH(echoers); i++) {
        struct echoer *echoer = &echoers[i];
        *echoer =
            (struct echoer){.sent = noise(ECHOER_BYTES, i), .received = noise(ECHOER_BYTES, 9)};
        if (i % 2)
            ASSERT_OK(clcd_queue_create(client->connection, 0, &echoer->queue));
        ASSERT_OK(
            clcd_buffer_create(client->connection, NULL, CLCD_BYTE, ECHOER_BYTES, &echoer->buffer));
        cr_assert_eq(pthread_create(&echoer->thread, NULL, echoer_run, echoer), 0);
    }
    for (size_t i = 0; i < LENGTH(echoers); i++) {
        pthread_join(echoers[i].thread, NULL);
        cr_assert_eq(echoers[i].matches, ECHOER_ROUNDS);
        clcd_queue_release(echoers[i].queue);
        clcd_buffer_release(echoers[i].buffer);
        free(echoers[i].sent);
        free(echoers[i].received);
    }
}

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

static int32_t read_target;

static clcd_status read_counter(void *client)
{
    return clcd_read(((struct client *)client)->counter, 0, &read_target, sizeof read_target);
}

Test(progress, a_signal_ends_a_wait_only_on_request_and_the_memory_is_then_left_alone)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
    for (int interruptible = 0; interruptible < 2; interruptible++) {
        struct client client;
        struct sleeper sleeper;
        client_init(&client, interruptible ? CLCD_CONNECT_INTERRUPTIBLE : 0);
        read_target = -1;
        pid_t worker = stop_worker();
        sleeper_start(&sleeper, read_counter, &client);
        do {
            pthread_kill(sleeper.thread, SIGUSR1);
            usleep(1000);
        } while (interruptible && !sleeper.has_returned);
        cr_assert_eq(kill(worker, SIGCONT), 0);
        ASSERT_STATUS(interruptible ? CLCD_INTERRUPTED : CLCD_OK, sleeper_join(&sleeper));
        cr_assert_eq(first_int(client.counter), 0);
        cr_assert_eq(read_target, interruptible ? -1 : 0);
        client_deinit(&client);
    }
}

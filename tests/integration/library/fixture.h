/* What libclcd's tests share, beyond the daemon. Whatever goes wrong in here fails the test. */
#pragma once

#include <pthread.h>

#include "tests/support/test_daemon.h"

#define MIB ((size_t)1 << 20)
#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define COMMAND(...) CLCD_WITH(clcd_command, __VA_ARGS__)
#define AFTER(event) .after = &(event), .after_count = 1

/* The daemon grants so few commands that every longer test runs out of credit. */
#define CREDIT 64
void fixture_setup(void);
#define SUITE(name) TestSuite(name, .init = fixture_setup, .fini = test_teardown, .timeout = 90)

struct client {
    clcd_connection *connection;
    /* Beside the default queue. */
    clcd_queue *side;
    /* One int, at first 0. */
    clcd_buffer *counter;
    bool is_bare;
};

void client_init(struct client *client, uint64_t flags);
void client_deinit(struct client *client);

/* Defines a test whose body gets a `client`, first with shared memory and then on the bare socket.
 * Each run must give back every descriptor, mapping and byte of device memory. */
#define TRANSPORT_TEST(suite, name)          \
    static void name(struct client *client); \
    Test(suite, name)                        \
    {                                        \
        run_on_each_transport(name);         \
    }                                        \
    static void name(struct client *client)
void run_on_each_transport(void (*body)(struct client *));

/* Has `add(int *x, int amount)`, `wild(int *x)` and `endless(int *x)`. */
extern const char fixture_source[];
clcd_kernel *kernel_named(clcd_connection *connection, const char *name);
clcd_status add_async(clcd_kernel *add, clcd_buffer *x, int amount, const clcd_command *command,
                      clcd_event **event);
int32_t first_int(clcd_buffer *buffer);
clcd_event *user_event(clcd_connection *connection);
/* Bytes that differ for each seed and have no short period, to be freed. */
uint8_t *noise(size_t size, uint64_t seed);
size_t descriptor_count(void);

/* The default pool's worker. */
pid_t worker_pid(void);
/* Waits until a process or thread is in that state of proc(5), such as 'S' for asleep. */
void await_state(pid_t task, char state);
/* Returns once the worker has stopped. SIGCONT lets it go on. */
pid_t stop_worker(void);
/* Checks that a forked child exits with 0. */
void await_success(pid_t child);

/* A thread that makes one call. */
struct sleeper {
    clcd_status (*call)(void *argument);
    void *argument;
    pthread_t thread;
    _Atomic pid_t task;
    _Atomic bool has_returned;
    clcd_status status;
};

/* Returns once the thread sleeps in the call. */
void sleeper_start(struct sleeper *sleeper, clcd_status (*call)(void *), void *argument);
clcd_status sleeper_join(struct sleeper *sleeper);
/* A call for a sleeper. */
clcd_status wait_for_event(void *event);

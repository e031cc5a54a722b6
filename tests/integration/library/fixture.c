#include "tests/integration/library/fixture.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MICROSECONDS 500

const char fixture_source[] =
    "kernel void add(global int *x, int amount) { x[get_global_id(0)] += amount; }\n"
    "kernel void wild(global int *x) { x[1UL << 40] = 1; }\n"
    "kernel void endless(global volatile int *x) { for (;;) x[0]++; }\n";

void fixture_setup(void)
{
    char config[64];
    snprintf(config, sizeof config, "[defaults]\ncommands = %d\n", CREDIT);
    unsetenv("CLCD_TRANSPORT");
    test_daemon_init(&test_daemon, config);
    ASSERT_OK(clcd_connect(NULL, &test_connection));
}

void client_init(struct client *client, uint64_t flags)
{
    client->is_bare = flags & CLCD_CONNECT_BARE_SOCKET;
    ASSERT_OK(clcd_connect(CLCD_WITH(clcd_connect_options, .flags = flags), &client->connection));
    cr_assert_eq(clcd_connection_about(client->connection)->shared_memory, !client->is_bare);
    ASSERT_OK(clcd_queue_create(client->connection, 0, &client->side));
    ASSERT_OK(clcd_buffer_create(client->connection, NULL, CLCD_INT, 1, &client->counter));
}

void client_deinit(struct client *client)
{
    clcd_disconnect(client->connection);
    clcd_queue_release(client->side);
    clcd_buffer_release(client->counter);
}

size_t descriptor_count(void)
{
    size_t count = 0;
    DIR *directory = opendir("/proc/self/fd");
    while (directory && readdir(directory))
        count++;
    cr_assert(directory && closedir(directory) == 0);
    return count;
}

static size_t shared_mapping_count(void)
{
    size_t count = 0;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "re");
    while (maps && fgets(line, sizeof line, maps))
        count += strstr(line, "memfd:clcd") != NULL;
    cr_assert(maps && fclose(maps) == 0);
    return count;
}

static uint64_t memory_used(void)
{
    clcd_usage usage = {.struct_size = sizeof usage};
    ASSERT_OK(clcd_memory_usage(test_connection, &usage));
    return usage.used;
}

void run_on_each_transport(void (*body)(struct client *))
{
    size_t descriptors = descriptor_count();
    size_t mappings = shared_mapping_count();
    for (int is_bare = 0; is_bare < 2; is_bare++) {
        struct client client;
        client_init(&client, is_bare ? CLCD_CONNECT_BARE_SOCKET : 0);
        body(&client);
        client_deinit(&client);
        cr_assert_eq(descriptor_count(), descriptors);
        cr_assert_eq(shared_mapping_count(), mappings);
        while (memory_used() > 0)
            usleep(POLL_MICROSECONDS);
    }
}

clcd_kernel *kernel_named(clcd_connection *connection, const char *name)
{
    clcd_kernel *kernel;
    ASSERT_OK(clcd_kernel_build(connection, fixture_source, name, &kernel));
    return kernel;
}

clcd_status add_async(clcd_kernel *add, clcd_buffer *x, int amount, const clcd_command *command,
                      clcd_event **event)
{
    const clcd_arg args[] = {clcd_arg_buffer(x), clcd_arg_int(amount)};
    return clcd_launch_async(add, CLCD_WITH(clcd_launch_options, .args = args, .arg_count = 2),
                             command, event);
}

int32_t first_int(clcd_buffer *buffer)
{
    int32_t value = -1;
    ASSERT_OK(clcd_read(buffer, 0, &value, sizeof value));
    return value;
}

clcd_event *user_event(clcd_connection *connection)
{
    clcd_event *event;
    ASSERT_OK(clcd_event_create(connection, &event));
    return event;
}

uint8_t *noise(size_t size, uint64_t seed)
{
    uint64_t *words = malloc(size + sizeof *words);
    for (size_t i = 0; words && i <= size / sizeof *words; i++)
        words[i] = seed = seed * UINT64_C(6364136223846793005) + 1;
    cr_assert(words);
    return (uint8_t *)words;
}

pid_t worker_pid(void)
{
    clcd_connection *broker;
    clcd_value *status;
    ASSERT_OK(
        clcd_connect(CLCD_WITH(clcd_connect_options, .flags = CLCD_CONNECT_UNATTACHED), &broker));
    ASSERT_OK(clcd_call(broker, "status", NULL, CLCD_FOREVER, &status));
    const clcd_value *pool = clcd_value_at(clcd_value_get(status, "pools"), 0);
    cr_assert_str_eq(clcd_value_text(clcd_value_get(pool, "pool")), "default");
    pid_t pid = (pid_t)clcd_value_int(clcd_value_get(pool, "pid"));
    clcd_value_release(status);
    clcd_disconnect(broker);
    cr_assert(pid > 0);
    return pid;
}

/* A task that has gone counts as a zombie. */
static char state_of(pid_t task)
{
    char path[32];
    char state = 'Z';
    snprintf(path, sizeof path, "/proc/%d/stat", task);
    FILE *file = fopen(path, "re");
    if (file && fscanf(file, "%*[^)]) %c", &state) != 1)
        state = 'Z';
    if (file)
        fclose(file);
    return state;
}

void await_state(pid_t task, char state)
{
    for (char now; (now = state_of(task)) != state; usleep(POLL_MICROSECONDS))
        cr_assert(now != 'Z', "task %d ended before it reached the state %c", task, state);
}

pid_t stop_worker(void)
{
    pid_t worker = worker_pid();
    cr_assert_eq(kill(worker, SIGSTOP), 0);
    await_state(worker, 'T');
    return worker;
}

void await_success(pid_t child)
{
    int status = -1;
    cr_assert(child > 0 && waitpid(child, &status, 0) == child);
    cr_assert(status == 0, "the child ended with exit status %d, signal %d", WEXITSTATUS(status),
              WTERMSIG(status));
}

static void *sleeper_run(void *context)
{
    struct sleeper *sleeper = context;
    sleeper->task = gettid();
    sleeper->status = sleeper->call(sleeper->argument);
    sleeper->has_returned = true;
    return NULL;
}

void sleeper_start(struct sleeper *sleeper, clcd_status (*call)(void *), void *argument)
{
    *sleeper = (struct sleeper){.call = call, .argument = argument};
    cr_assert_eq(pthread_create(&sleeper->thread, NULL, sleeper_run, sleeper), 0);
    while (!sleeper->task)
        usleep(POLL_MICROSECONDS);
    await_state(sleeper->task, 'S');
}

clcd_status sleeper_join(struct sleeper *sleeper)
{
    cr_assert_eq(pthread_join(sleeper->thread, NULL), 0);
    return sleeper->status;
}

clcd_status wait_for_event(void *event)
{
    return clcd_event_wait(event, CLCD_FOREVER);
}

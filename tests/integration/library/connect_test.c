/* Finding the daemon, and what the calls refuse. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/integration/library/fixture.h"

SUITE(connecting);

static int socket_at(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path, sizeof address->sun_path, "%s/%s", test_daemon.directory, name);
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

static int listen_at(const char *name, struct sockaddr_un *address)
{
    int listener = socket_at(name, address);
    cr_assert(bind(listener, (struct sockaddr *)address, sizeof *address) == 0 &&
              listen(listener, 1) == 0);
    return listener;
}

Test(connecting, without_a_daemon_the_error_says_where_it_looked_and_how_to_start_one)
{
    struct sockaddr_un address;
    clcd_connection *connection = test_connection;
    size_t descriptors = descriptor_count();
    int silent = listen_at("other.sock", &address);
    setenv("CLCD_SOCKET", address.sun_path, 1);
    ASSERT_STATUS(
        CLCD_TIMEOUT,
        clcd_connect(CLCD_WITH(clcd_connect_options, .connect_timeout_ms = 5), &connection));
    ASSERT_MESSAGE("did not answer within 5 ms");
    cr_assert_null(connection);
    close(silent);

    /* A socket file that was left behind, and then none. */
    for (int round = 0; round < 2; round++) {
        ASSERT_STATUS(CLCD_NO_DAEMON, clcd_connect(NULL, &connection));
        ASSERT_MESSAGE("other.sock (CLCD_SOCKET)");
        ASSERT_MESSAGE("systemctl start clcd");
        unlink(address.sun_path);
    }
    char long_path[200] = "";
    snprintf(long_path, sizeof long_path, "%s/%0150d", test_daemon.directory, 0);
    ASSERT_STATUS(CLCD_LIMIT_EXCEEDED,
                  clcd_connect(CLCD_WITH(clcd_connect_options, .socket = long_path), &connection));
    cr_assert_eq(descriptor_count(), descriptors);
}

static void assert_socket(const clcd_connect_options *options, const char *expected,
                          clcd_socket_origin expected_origin)
{
    char path[108];
    clcd_socket_origin origin;
    ASSERT_OK(clcd_socket_path(options, path, sizeof path, &origin));
    cr_assert_str_eq(path, expected);
    cr_assert_eq(origin, expected_origin);
}

Test(connecting, options_come_before_the_environment_and_that_before_the_defaults)
{
    clcd_connection *connection;
    setenv("CLCD_POOL", "scratch", 1);
    setenv("CLCD_TRANSPORT", "socket", 1);
    ASSERT_OK(clcd_connect(NULL, &connection));
    cr_assert_str_eq(clcd_connection_about(connection)->pool, "scratch");
    cr_assert(!clcd_connection_about(connection)->shared_memory);
    clcd_disconnect(connection);
    ASSERT_OK(clcd_connect(CLCD_WITH(clcd_connect_options, .pool = "default"), &connection));
    cr_assert_str_eq(clcd_connection_about(connection)->pool, "default");
    clcd_disconnect(connection);
    setenv("CLCD_TIMEOUT", "soon", 1);
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_connect(NULL, &connection));
    ASSERT_MESSAGE("CLCD_TIMEOUT is \"soon\"");

    char path[108];
    setenv("XDG_RUNTIME_DIR", test_daemon.directory, 1);
    assert_socket(CLCD_WITH(clcd_connect_options, .socket = "x"), "x", CLCD_SOCKET_FROM_OPTIONS);
    assert_socket(NULL, test_daemon.socket, CLCD_SOCKET_FROM_ENVIRONMENT);
    unsetenv("CLCD_SOCKET");
    assert_socket(NULL, "/run/clcd/clcd.sock", CLCD_SOCKET_FROM_SYSTEM);
    snprintf(path, sizeof path, "%s/clcd", test_daemon.directory);
    cr_assert_eq(symlink(".", path), 0);
    snprintf(path, sizeof path, "%s/clcd/clcd.sock", test_daemon.directory);
    assert_socket(NULL, path, CLCD_SOCKET_FROM_RUNTIME_DIR);
}

/* Passes bytes and drops descriptors, as `ssh -L` does. */
static int relay(int listener)
{
    struct sockaddr_un address;
    struct pollfd ends[] = {{accept(listener, NULL, NULL), POLLIN, 0},
                            {socket_at("clcd.sock", &address), POLLIN, 0}};
    if (connect(ends[1].fd, (struct sockaddr *)&address, sizeof address) != 0)
        return 1;
    static char bytes[65536];
    while (poll(ends, 2, -1) > 0) {
        int from = ends[0].revents ? 0 : 1;
        ssize_t size = read(ends[from].fd, bytes, sizeof bytes);
        if (size <= 0 || send(ends[1 - from].fd, bytes, (size_t)size, MSG_NOSIGNAL) != size)
            break;
    }
    return 0;
}

Test(connecting, through_a_relay_the_library_falls_back_to_the_bare_socket)
{
    struct sockaddr_un address;
    int listener = listen_at("relay.sock", &address);
    pid_t child = fork();
    if (child == 0)
        _exit(relay(listener));
    close(listener);

    clcd_connection *connection;
    clcd_buffer *buffer;
    clcd_host *host;
    uint8_t *sent = noise(3 * MIB, 1);
    ASSERT_OK(
        clcd_connect(CLCD_WITH(clcd_connect_options, .socket = address.sun_path), &connection));
    cr_assert(!clcd_connection_about(connection)->shared_memory);
    ASSERT_OK(clcd_host_create(connection, 3 * MIB, &host));
    ASSERT_OK(clcd_upload(connection, NULL, CLCD_BYTE, 3 * MIB, sent, &buffer));
    ASSERT_OK(clcd_read(buffer, 0, clcd_host_data(host), 3 * MIB));
    cr_assert(memcmp(clcd_host_data(host), sent, 3 * MIB) == 0);
    clcd_disconnect(connection);
    await_success(child);
    clcd_host_release(host);
    clcd_buffer_release(buffer);
    free(sent);
}

Test(connecting, structs_of_older_and_newer_programs_work)
{
    clcd_connection *connection;
    clcd_connect_options older = {.struct_size = offsetof(clcd_connect_options, device),
                                  .device = "past the end"};
    ASSERT_OK(clcd_connect(&older, &connection));
    clcd_disconnect(connection);

    struct {
        clcd_connect_options known;
        uint64_t future;
    } newer = {.known.struct_size = sizeof newer};
    ASSERT_OK(clcd_connect(&newer.known, &connection));
    clcd_disconnect(connection);
    newer.future = 1;
    ASSERT_STATUS(CLCD_UNSUPPORTED, clcd_connect(&newer.known, &connection));
    ASSERT_STATUS(CLCD_BAD_REQUEST,
                  clcd_connect(CLCD_WITH(clcd_connect_options, .flags = 1 << 30), &connection));
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_connect(&(clcd_connect_options){0}, &connection));
    ASSERT_MESSAGE("struct_size");

    clcd_usage shorter = {.struct_size = offsetof(clcd_usage, free), .free = 7};
    ASSERT_OK(clcd_memory_usage(test_connection, &shorter));
    cr_assert(shorter.limit > 0 && shorter.free == 7);
    struct {
        clcd_usage known;
        uint64_t future;
    } longer = {.known.struct_size = sizeof longer, .future = 7};
    ASSERT_OK(clcd_memory_usage(test_connection, &longer.known));
    cr_assert(longer.known.struct_size == sizeof longer && longer.known.free > 0 && !longer.future);
}

Test(connecting, null_and_foreign_handles_are_refused_and_a_release_keeps_the_error)
{
    struct client client;
    clcd_buffer *foreign;
    clcd_event *event = user_event(test_connection);
    client_init(&client, 0);
    ASSERT_OK(clcd_buffer_create(test_connection, NULL, CLCD_INT, 1, &foreign));
    ASSERT_STATUS(CLCD_BAD_ID, clcd_copy(client.counter, 0, foreign, 0, 4));
    ASSERT_STATUS(CLCD_BAD_ID, clcd_finish(test_connection, client.side));
    ASSERT_STATUS(CLCD_BAD_ID, clcd_marker_async(client.connection, COMMAND(AFTER(event)), NULL));
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_finish(NULL, NULL));
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_read(client.counter, 0, NULL, 4));
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_event_wait(NULL, 0));
    ASSERT_STATUS(CLCD_NOT_FOUND, clcd_stat(client.connection, "absent", NULL));
    clcd_event_release(event);
    clcd_buffer_release(foreign);
    clcd_buffer_release(NULL);
    client_deinit(&client);
    ASSERT_STATUS(CLCD_NOT_FOUND, clcd_error_status());
    ASSERT_MESSAGE("absent");
}

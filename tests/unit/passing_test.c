/* Descriptors over a socket, and the shared memory that they stand for. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/descriptor.h"
#include "proto/shared_memory.h"
#include "tests/unit/unit.h"

static int ends[2];
static struct descriptors received;
static struct failure failure;

static void set_up(void)
{
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
}

TestSuite(passing, .init = set_up);

static ssize_t pass(int descriptor)
{
    char byte = 'x';
    cr_assert_eq(descriptor_send(ends[0], &byte, 1, descriptor), 1);
    return descriptor_receive(ends[1], &byte, 1, &received);
}

UNIT_TEST(passing, memory_arrives_in_order_and_cannot_shrink)
{
    struct shared_memory made[2], mapped;
    for (size_t i = 0; i < COUNT(made); i++) {
        SCOPED_DESCRIPTOR int descriptor = -1;
        cr_assert(shared_memory_create(&made[i], "test", 100, &descriptor, &failure));
        cr_assert_eq(pass(descriptor), 1);
    }
    for (size_t i = 0; i < COUNT(made); i++) {
        SCOPED_DESCRIPTOR int descriptor = descriptors_take(&received);
        cr_expect_eq(ftruncate(descriptor, 50), -1);
        expect_failure(shared_memory_map(&mapped, descriptor, 101, &failure), &failure,
                       ERROR_OUT_OF_RANGE, "101 bytes");
        cr_assert(shared_memory_map(&mapped, descriptor, 100, &failure));
        ((char *)made[i].data)[99] = 'x';
        cr_expect_eq(((char *)mapped.data)[99], 'x');
        shared_memory_deinit(&mapped);
        shared_memory_deinit(&made[i]);
    }
    cr_expect_eq(descriptors_take(&received), -1);
}

UNIT_TEST(passing, only_sealed_memory_is_mapped)
{
    struct shared_memory memory;
    SCOPED_DESCRIPTOR int unsealed = memfd_create("test", MFD_ALLOW_SEALING);
    cr_assert_eq(ftruncate(unsealed, 100), 0);
    expect_failure(shared_memory_map(&memory, unsealed, 100, &failure), &failure, ERROR_BAD_REQUEST,
                   "F_SEAL_SHRINK");
    expect_failure(shared_memory_map(&memory, ends[0], 100, &failure), &failure, ERROR_BAD_REQUEST,
                   "memfd");
    expect_failure(shared_memory_map(&memory, -1, 100, &failure), &failure, ERROR_UNSUPPORTED,
                   "inline");
}

UNIT_TEST(passing, a_ninth_descriptor_is_refused_and_none_stays_open)
{
    int pipe_ends[2];
    char byte;
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pipe_ends), 0);
    for (int i = 0; i < 8; i++)
        cr_assert_eq(pass(pipe_ends[1]), 1);
    cr_expect(pass(pipe_ends[1]) == -1 && errno == EOVERFLOW);
    close(pipe_ends[1]);
    cr_expect_eq(read(pipe_ends[0], &byte, 1), -1);
    descriptors_deinit(&received);
    cr_expect_eq(read(pipe_ends[0], &byte, 1), 0, "a copy of the other end is still open");
}

UNIT_TEST(passing, a_closed_peer_raises_no_signal)
{
    close(ends[1]);
    cr_expect(descriptor_send(ends[0], "x", 1, -1) == -1 && errno == EPIPE);
}

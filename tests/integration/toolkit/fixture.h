/* What the toolkit's tests share, beyond the daemon. Whatever goes wrong in here fails the test. */
#pragma once

#include "tests/support/test_daemon.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define SUITE(name) \
    TestSuite(name, .init = test_setup_shared, .fini = fixture_teardown, .timeout = 120)

/* The call fails with that status, and with a message that contains `part`. */
#define ASSERT_REFUSED(status, part, call) \
    do {                                   \
        ASSERT_STATUS(status, call);       \
        ASSERT_MESSAGE(part);              \
    } while (0)

/* None, one, a prime, and one past the boundary of any group. */
extern const uint64_t fixture_sizes[4];
#define FIXTURE_MOST 4097

/* The next number of a sequence that is the same in every run. */
uint64_t random_bits(void);
uint64_t random_below(uint64_t bound);

/* What these make lasts until fixture_teardown(), which also does test_teardown(). */
void *fixture_memory(size_t size);
clcd_connection *fixture_connect(const clcd_connect_options *options);
clcd_kernel *fixture_kernel(clcd_connection *connection, const char *source);
/* NULL `data` gives zeros. */
clcd_buffer *fixture_buffer(const char *name, clcd_type type, uint64_t count, const void *data);
clcd_buffer *fixture_open(clcd_connection *connection, const char *name, clcd_access access);
void fixture_teardown(void);

/* Checks that the buffer holds exactly these bytes. */
void assert_holds(clcd_buffer *buffer, const void *expected, size_t size);

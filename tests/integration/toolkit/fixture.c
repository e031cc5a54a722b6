#include "tests/integration/toolkit/fixture.h"

#include <stdlib.h>

const uint64_t fixture_sizes[4] = {0, 1, 1009, FIXTURE_MOST};

enum kind {
    MEMORY,
    CONNECTION,
    KERNEL,
    BUFFER
};

static struct {
    enum kind kind;
    void *thing;
} kept[1024];
static size_t kept_count;

/* SplitMix64. Each test is a process of its own, so each starts from this seed. */
uint64_t random_bits(void)
{
    static uint64_t state = 4;
    uint64_t bits = state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

uint64_t random_below(uint64_t bound)
{
    return random_bits() % bound;
}

static void *keep(enum kind kind, void *thing)
{
    cr_assert(thing && kept_count < LENGTH(kept));
    kept[kept_count].kind = kind;
    return kept[kept_count++].thing = thing;
}

void *fixture_memory(size_t size)
{
    return keep(MEMORY, calloc(1, size + 1));
}

clcd_connection *fixture_connect(const clcd_connect_options *options)
{
    clcd_connection *connection;
    ASSERT_OK(clcd_connect(options, &connection));
    return keep(CONNECTION, connection);
}

clcd_kernel *fixture_kernel(clcd_connection *connection, const char *source)
{
    clcd_kernel *kernel;
    ASSERT_OK(clcd_kernel_build(connection, source, NULL, &kernel));
    return keep(KERNEL, kernel);
}

clcd_buffer *fixture_buffer(const char *name, clcd_type type, uint64_t count, const void *data)
{
    clcd_buffer *buffer;
    ASSERT_OK(data ? clcd_upload(test_connection, name, type, count, data, &buffer)
                   : clcd_buffer_create(test_connection, name, type, count, &buffer));
    return keep(BUFFER, buffer);
}

clcd_buffer *fixture_open(clcd_connection *connection, const char *name, clcd_access access)
{
    clcd_buffer *buffer;
    ASSERT_OK(clcd_buffer_open(connection, name, access, 0, &buffer));
    return keep(BUFFER, buffer);
}

void fixture_teardown(void)
{
    while (kept_count > 0) {
        void *thing = kept[--kept_count].thing;
        if (kept[kept_count].kind == MEMORY)
            free(thing);
        else if (kept[kept_count].kind == CONNECTION)
            clcd_disconnect(thing);
        else if (kept[kept_count].kind == KERNEL)
            clcd_kernel_release(thing);
        else
            clcd_buffer_release(thing);
    }
    test_teardown();
}

void assert_holds(clcd_buffer *buffer, const void *expected, size_t size)
{
    clcd_buffer_info info = {.struct_size = sizeof info};
    void *actual = malloc(size + 1);
    ASSERT_OK(clcd_read(buffer, 0, actual, size));
    ASSERT_OK(clcd_buffer_stat(buffer, &info));
    cr_assert_eq(info.size, size);
    cr_assert_arr_eq(actual, expected, size);
    free(actual);
}

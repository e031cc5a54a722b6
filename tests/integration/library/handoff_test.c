/* Generations, waits and locks. */
#include <unistd.h>

#include "tests/integration/library/fixture.h"

SUITE(handoffs);

static clcd_status wait_for_change(void *context)
{
    clcd_buffer_info *info = context;
    return clcd_wait(test_connection, "x", info->generation, CLCD_FOREVER, info);
}

Test(handoffs, a_wait_ends_with_the_name_and_then_with_each_change)
{
    clcd_buffer *x;
    struct sleeper sleeper;
    clcd_buffer_info info = {.struct_size = sizeof info};
    ASSERT_STATUS(CLCD_TIMEOUT, clcd_wait(test_connection, "x", 0, 1, NULL));
    sleeper_start(&sleeper, wait_for_change, &info);
    ASSERT_OK(clcd_upload(test_connection, "x", CLCD_INT, 2, (int32_t[]){1, 2}, &x));
    ASSERT_OK(sleeper_join(&sleeper));
    cr_assert(info.size == 8 && info.type == CLCD_INT && strcmp(info.name, "x") == 0);

    uint64_t first = info.generation;
    cr_assert_eq(first_int(x), 1);
    ASSERT_STATUS(CLCD_TIMEOUT, clcd_wait(test_connection, "x", first, 0, NULL));
    sleeper_start(&sleeper, wait_for_change, &info);
    ASSERT_OK(clcd_write(x, 0, &(int32_t){3}, 4));
    ASSERT_OK(sleeper_join(&sleeper));
    cr_assert_gt(info.generation, first);
    clcd_buffer_release(x);
}

static clcd_status take_lock(void *buffer)
{
    return clcd_lock(buffer, 0, CLCD_FOREVER, NULL);
}

Test(handoffs, locks_exclude_and_tell_of_a_dead_holder)
{
    clcd_buffer *mine;
    clcd_buffer *theirs;
    struct sleeper sleeper;
    bool abandoned = true;
    ASSERT_OK(clcd_buffer_create(test_connection, "x", CLCD_INT, 1, &mine));
    ASSERT_OK(clcd_buffer_open(test_connection, "x", CLCD_ACCESS_READ_WRITE, 0, &theirs));
    ASSERT_OK(clcd_lock(mine, CLCD_LOCK_SHARED, 0, &abandoned));
    cr_assert(!abandoned);
    ASSERT_OK(clcd_lock(theirs, CLCD_LOCK_SHARED, 0, NULL));
    ASSERT_OK(clcd_unlock(theirs));
    ASSERT_STATUS(CLCD_TIMEOUT, clcd_lock(theirs, 0, 1, NULL));
    sleeper_start(&sleeper, take_lock, theirs);
    ASSERT_OK(clcd_unlock(mine));
    ASSERT_OK(sleeper_join(&sleeper));
    ASSERT_STATUS(CLCD_TIMEOUT, clcd_lock(mine, CLCD_LOCK_SHARED, 0, NULL));
    clcd_buffer_release(theirs);

    pid_t child = fork();
    if (child == 0) {
        clcd_connection *own;
        _exit(clcd_connect(NULL, &own) ||
              clcd_buffer_open(own, "x", CLCD_ACCESS_READ_WRITE, 0, &theirs) ||
              clcd_lock(theirs, 0, CLCD_FOREVER, &abandoned) || abandoned);
    }
    await_success(child);
    ASSERT_OK(clcd_lock(mine, 0, CLCD_FOREVER, &abandoned));
    cr_assert(abandoned);
    clcd_buffer_release(mine);
}

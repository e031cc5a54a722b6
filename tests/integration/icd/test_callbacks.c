/* What must happen while the application stays out of the driver, and what must not. */
#include <dirent.h>

#include "tests/integration/icd/fixture.h"

TestSuite(callbacks, .init = fixture_setup, .fini = fixture_teardown, .timeout = 60);

static void store_status(cl_event event, cl_int status, void *place)
{
    (void)event;
    __atomic_store_n((cl_int *)place, status, __ATOMIC_RELEASE);
}

Test(callbacks, each_comes_with_its_status_even_after_a_release)
{
    cl_event gate = make_gate();
    cl_event launched;
    launch(queue, make_doubler(make_buffer(0)), gate, &launched);
    cl_int seen[CL_QUEUED] = {99, 99, 99};
    for (cl_int trigger = CL_COMPLETE; trigger < CL_QUEUED; trigger++)
        CHECK(clSetEventCallback(launched, trigger, store_status, &seen[trigger]));
    ASSERT_CL(CL_INVALID_VALUE, clSetEventCallback(launched, CL_QUEUED, store_status, seen));
    CHECK(clReleaseEvent(launched));
    cr_assert_eq(seen[CL_COMPLETE], 99);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    for (cl_int trigger = CL_COMPLETE; trigger < CL_QUEUED; trigger++)
        await_value(&seen[trigger], trigger);

    gate = make_gate();
    CHECK(clSetEventCallback(gate, CL_COMPLETE, store_status, seen));
    CHECK(clSetUserEventStatus(gate, -5));
    await_value(seen, -5);
}

struct chain {
    cl_kernel kernel;
    cl_int left;
};

static void launch_next(cl_event event, cl_int status, void *data)
{
    struct chain *chain = data;
    if (status != CL_COMPLETE || clReleaseEvent(event) ||
        __atomic_sub_fetch(&chain->left, 1, __ATOMIC_RELEASE) == 0)
        return;
    clEnqueueNDRangeKernel(queue, chain->kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, &event);
    clSetEventCallback(event, CL_COMPLETE, launch_next, chain);
}

Test(callbacks, one_can_enqueue_the_next)
{
    cl_mem buffer = make_buffer(0);
    struct chain chain = {make_doubler(buffer), 10};
    cl_event first;
    launch(queue, chain.kernel, NULL, &first);
    CHECK(clSetEventCallback(first, CL_COMPLETE, launch_next, &chain));
    await_value(&chain.left, 0);
    assert_holds(buffer, 1023);
}

Test(callbacks, reads_and_maps_arrive_unasked)
{
    cl_mem buffer = make_buffer(3);
    cl_int data[ITEMS] = {0};
    launch(queue, make_doubler(buffer), NULL, NULL);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, data, 0, NULL, NULL));
    CHECK(clFlush(queue));
    await_value(&data[ITEMS - 1], 7);
    cl_int *mapped =
        clEnqueueMapBuffer(queue, buffer, CL_FALSE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);
    cr_assert_not_null(mapped);
    CHECK(clFlush(queue));
    await_value(&mapped[ITEMS - 1], 7);
}

static cl_int destructions;

static void append_one(cl_mem memory, void *data)
{
    (void)memory;
    (void)data;
    __atomic_store_n(&destructions, destructions * 10 + 1, __ATOMIC_RELEASE);
}

static void append_two(cl_mem memory, void *data)
{
    (void)memory;
    (void)data;
    __atomic_store_n(&destructions, destructions * 10 + 2, __ATOMIC_RELEASE);
}

Test(callbacks, destructors_wait_for_sub_buffers_and_commands)
{
    cl_mem idle = make_buffer(0);
    CHECK(clSetMemObjectDestructorCallback(idle, append_one, NULL));
    CHECK(clSetMemObjectDestructorCallback(idle, append_two, NULL));
    assert_holds(idle, 0);
    CHECK(clReleaseMemObject(idle));
    cr_assert_eq(destructions, 21);

    cl_mem whole = make_buffer(0);
    CHECK(clSetMemObjectDestructorCallback(whole, append_two, NULL));
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, BYTES}, NULL);
    cl_event gate = make_gate();
    launch(queue, make_doubler(part), gate, NULL);
    CHECK(clReleaseMemObject(whole));
    CHECK(clReleaseMemObject(part));
    cr_assert_eq(destructions, 21);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    await_value(&destructions, 212);
}

Test(callbacks, a_late_destructor_waits_for_a_transfer)
{
    cl_mem buffer = make_buffer(0);
    cl_event gate = make_gate();
    static const cl_int data[ITEMS];
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, data, 1, &gate, NULL));
    CHECK(clSetMemObjectDestructorCallback(buffer, append_one, NULL));
    CHECK(clReleaseMemObject(buffer));
    cr_assert_eq(destructions, 0);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    await_value(&destructions, 1);
}

static size_t count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    cr_assert_not_null(tasks);
    size_t count = 0;
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count;
}

Test(callbacks, a_program_that_only_waits_gets_no_thread)
{
    size_t before = count_threads();
    cl_mem buffer = make_buffer(1);
    cl_event launched;
    launch(queue, make_doubler(buffer), NULL, &launched);
    CHECK(clWaitForEvents(1, &launched));
    assert_holds(buffer, 3);
    cr_assert_eq(count_threads(), before);
}

#include "daemon/worker/program/estimate.h"
#include "proto/clock.h"
#include "tests/unit/unit.h"

#define ITEMS 64
#define KERNEL (400 * MICROSECOND)

static uint64_t predict(const struct estimate *estimate)
{
    uint64_t nanoseconds;
    cr_expect(estimate_predict(estimate, ITEMS, &nanoseconds));
    return nanoseconds;
}

static void run_alone(struct estimate *estimate, uint64_t nanoseconds)
{
    estimate_learn(estimate, ITEMS,
                   &(struct observation){predict(estimate), nanoseconds, nanoseconds});
}

UNIT_TEST(estimate, ends_that_are_seen_together_do_not_make_a_kernel_short)
{
    struct estimate estimate = {ITEMS, KERNEL};
    estimate_learn(&estimate, ITEMS, &(struct observation){KERNEL, 8 * KERNEL, 8 * KERNEL});
    for (int i = 1; i < 8; i++)
        estimate_learn(&estimate, ITEMS, &(struct observation){KERNEL, MICROSECOND, 8 * KERNEL});
    cr_expect(predict(&estimate) >= KERNEL * 3 / 4);
}

UNIT_TEST(estimate, one_long_run_is_believed_at_once_and_soon_forgotten)
{
    struct estimate estimate = {ITEMS, KERNEL};
    run_alone(&estimate, 500 * KERNEL);
    cr_expect(predict(&estimate) == 500 * KERNEL);
    for (int i = 0; i < 5; i++)
        run_alone(&estimate, KERNEL);
    cr_expect(predict(&estimate) < 2 * KERNEL);
}

UNIT_TEST(estimate, a_kernel_that_always_waits_is_still_found_to_be_short)
{
    struct estimate estimate = {ITEMS, KERNEL};
    for (int i = 0; i < 20; i++)
        estimate_learn(&estimate, ITEMS,
                       &(struct observation){predict(&estimate), MICROSECOND, SECOND});
    cr_expect(predict(&estimate) < 10 * MICROSECOND);
}

UNIT_TEST(estimate, sizes_that_alternate_do_not_inflate_it)
{
    struct estimate estimate = {0};
    for (int round = 0; round < 40; round++) {
        uint64_t items = round % 2 ? 8 * ITEMS : ITEMS;
        struct observation seen = {.elapsed_ns = 5 * MICROSECOND, .in_flight_ns = SECOND};
        estimate_predict(&estimate, items, &seen.predicted_ns);
        for (int i = 0; i < 3; i++)
            estimate_learn(&estimate, items, &seen);
        cr_expect(estimate.nanoseconds == seen.elapsed_ns);
    }
}

#include "proto/list.h"
#include "proto/table.h"
#include "tests/unit/unit.h"

enum {
    IDS = 300,
    STEPS = 100000
};

UNIT_TEST(table, an_empty_one_holds_nothing)
{
    struct table table = {0};
    cr_expect(!table_get(&table, 1) && !table_remove(&table, 1) &&
              !table_next(&table, &(size_t){0}));
    table_deinit(&table);
}

UNIT_TEST(table, it_agrees_with_an_array_over_random_changes)
{
    uint64_t ids[IDS] = {0, UINT64_MAX};
    bool present[IDS] = {false};
    uint64_t random = 1;
    for (size_t i = 2; i < IDS; i++)
        ids[i] = i % 2 ? i : next_random(&random);
    struct table table = {0};
    size_t count = 0;
    for (int step = 0; step < STEPS; step++) {
        size_t i = next_random(&random) % IDS;
        bool right = table_get(&table, ids[i]) == (present[i] ? &ids[i] : NULL) &&
                     (present[i] ? table_remove(&table, ids[i]) == &ids[i]
                                 : table_put(&table, ids[i], &ids[i]));
        present[i] = !present[i];
        count = present[i] ? count + 1 : count - 1;
        if (!right || table.count != count)
            cr_assert_fail("step %d", step);
    }
    size_t cursor = 0;
    for (const uint64_t *id; (id = table_next(&table, &cursor)); count--) {
        cr_assert(present[id - ids]);
        present[id - ids] = false;
    }
    cr_expect_eq(count, 0);
    table_deinit(&table);
}

UNIT_TEST(list, nodes_keep_their_order_through_removal_and_splicing)
{
    struct list first, second, nodes[4];
    list_init(&first);
    list_init(&second);
    for (size_t i = 0; i < COUNT(nodes); i++)
        list_append(i < 2 ? &first : &second, &nodes[i]);
    list_remove(&nodes[1]);
    list_remove(&nodes[1]);
    list_splice(&first, &second);
    cr_expect(list_is_empty(&second));
    cr_expect_eq(list_pop(&first), &nodes[0]);
    cr_expect_eq(list_pop(&first), &nodes[2]);
    cr_expect_eq(list_pop(&first), &nodes[3]);
    cr_expect_null(list_pop(&first));
}

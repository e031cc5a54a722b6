/* Open addressing with linear probing. Removal shifts entries back, so there are no tombstones. */
#include "proto/table.h"

#include <stdlib.h>

static size_t home(const struct table *table, uint64_t id)
{
    return (id * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - __builtin_ctzll(table->capacity));
}

/* The slot that holds `id`, or the empty one where it would go. */
static size_t locate(const struct table *table, uint64_t id)
{
    size_t at = home(table, id);
    while (table->slots[at].value && table->slots[at].id != id)
        at = (at + 1) & (table->capacity - 1);
    return at;
}

static bool grow(struct table *table)
{
    struct table larger = {.capacity = table->capacity ? 2 * table->capacity : 16};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].value)
            larger.slots[locate(&larger, table->slots[i].id)] = table->slots[i];
    }
    free(table->slots);
    table->slots = larger.slots;
    table->capacity = larger.capacity;
    return true;
}

void table_deinit(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}

void *table_get(const struct table *table, uint64_t id)
{
    return table->count > 0 ? table->slots[locate(table, id)].value : NULL;
}

bool table_put(struct table *table, uint64_t id, void *value)
{
    if (2 * table->count >= table->capacity && !grow(table))
        return false;
    table->slots[locate(table, id)] = (struct table_slot){id, value};
    table->count++;
    return true;
}

void *table_remove(struct table *table, uint64_t id)
{
    if (table->count == 0)
        return NULL;
    size_t mask = table->capacity - 1;
    size_t hole = locate(table, id);
    void *value = table->slots[hole].value;
    if (!value)
        return NULL;
    for (size_t at = (hole + 1) & mask; table->slots[at].value; at = (at + 1) & mask) {
        if (((at - home(table, table->slots[at].id)) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].value = NULL;
    table->count--;
    return value;
}

void *table_next(const struct table *table, size_t *cursor)
{
    while (*cursor < table->capacity) {
        void *value = table->slots[(*cursor)++].value;
        if (value)
            return value;
    }
    return NULL;
}

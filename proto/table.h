/* A map from the protocol's ids to objects, in constant time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_slot {
    uint64_t id;
    void *value;
};

/* Zero to begin. */
struct table {
    struct table_slot *slots;
    size_t capacity;
    size_t count;
};

void table_deinit(struct table *table);
void *table_get(const struct table *table, uint64_t id);
/* `id` must be absent and `value` not NULL. False without memory. */
bool table_put(struct table *table, uint64_t id, void *value);
/* Returns what was there, or NULL. */
void *table_remove(struct table *table, uint64_t id);
/* Walks the values from a cursor of 0 until NULL. The table must not change meanwhile. */
void *table_next(const struct table *table, size_t *cursor);

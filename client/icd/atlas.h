/* The regions of one memory object that are mapped, found by their pointers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A buffer's region is one row of bytes. */
struct mapping {
    void *pointer;
    bool writes;
    size_t origin[3];
    size_t region[3];
};

/* Zeroed, it is empty. The functions take object_lock(). */
struct atlas {
    void *tree;
    size_t count;
};

void atlas_deinit(struct atlas *atlas);
/* Keeps a copy. False without memory. */
bool atlas_add(struct atlas *atlas, const struct mapping *mapping);
/* Takes out the newest one with that pointer, since programs forget to end older ones. False if
 * there is none. */
bool atlas_take(struct atlas *atlas, void *pointer, struct mapping *mapping);
size_t atlas_count(const struct atlas *atlas);

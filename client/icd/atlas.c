#include "client/icd/atlas.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>

#include "client/icd/object.h"

struct sheet {
    struct mapping mapping;
    struct sheet *older; /* with the same pointer */
};

static int compare(const void *first, const void *second)
{
    uintptr_t a = (uintptr_t)((const struct sheet *)first)->mapping.pointer;
    uintptr_t b = (uintptr_t)((const struct sheet *)second)->mapping.pointer;
    return (a > b) - (a < b);
}

static void free_chain(void *newest)
{
    for (struct sheet *older, *sheet = newest; sheet; sheet = older) {
        older = sheet->older;
        free(sheet);
    }
}

void atlas_deinit(struct atlas *atlas)
{
    tdestroy(atlas->tree, free_chain);
}

bool atlas_add(struct atlas *atlas, const struct mapping *mapping)
{
    struct sheet *sheet = malloc(sizeof *sheet);
    if (!sheet)
        return false;
    sheet->mapping = *mapping;
    object_lock();
    struct sheet **newest = tsearch(sheet, &atlas->tree, compare);
    if (newest) {
        sheet->older = *newest == sheet ? NULL : *newest;
        *newest = sheet;
        atlas->count++;
    }
    object_unlock();
    if (!newest)
        free(sheet);
    return newest != NULL;
}

bool atlas_take(struct atlas *atlas, void *pointer, struct mapping *mapping)
{
    object_lock();
    struct sheet **newest =
        tfind(&(struct sheet){.mapping.pointer = pointer}, &atlas->tree, compare);
    struct sheet *sheet = newest ? *newest : NULL;
    if (sheet && sheet->older)
        *newest = sheet->older;
    else if (sheet)
        tdelete(sheet, &atlas->tree, compare);
    atlas->count -= sheet != NULL;
    object_unlock();
    if (!sheet)
        return false;
    *mapping = sheet->mapping;
    free(sheet);
    return true;
}

size_t atlas_count(const struct atlas *atlas)
{
    object_lock();
    size_t count = atlas->count;
    object_unlock();
    return count;
}

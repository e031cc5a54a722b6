/* Which cells of each row are taken, and in what order. */
#pragma once

#include "client/ctl/files/preamble.h"

struct columns {
    uint32_t *indexes;
    size_t count, capacity;
    bool picked; /* by --columns; otherwise the cells that are left out must be empty */
};

/* `option` is --columns, or NULL for all but the columns that are empty in the first row. */
bool columns_init(struct columns *columns, struct rows *rows, const struct preamble *preamble,
                  const char *option, struct file_error *error);
void columns_deinit(struct columns *columns);

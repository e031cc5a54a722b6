/* Where the data of a text file begins, below any titles and headers. */
#pragma once

#include "client/ctl/files/rows.h"

struct preamble {
    uint64_t data_line;   /* of the first row of data; 0 if there is none */
    uint64_t header_line; /* of the header nearest to the data; 0 if there is none */
    size_t width;         /* the cells of a row */
    bool titled;          /* something other than a header precedes the data */
};

/* `option` is --header, or NULL. */
bool preamble_find(struct preamble *preamble, struct rows *rows, const char *option,
                   struct file_error *error);

/* Reads an array that is stored in Fortran order, in C order, with memory of a fixed size. */
#pragma once

#include "client/ctl/files/npy_header.h"

struct transposer;

/* The array is not empty, and has at least one dimension. Borrows `source` and `header`. */
struct transposer *transposer_new(const struct source *source, const struct npy_header *header);
bool transposer_read(struct transposer *transposer, void *target, size_t size,
                     struct file_error *error);
void transposer_free(struct transposer *transposer);

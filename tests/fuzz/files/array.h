/* A whole array, read from bytes in memory or written to them. */
#pragma once

#include "client/ctl/files/files.h"
#include "tests/fuzz/fuzz.h"

struct array {
    struct file_layout layout;
    char *data; /* for the caller to free */
};

/* False if the reader refuses, which it must do with one printable line. */
bool array_read(const void *file, size_t size, const struct file_options *options,
                struct array *array);
/* Requires that the array, written in `format`, reads back to the same bits. */
void array_check_round_trip(const struct array *array, const char *format);
/* One of the type names, or for 0 none. */
const char *array_type_name(uint8_t choice);

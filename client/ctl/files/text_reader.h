/* A table of numbers in a text file. It is read twice: to check it and learn its shape and type,
 * and then for its values. */
#pragma once

#include "client/ctl/files/shape.h"
#include "client/ctl/files/source.h"

struct text_reader;

/* Borrows `source`, and `options` until the scan has ended. */
struct text_reader *text_reader_new(const struct source *source, enum file_format format,
                                    const struct file_options *options, struct file_error *error);
/* `type` is NULL if it need not be inferred. */
bool text_reader_scan(struct text_reader *reader, struct shape *scalars, clcd_type *type,
                      struct file_error *error);
bool text_reader_read(struct text_reader *reader, clcd_type scalar, char *target, size_t count,
                      struct file_error *error);
void text_reader_free(struct text_reader *reader);

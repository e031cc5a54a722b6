/* The rows of a text file: its lines, cut at the delimiter, without comments and empty rows. */
#pragma once

#include "client/ctl/files/cells.h"
#include "client/ctl/files/lines.h"

/* Only so many rows, or bytes, are looked at to learn how a file is written. */
#define SAMPLE_ROWS 500
#define SAMPLE_BYTES (4 << 20)

struct rows {
    struct lines lines;
    char delimiter;
    struct line line; /* the present row; its text is NULL at the end */
    struct cells cells;
    uint64_t count;        /* of rows returned since the start */
    size_t labelled_width; /* of a table whose rows begin with a label; else 0 */
};

void rows_deinit(struct rows *rows);
void rows_rewind(struct rows *rows);
bool rows_next(struct rows *rows, struct file_error *error);
/* Goes to the first row that begins in line `number` or later. */
bool rows_seek(struct rows *rows, uint64_t number, struct file_error *error);
/* Whether there is a present row, and it belongs to the sample. */
bool rows_in_sample(const struct rows *rows);
/* The delimiter that a spreadsheet's line "sep=;" names, or 0. */
char rows_declared_delimiter(const struct line *line);

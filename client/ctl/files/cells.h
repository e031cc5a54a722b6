/* A line cut into cells, and what each cell looks like. */
#pragma once

#include "client/ctl/files/files.h"

/* Besides a character, a delimiter can be one of these. */
#define DELIMITER_BLANKS ' '
#define DELIMITER_NONE '\n'

/* Borrowed from the line, without quotes and surrounding blanks. */
struct cell {
    const char *text;
    uint32_t size;
    bool quoted;
};

struct cells {
    struct cell *items;
    size_t count; /* up to the last cell that is not empty */
    size_t total;
    size_t capacity;
};

enum cell_kind {
    CELL_EMPTY,
    CELL_NUMBER,
    CELL_SUSPECT, /* stands where a number was meant: 1.2.3, 5%, N/A */
    CELL_WORD,
    CELL_KINDS
};

/* The number of cells of each kind. */
struct census {
    size_t of[CELL_KINDS];
};

/* Leaves out a comment at the end. `text` is terminated. */
bool cells_split(struct cells *cells, const char *text, char delimiter, struct file_error *error);
void cells_deinit(struct cells *cells);
struct census cells_census(const struct cells *cells);
enum cell_kind cell_kind(struct cell cell);
/* Without regard to case. */
bool cell_is(struct cell cell, const char *word);

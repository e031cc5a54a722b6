/* What the numbers of a text file reveal together: their decimal mark and their type. */
#pragma once

#include "client/ctl/files/cells.h"
#include "client/ctl/files/number.h"
#include "client/ctl/files/report.h"

/* The first cell of some kind. */
struct witness {
    uint64_t line; /* 0 if there is none */
    struct excerpt cell;
};

struct evidence {
    bool infers_type;
    char mark;
    struct witness marked;
    bool mark_is_decimal; /* it cannot be separating thousands */
    bool has_real, has_integer, beyond_int;
    struct witness negative, beyond_long, beyond_ulong, beyond_double;
};

bool evidence_add(struct evidence *evidence, const struct number *number, struct cell cell,
                  uint64_t line, struct file_error *error);
/* Refuses a file whose every mark may separate thousands. */
bool evidence_check_mark(const struct evidence *evidence, char delimiter, struct file_error *error);
/* The first of bool, int, long, ulong and double that loses nothing. */
bool evidence_type(const struct evidence *evidence, clcd_type *type, struct file_error *error);

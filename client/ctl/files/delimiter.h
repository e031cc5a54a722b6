/* What parts the cells of a text file. */
#pragma once

#include "client/ctl/files/rows.h"

/* Sets rows->delimiter: from the option if there is one, else from a sample of the file. `mark` is
 * the decimal mark that the user named, or 0. */
bool delimiter_choose(struct rows *rows, const char *option, char mark, struct file_error *error);

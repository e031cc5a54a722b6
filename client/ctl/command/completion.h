/* What the shell's completion asks: `clcdctl --complete WORD...`, where the last word is the one
 * being typed. The first line of the answer is "words", "files" or "programs", which the shell
 * finds itself. Each further line is a candidate. */
#pragma once

#include <stddef.h>

void completion_print(char **words, size_t count);

/* Text that came from users, made safe for a terminal: a control character, or a byte that is not
 * UTF-8, is written as \x1b. These functions expect a UTF-8 locale for LC_CTYPE. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Line feeds and tabs stay as they are. */
void printable_write_lines(FILE *stream, const char *text, size_t size);
/* The same, with a line feed at the end unless there is one or the text is empty. */
void printable_write_paragraph(FILE *stream, const char *text);
/* Writes as much as fills `columns`, and returns the columns filled. */
size_t printable_write(FILE *stream, const char *text, size_t columns);
size_t printable_width(const char *text);
/* One line on standard output. */
void printable_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

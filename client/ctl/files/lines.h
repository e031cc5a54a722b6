/* The lines of a text file, in UTF-8. A byte-order mark selects UTF-16 or UTF-32; without one, the
 * bytes pass as they are. A line ends at LF, CRLF or CR, but not within a quoted cell. */
#pragma once

#include <iconv.h>

#include "client/ctl/files/source.h"

#define LINE_LIMIT_BYTES ((size_t)64 << 20)

struct line {
    const char *text; /* terminated; NULL at the end of the file */
    size_t size;
    uint64_t number; /* from 1 */
};

struct lines {
    const struct source *source;
    const char *encoding; /* NULL when there is nothing to convert */
    iconv_t converter;
    uint64_t skip;
    uint64_t start, offset;
    uint64_t ends_seen;
    bool after_return;
    char *text;
    size_t size, capacity;
    size_t next, filled;
    char decoded[1 << 16];
};

/* The first `skip` lines are never returned. Needs lines_deinit even when it fails. */
bool lines_init(struct lines *lines, const struct source *source, uint64_t skip,
                struct file_error *error);
void lines_deinit(struct lines *lines);
void lines_rewind(struct lines *lines);
/* The line is valid until the next call. */
bool lines_next(struct lines *lines, struct line *line, struct file_error *error);
/* Where the text of a comment line begins, or NULL if the line is none. */
const char *line_comment(const char *text);

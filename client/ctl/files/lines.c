#include "client/ctl/files/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client/ctl/files/report.h"

#define DOS_END_OF_FILE '\x1a'

static const struct {
    const char *mark;
    size_t size;
    const char *encoding;
} marks[] = {
    {"\xef\xbb\xbf", 3, NULL},   {"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"},
    {"\xff\xfe", 2, "UTF-16LE"}, {"\xfe\xff", 2, "UTF-16BE"},
};

bool lines_init(struct lines *lines, const struct source *source, uint64_t skip,
                struct file_error *error)
{
    *lines = (struct lines){.source = source, .skip = skip};
    char head[4];
    size_t size = source_available(source, 0, sizeof head);
    if (!source_read(source, 0, head, size, error))
        return false;
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        if (size < marks[i].size || memcmp(head, marks[i].mark, marks[i].size) != 0)
            continue;
        lines->start = lines->offset = marks[i].size;
        if (!marks[i].encoding)
            break;
        lines->converter = iconv_open("UTF-8", marks[i].encoding);
        if ((intptr_t)lines->converter == -1)
            return report_errno(error, "convert from UTF-16 or UTF-32");
        lines->encoding = marks[i].encoding;
        break;
    }
    return true;
}

void lines_deinit(struct lines *lines)
{
    if (lines->encoding)
        iconv_close(lines->converter);
    free(lines->text);
}

void lines_rewind(struct lines *lines)
{
    lines->offset = lines->start;
    lines->ends_seen = 0;
    lines->after_return = false;
    lines->next = lines->filled = 0;
}

static bool decode_more(struct lines *lines, struct file_error *error)
{
    char encoded[sizeof lines->decoded / 2];
    char *input = lines->encoding ? encoded : lines->decoded;
    size_t size = source_available(lines->source, lines->offset, sizeof encoded);
    if (!source_read(lines->source, lines->offset, input, size, error))
        return false;
    lines->next = 0;
    lines->filled = size;
    if (lines->encoding) {
        char *output = lines->decoded;
        size_t left = size;
        size_t room = sizeof lines->decoded;
        /* A character that is cut off or invalid comes first in the next piece. */
        iconv(lines->converter, &input, &left, &output, &room);
        if (left == size)
            return refuse_line(error, lines->ends_seen + 1, "this is not valid %s",
                               lines->encoding);
        lines->filled = sizeof lines->decoded - room;
        size -= left;
    }
    lines->offset += size;
    return true;
}

static bool append(struct lines *lines, const char *text, size_t size, struct file_error *error)
{
    if (lines->size + size > LINE_LIMIT_BYTES)
        return report(error, CLCD_LIMIT_EXCEEDED,
                      "line %" PRIu64 ": a line has at most %zu MiB; use .npy for such data",
                      lines->ends_seen + 1, LINE_LIMIT_BYTES >> 20);
    if (lines->size + size >= lines->capacity) {
        size_t capacity = 2 * (lines->size + size) + 256;
        char *grown = realloc(lines->text, capacity);
        if (!grown)
            return report_memory(error);
        lines->text = grown;
        lines->capacity = capacity;
    }
    memcpy(lines->text + lines->size, text, size);
    lines->size += size;
    lines->text[lines->size] = '\0';
    return true;
}

static bool at_end(const struct lines *lines)
{
    return lines->next == lines->filled && lines->offset == lines->source->size;
}

/* Appends the text up to the next line end, whether that is quoted or not. */
static bool append_physical_line(struct lines *lines, struct file_error *error)
{
    while (!at_end(lines)) {
        if (lines->next == lines->filled && !decode_more(lines, error))
            return false;
        if (lines->after_return && lines->decoded[lines->next] == '\n')
            lines->next++;
        const char *start = lines->decoded + lines->next;
        const char *end = lines->decoded + lines->filled;
        const char *stop = start;
        while (stop < end && *stop != '\n' && *stop != '\r' && *stop != '\0')
            stop++;
        if (stop < end && *stop == '\0')
            return refuse_line(error, lines->ends_seen + 1,
                               "there is a zero byte, so this is binary data (see --format) or "
                               "UTF-16 without a byte-order mark");
        if (!append(lines, start, (size_t)(stop - start), error))
            return false;
        lines->next = (size_t)(stop - lines->decoded) + (stop < end);
        lines->after_return = stop < end && *stop == '\r';
        if (stop < end) {
            lines->ends_seen++;
            return true;
        }
    }
    if (lines->size > 0 && lines->text[lines->size - 1] == DOS_END_OF_FILE)
        lines->text[--lines->size] = '\0';
    return true;
}

const char *line_comment(const char *text)
{
    /* What a spreadsheet writes for a failed formula is a bad cell, and must not hide its row. */
    static const char *const failures[] = {"#N/A", "#NV", "#NAME?", "###"};
    text += strspn(text, " \t");
    if (text[0] == '/' && text[1] == '/')
        return text + 2;
    if (text[0] != '#')
        return text[0] == '%' ? text + 1 : NULL;
    size_t word = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    if (word >= 2 && text[1 + word] == '!')
        return NULL;
    for (size_t i = 0; i < sizeof failures / sizeof *failures; i++) {
        size_t size = strlen(failures[i]);
        if (strncmp(text, failures[i], size) != 0)
            continue;
        /* A row of hashes is a ruler, unless it is a cell whose number did not fit its column. */
        bool hashes = text[1] == '#';
        char after = text[hashes ? strspn(text, "#") : size];
        if (hashes ? after && strchr(",;", after) : strchr(",;| \t", after) != NULL)
            return NULL;
    }
    return text + 1;
}

/* Whether a quoted cell is open at the end of `text`. Only a quote at a cell's start opens one, so
 * that an inch sign does no harm. */
static bool ends_quoted(const char *text, bool quoted)
{
    for (const char *at = strchr(text, '"'); at; at = strchr(at + 1, '"')) {
        if (quoted && at[1] == '"')
            at++;
        else if (quoted)
            quoted = false;
        else if (at == text || strchr(",;|\t ", at[-1]))
            quoted = true;
    }
    return quoted;
}

bool lines_next(struct lines *lines, struct line *line, struct file_error *error)
{
    do {
        *line = (struct line){.number = lines->ends_seen + 1};
        lines->size = 0;
        if (at_end(lines))
            return true;
        if (!append_physical_line(lines, error))
            return false;
    } while (line->number <= lines->skip);

    bool quoted = ends_quoted(lines->text, false) && !line_comment(lines->text);
    while (quoted) {
        if (at_end(lines))
            return refuse_line(error, line->number, "a quote is never closed");
        size_t from = lines->size;
        if (!append(lines, "\n", 1, error) || !append_physical_line(lines, error))
            return false;
        quoted = ends_quoted(lines->text + from, true);
    }
    line->text = lines->text;
    line->size = lines->size;
    return true;
}

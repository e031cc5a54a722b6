#include "client/ctl/output/printable.h"

#include <stdint.h>
#include <string.h>
#include <wchar.h>

#include "client/ctl/heap.h"

#define ESCAPE_COLUMNS 4

struct glyph {
    size_t bytes;
    size_t columns;
    bool escaped;
};

static bool changes_direction(wchar_t point)
{
    return (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

static struct glyph next_glyph(const char *text, size_t size)
{
    mbstate_t state = {0};
    wchar_t point;
    size_t bytes = mbrtowc(&point, text, size, &state);
    int columns = bytes > 0 && bytes <= size ? wcwidth(point) : -1;
    if (columns < 0 || changes_direction(point))
        return (struct glyph){1, ESCAPE_COLUMNS, true};
    return (struct glyph){bytes, (size_t)columns, false};
}

static void write_glyph(FILE *stream, const char *text, struct glyph glyph)
{
    if (glyph.escaped)
        fprintf(stream, "\\x%02x", (unsigned char)*text);
    else
        fwrite(text, 1, glyph.bytes, stream);
}

void printable_write_lines(FILE *stream, const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        struct glyph glyph = next_glyph(text + at, size - at);
        if (text[at] == '\n' || text[at] == '\t')
            glyph.escaped = false;
        write_glyph(stream, text + at, glyph);
        at += glyph.bytes;
    }
}

void printable_write_paragraph(FILE *stream, const char *text)
{
    size_t size = strlen(text);
    printable_write_lines(stream, text, size);
    if (size > 0 && text[size - 1] != '\n')
        fputc('\n', stream);
}

size_t printable_write(FILE *stream, const char *text, size_t columns)
{
    size_t filled = 0;
    for (const char *end = text + strlen(text); text < end;) {
        struct glyph glyph = next_glyph(text, (size_t)(end - text));
        if (glyph.columns > columns - filled)
            break;
        if (stream)
            write_glyph(stream, text, glyph);
        filled += glyph.columns;
        text += glyph.bytes;
    }
    return filled;
}

size_t printable_width(const char *text)
{
    return printable_write(NULL, text, SIZE_MAX);
}

void printable_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_MEMORY char *text = heap_format_list(format, arguments);
    va_end(arguments);
    printable_write(stdout, text, SIZE_MAX);
    putchar('\n');
}

#include "client/ctl/heap.h"

#include <stdio.h>
#include <string.h>

void *heap_check(void *memory)
{
    if (!memory) {
        fputs("clcdctl: out_of_memory: the host is out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *heap_array(size_t count, size_t size)
{
    return heap_check(calloc(count ? count : 1, size));
}

char *heap_copy(const char *text)
{
    return heap_check(strdup(text));
}

char *heap_format_list(const char *format, va_list arguments)
{
    char *text;
    return heap_check(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *heap_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = heap_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void heap_append(char **text, const char *separator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *part = heap_format_list(format, arguments);
    va_end(arguments);
    if (*text) {
        char *joined = heap_format("%s%s%s", *text, separator, part);
        free(*text);
        free(part);
        part = joined;
    }
    *text = part;
}

/* Small allocations, whose failure ends the program, and scoped cleanup for them. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define SCOPED(destructor) __attribute__((cleanup(destructor)))
#define SCOPED_MEMORY SCOPED(heap_release)
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns its argument, which an allocator gave. */
void *heap_check(void *memory) __attribute__((returns_nonnull));
/* Zeroed. */
void *heap_array(size_t count, size_t size);
char *heap_copy(const char *text);
char *heap_format(const char *format, ...) PRINTF_LIKE(1);
char *heap_format_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
/* Adds to `*text`, which may be NULL, with `separator` between the two parts. */
void heap_append(char **text, const char *separator, const char *format, ...) PRINTF_LIKE(3);

static inline void heap_release(void *variable)
{
    free(*(void **)variable);
}

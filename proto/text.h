/* Borrowed runs of bytes, and the rules for text that comes from users. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "proto/limit.h"

/* Not terminated. `data` is NULL for a field that is absent. */
struct span {
    const char *data;
    size_t size;
};

/* The two arguments that "%.*s" takes. */
#define SPAN_FORMAT(span) \
    (int)((span).size < 512 ? (span).size : 512), (span).data ? (span).data : ""

static inline struct span span_of(const char *string)
{
    return (struct span){string, string ? strlen(string) : 0};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_is(struct span span, const char *string)
{
    return span_equal(span, span_of(string));
}

bool span_contains(struct span span, const char *string);
/* A terminated copy for the caller to free, or NULL without memory. */
char *span_duplicate(struct span span);

/* Copies what fits, with '?' for each control character and each byte that is not UTF-8. */
void text_copy_printable(char *target, size_t capacity, struct span text);
/* The same in place, for many lines: tabs and line feeds stay. */
void text_clean_lines(char *text, size_t size);
/* The bytes of the first character, or 0 if it is a control character or not UTF-8. */
size_t text_printable_length(const char *text, size_t available);

struct size_text {
    char text[48];
};

/* "812 bytes", "1.5 GiB". */
struct size_text text_size(uint64_t bytes);
/* "1.5 GiB (1610612737 bytes)", for messages in which one byte can matter. */
struct size_text text_exact_size(uint64_t bytes);

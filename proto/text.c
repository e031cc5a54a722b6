#include "proto/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool span_contains(struct span span, const char *string)
{
    return span.size > 0 && memmem(span.data, span.size, string, strlen(string)) != NULL;
}

char *span_duplicate(struct span span)
{
    char *copy = malloc(span.size + 1);
    if (!copy)
        return NULL;
    if (span.size > 0)
        memcpy(copy, span.data, span.size);
    copy[span.size] = '\0';
    return copy;
}

static bool is_printable(uint32_t point)
{
    bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return !control && !reorders && !surrogate && point <= 0x10ffff;
}

size_t text_printable_length(const char *text, size_t available)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return is_printable(bytes[0]);
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > available)
        return 0;
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    return point >= smallest[length] && is_printable(point) ? length : 0;
}

static void clean(char *text, size_t size, bool keep_lines)
{
    for (size_t at = 0; at < size;) {
        size_t length = text_printable_length(text + at, size - at);
        if (length == 0 && !(keep_lines && (text[at] == '\n' || text[at] == '\t')))
            text[at] = '?';
        at += length ? length : 1;
    }
}

void text_copy_printable(char *target, size_t capacity, struct span text)
{
    size_t size = text.size < capacity ? text.size : capacity - 1;
    if (size > 0)
        memmove(target, text.data, size);
    target[size] = '\0';
    clean(target, size, false);
}

void text_clean_lines(char *text, size_t size)
{
    clean(text, size, true);
}

struct size_text text_size(uint64_t bytes)
{
    static const char prefixes[] = "KMGTPE";
    struct size_text result;
    if (bytes < KIB) {
        (void)snprintf(result.text, sizeof result.text, "%" PRIu64 " byte%s", bytes,
                       bytes == 1 ? "" : "s");
        return result;
    }
    int power = (63 - __builtin_clzll(bytes)) / 10;
    /* Whole numbers only, so that the caller's locale does not choose the decimal mark. */
    uint64_t tenths = ((bytes >> (10 * (power - 1))) * 10 + KIB / 2) / KIB;
    (void)snprintf(result.text, sizeof result.text, "%" PRIu64 ".%" PRIu64 " %ciB", tenths / 10,
                   tenths % 10, prefixes[power - 1]);
    return result;
}

struct size_text text_exact_size(uint64_t bytes)
{
    struct size_text result = text_size(bytes);
    size_t used = strlen(result.text);
    if (bytes >= KIB)
        (void)snprintf(result.text + used, sizeof result.text - used, " (%" PRIu64 " bytes)",
                       bytes);
    return result;
}

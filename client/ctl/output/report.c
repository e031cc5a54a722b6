/* jansson's numbers are doubles and signed integers. Any other number travels as a string that
 * starts with a NUL, which no other string here does, and loses its quotes when it is written. */
#include "client/ctl/output/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "client/ctl/heap.h"
#include "client/ctl/output/printable.h"

static const char number_mark[] = "\"\\u0000";

json_t *report_new_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;
    SCOPED_MEMORY char *escaped = NULL;
    size_t size;
    FILE *stream = heap_check(open_memstream(&escaped, &size));
    printable_write_lines(stream, text, strlen(text));
    fclose(stream);
    return json_string(escaped);
}

json_t *report_new_number(const char *digits)
{
    if (!isdigit((unsigned char)digits[*digits == '-']))
        return json_string(digits);
    SCOPED_MEMORY char *marked = heap_format(" %s", digits);
    marked[0] = '\0';
    return json_stringn(marked, strlen(digits) + 1);
}

json_t *report_new_count(uint64_t count)
{
    if (count <= INT64_MAX)
        return json_integer((json_int_t)count);
    SCOPED_MEMORY char *digits = heap_format("%" PRIu64, count);
    return report_new_number(digits);
}

json_t *report_new_counts(const uint64_t *counts, size_t length)
{
    json_t *list = json_array();
    for (size_t i = 0; i < length; i++)
        json_array_append_new(list, report_new_count(counts[i]));
    return list;
}

const char *report_text(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    const char *text = json_string_value(value);
    if (!text)
        return "";
    return text + (text[0] == '\0' && json_string_length(value) > 0);
}

uint64_t report_count(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_string(value))
        return strtoull(report_text(object, key), NULL, 10);
    return (uint64_t)json_integer_value(value);
}

bool report_flag(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_true(value);
}

bool report_has(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

json_t *report_find(const json_t *list, const char *key, uint64_t count)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (report_count(json_array_get(list, i), key) == count)
            return json_array_get(list, i);
    }
    return NULL;
}

static void write_report(FILE *stream, const json_t *report, size_t flags)
{
    SCOPED_MEMORY char *text = heap_check(
        json_dumps(report, flags | JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
    const char *rest = text;
    for (const char *mark; (mark = strstr(rest, number_mark));) {
        const char *digits = mark + strlen(number_mark);
        size_t length = strcspn(digits, "\"");
        fwrite(rest, 1, (size_t)(mark - rest), stream);
        fwrite(digits, 1, length, stream);
        rest = digits + length + 1;
    }
    fputs(rest, stream);
}

void report_print(const json_t *report)
{
    write_report(stdout, report, JSON_INDENT(2));
    putchar('\n');
}

void report_write_compact(FILE *stream, const json_t *report)
{
    write_report(stream, report, JSON_COMPACT);
}

/* Reports are JSON values, whether they come from the daemon or are put together here. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* A string of any bytes: those that are not UTF-8 are escaped. NULL gives null. */
json_t *report_new_text(const char *text);
/* Any 64-bit count, which jansson's own integers cannot all hold. */
json_t *report_new_count(uint64_t count);
/* A number with exactly these digits; "nan" and "inf", which JSON lacks, become strings. */
json_t *report_new_number(const char *digits);
json_t *report_new_counts(const uint64_t *counts, size_t length);

/* An absent field reads as "", 0 or false. */
const char *report_text(const json_t *object, const char *key);
uint64_t report_count(const json_t *object, const char *key);
bool report_flag(const json_t *object, const char *key);
bool report_has(const json_t *object, const char *key);
/* The first entry of `list` whose `key` is `count`, or NULL. */
json_t *report_find(const json_t *list, const char *key, uint64_t count);

/* Both write ASCII alone. The first ends the line, and the second uses no line feed at all. */
void report_print(const json_t *report);
void report_write_compact(FILE *stream, const json_t *report);

/* Filling in a file_error. The macros give false, so that a function can end with one. */
#pragma once

#include <errno.h>
#include <inttypes.h>

#include "client/ctl/files/files.h"

void report_set(struct file_error *error, clcd_status code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Takes the code from `number` and appends its description. */
void report_set_errno(struct file_error *error, int number, const char *action);
/* Puts more text in front of the message. */
void report_prepend(struct file_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline bool report_result(void)
{
    return false;
}

#define report(error, code, ...) (report_set(error, code, __VA_ARGS__), report_result())
#define refuse(error, ...) report(error, CLCD_BAD_REQUEST, __VA_ARGS__)
#define refuse_line(error, line, ...) \
    (report_set(error, CLCD_BAD_REQUEST, __VA_ARGS__), report_in_line(error, line))
#define report_errno(error, action) (report_set_errno(error, errno, action), report_result())
#define report_memory(error) report(error, CLCD_OUT_OF_MEMORY, "the host is out of memory")
#define report_library(error) report(error, clcd_error_status(), "%s", clcd_error_message())
#define report_within(error, ...) (report_prepend(error, __VA_ARGS__), report_result())
#define report_in_line(error, line) report_within(error, "line %" PRIu64 ": ", (uint64_t)(line))

struct excerpt {
    char text[128];
};

/* The start of a file's own text, made safe for a terminal. */
struct excerpt report_excerpt(const char *text, size_t size);

#include "client/ctl/files/report.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void report_set(struct file_error *error, clcd_status code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->code = code;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void report_set_errno(struct file_error *error, int number, const char *action)
{
    clcd_status code = number == ENOENT                       ? CLCD_NOT_FOUND
                       : number == EACCES                     ? CLCD_PERMISSION_DENIED
                       : number == ENOSPC || number == EDQUOT ? CLCD_DISK_FULL
                       : number == EINTR                      ? CLCD_INTERRUPTED
                                                              : CLCD_IO_ERROR;
    report_set(error, code, "cannot %s: %s", action, strerror(number));
}

void report_prepend(struct file_error *error, const char *format, ...)
{
    struct file_error inner = *error;
    va_list arguments;
    va_start(arguments, format);
    /* Half at most, so that a long path cannot push out the cause. */
    vsnprintf(error->message, sizeof error->message / 2, format, arguments);
    va_end(arguments);
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "%s", inner.message);
}

/* The bytes of the printable character at `text`, or 0. */
static size_t printable_length(const unsigned char *text, size_t size)
{
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    size_t length = text[0] < 0xc2 || text[0] > 0xef ? 0 : text[0] < 0xe0 ? 2 : 3;
    if (length == 0 || length > size)
        return 0;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    }
    bool control_or_overlong = (text[0] == 0xc2 || text[0] == 0xe0) && text[1] < 0xa0;
    bool surrogate = text[0] == 0xed && text[1] >= 0xa0;
    return control_or_overlong || surrogate ? 0 : length;
}

struct excerpt report_excerpt(const char *text, size_t size)
{
    struct excerpt excerpt = {{0}};
    size_t used = 0;
    while (used < size && used < 80) {
        size_t length = printable_length((const unsigned char *)text + used, size - used);
        memcpy(excerpt.text + used,
               length               ? text + used
               : text[used] == '\t' ? " "
                                    : "?",
               length ? length : 1);
        used += length ? length : 1;
    }
    if (used < size)
        memcpy(excerpt.text + used, "...", 4);
    return excerpt;
}

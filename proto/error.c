#include "proto/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/text.h"

static const struct {
    const char *word;
    const char *meaning;
} errors[ERROR_COUNT] = {{"ok", "no error"},
#define X(symbol, word, meaning) {#word, meaning},
                         ERROR_LIST(X)
#undef X
};

const struct failure failure_no_memory = {ERROR_OUT_OF_MEMORY, 0, "the host is out of memory"};

const char *error_word(enum error code)
{
    return errors[(unsigned)code < ERROR_COUNT ? code : ERROR_UNKNOWN].word;
}

const char *error_meaning(enum error code)
{
    return errors[(unsigned)code < ERROR_COUNT ? code : ERROR_UNKNOWN].meaning;
}

enum error error_from_word(const char *word, size_t length)
{
    for (int code = 1; code < ERROR_COUNT; code++) {
        if (span_is((struct span){word, length}, errors[code].word))
            return (enum error)code;
    }
    return ERROR_UNKNOWN;
}

enum error error_from_errno(int number)
{
    switch (number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return ERROR_DISK_FULL;
    case ENOMEM:
        return ERROR_OUT_OF_MEMORY;
    case EMFILE:
    case ENFILE:
        return ERROR_LIMIT_EXCEEDED;
    case EACCES:
    case EPERM:
        return ERROR_PERMISSION_DENIED;
    default:
        return ERROR_IO_ERROR;
    }
}

void failure_set(struct failure *failure, enum error code, int32_t cl_error, const char *format,
                 ...)
{
    /* An argument may be the failure's own earlier message. */
    char message[sizeof failure->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    failure->code = code;
    failure->cl_error = cl_error;
    text_copy_printable(failure->message, sizeof failure->message, span_of(message));
}

void failure_set_errno(struct failure *failure, int number, const char *format, ...)
{
    char message[sizeof failure->message];
    char reason[128];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    failure_set(failure, error_from_errno(number), 0, "%s: %s", message,
                strerror_r(number, reason, sizeof reason));
}

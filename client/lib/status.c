#include "client/lib/status.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define X(symbol, word, meaning) \
    _Static_assert((int)CLCD_##symbol == (int)ERROR_##symbol, "clcd.h must repeat the numbers");
ERROR_LIST(X)
#undef X

static _Thread_local struct failure last_failure;
static pthread_key_t log_key;
static bool has_log_key;

__attribute__((constructor)) static void make_log_key(void)
{
    has_log_key = pthread_key_create(&log_key, free) == 0;
}

struct failure *thread_failure(void)
{
    return &last_failure;
}

void thread_set_log(struct span log)
{
    if (!has_log_key)
        return;
    char *old = pthread_getspecific(log_key);
    char *copy = log.size > 0 ? span_duplicate(log) : NULL;
    free(pthread_setspecific(log_key, copy) == 0 ? old : copy);
}

static enum error known_error(clcd_status status)
{
    return status > CLCD_OK && (int)status < ERROR_COUNT ? (enum error)status : ERROR_UNKNOWN;
}

const char *clcd_status_word(clcd_status status)
{
    if (status == CLCD_OK)
        return "ok";
    return status == CLCD_PENDING ? "pending" : error_word(known_error(status));
}

const char *clcd_status_meaning(clcd_status status)
{
    if (status == CLCD_OK)
        return "it succeeded";
    return status == CLCD_PENDING ? "it has not ended yet" : error_meaning(known_error(status));
}

clcd_status clcd_error_status(void)
{
    return (clcd_status)last_failure.code;
}

const char *clcd_error_message(void)
{
    return last_failure.message;
}

int32_t clcd_error_cl(void)
{
    return last_failure.cl_error;
}

const char *clcd_error_log(void)
{
    const char *log = has_log_key ? pthread_getspecific(log_key) : NULL;
    return log && last_failure.code == ERROR_BUILD_FAILED ? log : "";
}

clcd_status clcd_error_set(clcd_status status, const char *format, ...)
{
    char message[LIMIT_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    failure_set(&last_failure, known_error(status), 0, "%s", message);
    return status;
}

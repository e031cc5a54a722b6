/* The calling thread's last failure. Inside the library, a function that acts for the caller
 * returns false and leaves the reason here; the public function turns that into a status. */
#pragma once

#include "clcd.h"
#include "proto/error.h"
#include "proto/text.h"

struct failure *thread_failure(void);
/* Keeps a copy, for clcd_error_log(). */
void thread_set_log(struct span log);

#define refuse(code, ...) fail(thread_failure(), code, __VA_ARGS__)
#define refuse_cl(code, cl_error, ...) fail_cl(thread_failure(), code, cl_error, __VA_ARGS__)
#define refuse_errno(number, ...) fail_errno(thread_failure(), number, __VA_ARGS__)
#define refuse_memory() fail_memory(thread_failure())
#define require(pointer) ((pointer) != NULL || refuse(ERROR_BAD_REQUEST, "%s is NULL", #pointer))
/* For the place where a handle is returned, which is NULL until the call has succeeded. */
#define require_result(pointer) (require(pointer) && (*(pointer) = NULL, true))

static inline bool refuse_with(const struct failure *failure)
{
    *thread_failure() = *failure;
    return false;
}

static inline bool require_flags(uint64_t flags, uint64_t known)
{
    return (flags & ~known) == 0 ||
           refuse(ERROR_BAD_REQUEST, "this call does not take the flags %#llx",
                  (unsigned long long)(flags & ~known));
}

static inline clcd_status status_of(bool succeeded)
{
    if (succeeded)
        return CLCD_OK;
    clcd_status status = (clcd_status)thread_failure()->code;
    return status == CLCD_OK ? CLCD_UNKNOWN : status;
}

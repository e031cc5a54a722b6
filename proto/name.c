#include "proto/name.h"

#include "proto/limit.h"

bool name_check(struct span name, struct failure *failure)
{
    if (name.size == 0 || name.size > LIMIT_NAME_BYTES)
        return fail(failure, ERROR_BAD_NAME, "a name has 1 to %d bytes, not %zu", LIMIT_NAME_BYTES,
                    name.size);
    if (name.data[0] == '.' || memchr(name.data, '/', name.size))
        return fail(failure, ERROR_BAD_NAME, "a name cannot start with a dot or hold a slash");
    for (size_t at = 0; at < name.size;) {
        size_t length = text_printable_length(name.data + at, name.size - at);
        if (length == 0)
            return fail(failure, ERROR_BAD_NAME,
                        "a name is UTF-8 without control characters; byte %zu is 0x%02x", at + 1,
                        (unsigned char)name.data[at]);
        at += length;
    }
    return true;
}

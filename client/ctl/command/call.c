#include "client/ctl/command/call.h"

#include <assert.h>
#include <string.h>

#include "client/ctl/command/quantity.h"

const char *call_text(const struct call *call, const char *name)
{
    const struct option_spec *spec = verb_option(call->verb, name, strlen(name));
    assert(spec);
    for (size_t i = call->option_count; i > 0; i--) {
        if (call->options[i - 1].spec == spec)
            return call->options[i - 1].value;
    }
    return NULL;
}

bool call_flag(const struct call *call, const char *name)
{
    return call_text(call, name) != NULL;
}

clcd_status call_count(const struct call *call, const char *name, uint64_t *count)
{
    const char *text = call_text(call, name);
    if (text && !quantity_count(text, count))
        return misuse("%s wants a whole number, not \"%s\"", name, text);
    return CLCD_OK;
}

clcd_status call_milliseconds(const struct call *call, const char *name, int64_t *milliseconds)
{
    const char *text = call_text(call, name);
    if (text && !quantity_milliseconds(text, milliseconds))
        return misuse("%s wants a time such as 2, 0.5, 250ms or 10m, not \"%s\"", name, text);
    return CLCD_OK;
}

clcd_status call_period(const struct call *call, const char *name, int64_t *milliseconds)
{
    TRY(call_milliseconds(call, name, milliseconds));
    if (call_flag(call, name) && *milliseconds == 0)
        return misuse("%s must be more than 0", name);
    return CLCD_OK;
}

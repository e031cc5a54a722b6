#include "proto/wire.h"

#define RECORDS "proto/records.def"
#include "proto/record_schemas.h"

#define RECORDS "proto/records_broker.def"
#include "proto/record_schemas.h"

struct wire_error wire_error_from(const struct failure *failure)
{
    return (struct wire_error){
        .code = span_of(error_word(failure->code)),
        .message = span_of(failure->message),
        .cl_error = failure->cl_error,
    };
}

void wire_error_to(const struct wire_error *error, struct failure *failure)
{
    failure->code = error_from_word(error->code.data, error->code.size);
    failure->cl_error = (int32_t)error->cl_error;
    text_copy_printable(failure->message, sizeof failure->message, error->message);
}

#include "daemon/common/control.h"

#define RECORDS "daemon/common/control_records.def"
#include "proto/record_schemas.h"

const struct method controls[CONTROL_COUNT] = {
#define X(name, params)         \
    {{#name, sizeof #name - 1}, \
     CONTROL_##name,            \
     ROLE_CONTROL,              \
     wire_##params##_schema,    \
     wire_nothing_schema},
    CONTROL_LIST(X)
#undef X
};

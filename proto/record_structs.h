/* Include, with RECORDS naming a .def file, to declare its structs and schemas. */
#include "proto/record.h"

#define RECORD(name, ...) \
    struct wire_##name {  \
        __VA_ARGS__       \
    };                    \
    const struct schema *wire_##name##_schema(void);
#define NEED(kind, key) field_##kind key;
#define MAY(kind, key) field_##kind key;
#define NEED_RECORD(name, key) const struct wire_##name *key;
#define MAY_RECORD(name, key) const struct wire_##name *key;
#define NEED_LIST(name, key)             \
    struct {                             \
        const struct wire_##name *items; \
        size_t count;                    \
    } key;
#define MAY_LIST(name, key) NEED_LIST(name, key)

#include "proto/record_expand.h"

/* Include, with RECORDS naming a .def file, to define its schemas. */
#include "proto/record.h"

#define RECORD(name, ...)                                                                   \
    const struct schema *wire_##name##_schema(void)                                         \
    {                                                                                       \
        typedef struct wire_##name self;                                                    \
        static const struct field fields[] = {__VA_ARGS__};                                 \
        static const struct schema schema = {#name, fields, sizeof fields / sizeof *fields, \
                                             sizeof(self)};                                 \
        _Static_assert(sizeof fields / sizeof *fields <= 64, "one bit for each field");     \
        return &schema;                                                                     \
    }
#define RECORD_FIELD(kind, key, required, nested) \
    {{#key, sizeof #key - 1}, kind, required, offsetof(self, key), nested},
#define NEED(kind, key) RECORD_FIELD(FIELD_##kind, key, true, NULL)
#define MAY(kind, key) RECORD_FIELD(FIELD_##kind, key, false, NULL)
#define NEED_RECORD(name, key) RECORD_FIELD(FIELD_record, key, true, wire_##name##_schema)
#define MAY_RECORD(name, key) RECORD_FIELD(FIELD_record, key, false, wire_##name##_schema)
#define NEED_LIST(name, key) RECORD_FIELD(FIELD_list, key, true, wire_##name##_schema)
#define MAY_LIST(name, key) RECORD_FIELD(FIELD_list, key, false, wire_##name##_schema)

#include "proto/record_expand.h"

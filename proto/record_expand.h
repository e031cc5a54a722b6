/* The common end of record_structs.h and record_schemas.h. */
#include RECORDS

#undef RECORDS
#undef RECORD
#undef NEED
#undef MAY
#undef NEED_RECORD
#undef MAY_RECORD
#undef NEED_LIST
#undef MAY_LIST

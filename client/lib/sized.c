#include "client/lib/sized.h"

/* No struct will come near this, so a larger size was never set. */
#define LARGEST_STRUCT 4096

static bool size_of(const void *sized, size_t *size)
{
    memcpy(size, sized, sizeof *size);
    return (*size > sizeof *size && *size <= LARGEST_STRUCT) ||
           refuse(ERROR_BAD_REQUEST, "struct_size is %zu; set it to the sizeof of its struct",
                  *size);
}

bool sized_read(void *known, size_t known_size, const void *given)
{
    size_t size = 0;
    if (given && !size_of(given, &size))
        return false;
    for (size_t i = known_size; i < size; i++) {
        if (((const char *)given)[i] != 0)
            return refuse(ERROR_UNSUPPORTED, "an option is newer than libclcd %s; upgrade it",
                          CLCD_VERSION_TEXT);
    }
    if (size < known_size)
        memset(known, 0, known_size);
    if (given)
        memcpy(known, given, size < known_size ? size : known_size);
    return true;
}

bool sized_write(void *wanted, const void *known, size_t known_size)
{
    size_t size;
    if (!wanted)
        return true;
    if (!size_of(wanted, &size))
        return false;
    memset(wanted, 0, size);
    memcpy(wanted, known, size < known_size ? size : known_size);
    memcpy(wanted, &size, sizeof size);
    return true;
}

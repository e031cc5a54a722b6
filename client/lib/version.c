#include "clcd.h"

const char *clcd_version(void)
{
    return CLCD_VERSION_TEXT;
}

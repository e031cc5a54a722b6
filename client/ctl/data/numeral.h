/* A number in the shortest digits that tell it from its neighbours in a type. */
#pragma once

#include <clcd.h>

#include "client/ctl/files/files.h"

struct numeral {
    char text[FILE_NUMBER_TEXT_BYTES];
};

/* A float is shown as one of `type`'s components, if it is one; else as a double. */
struct numeral numeral_of(clcd_number number, clcd_type type);

#include "client/ctl/data/numeral.h"

#include <math.h>

static bool store_exactly(clcd_type scalar, clcd_number number, void *element)
{
    clcd_number stored;
    return clcd_type_is_float(scalar) &&
           clcd_element_store(scalar, &number, 1, element) == CLCD_OK &&
           clcd_element_load(scalar, element, &stored) == CLCD_OK && stored.as.f == number.as.f;
}

struct numeral numeral_of(clcd_number number, clcd_type type)
{
    static const char *const widest[] = {
        [CLCD_NUMBER_INT] = "long", [CLCD_NUMBER_UINT] = "ulong", [CLCD_NUMBER_FLOAT] = "double"};
    struct numeral numeral;
    uint64_t element;
    if (number.kind == CLCD_NUMBER_FLOAT && isnan(number.as.f))
        number.as.f = NAN;
    if (number.kind == CLCD_NUMBER_FLOAT && store_exactly(CLCD_SCALAR_OF(type), number, &element))
        file_print_scalar(clcd_type_name(CLCD_SCALAR_OF(type)), &element, numeral.text);
    else
        file_print_scalar(widest[number.kind], &number.as, numeral.text);
    return numeral;
}

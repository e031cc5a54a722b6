/* Two bytes choose a type and a row's length. Any bits must then survive every format. */
#include <string.h>

#include "tests/fuzz/files/array.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    clcd_type type;
    if (size < 2 || !array_type_name(data[0]))
        return 0;
    FUZZ_REQUIRE(clcd_type_parse(array_type_name(data[0]), &type) == CLCD_OK);
    size_t element_size = clcd_type_size(type);
    size_t columns = data[1] % 8 + 1;
    size_t rows = (size - 2) / element_size / columns;
    struct array array = {
        .layout = {.rank = 2, .shape = {rows, columns}, .size = rows * columns * element_size},
        .data = malloc(size),
    };
    FUZZ_REQUIRE(array.data);
    snprintf(array.layout.type, sizeof array.layout.type, "%s", clcd_type_name(type));
    memcpy(array.data, data + 2, array.layout.size);
    for (size_t i = 0; CLCD_WIDTH_OF(type) == 3 && i < rows * columns; i++)
        memset(array.data + i * element_size + element_size / 4 * 3, 0, element_size / 4);

    static const char *const formats[] = {"raw", "npy", "text", "csv", "tsv"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        array_check_round_trip(&array, formats[i]);
    free(array.data);
    return 0;
}

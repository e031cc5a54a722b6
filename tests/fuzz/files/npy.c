/* One byte chooses the type to convert to, and the rest is a .npy file. */
#include "tests/fuzz/files/array.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 1)
        return 0;
    struct array array;
    struct file_options options = {.type = array_type_name(data[0]), .format = "npy"};
    if (array_read(data + 1, size - 1, &options, &array))
        array_check_round_trip(&array, "npy");
    free(array.data);
    return 0;
}

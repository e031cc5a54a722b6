#include "proto/stream_copy.h"
#include "tests/unit/unit.h"

#define LINE ((size_t)64)
#define LONGEST (3 * LINE)

UNIT_TEST(stream_copy, agrees_with_memcpy_at_every_alignment_and_length)
{
    char source[LONGEST + LINE];
    uint64_t state = 1;
    for (size_t i = 0; i < sizeof source; i++)
        source[i] = (char)(next_random(&state) | 1);
    unsigned differences = 0;
    for (size_t offset = 0; offset < LINE; offset++) {
        for (size_t size = 0; size <= LONGEST; size++) {
            _Alignas(LINE) char actual[LONGEST + 2 * LINE] = {0};
            char expected[sizeof actual] = {0};
            stream_copy(actual + offset, source + size % 17, size);
            memcpy(expected + offset, source + size % 17, size);
            differences += memcmp(actual, expected, sizeof actual) != 0;
        }
    }
    cr_expect_eq(differences, 0);
}

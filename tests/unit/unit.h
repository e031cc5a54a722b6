/* What the unit tests share. */
#pragma once

#include <criterion/criterion.h>

#include "proto/error.h"
#include "proto/text.h"

/* Criterion 2.4 applies no timeout to a test that does not set its own. */
#define UNIT_TEST(suite, name) Test(suite, name, .timeout = 60)

/* A string literal with the NULs inside it, for an initializer and for an expression. */
#define BYTES_INIT(literal)          \
    {                                \
        literal, sizeof(literal) - 1 \
    }
#define BYTES(literal) ((struct span)BYTES_INIT(literal))

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define UINTS(...) \
    ((struct uints){(const uint64_t[]){__VA_ARGS__}, COUNT(((const uint64_t[]){__VA_ARGS__}))})

static inline void expect_failure(bool succeeded, const struct failure *failure, enum error code,
                                  const char *mentioning)
{
    cr_assert(!succeeded, "expected %s with \"%s\"", error_word(code), mentioning);
    cr_expect(failure->code == code && strstr(failure->message, mentioning),
              "expected %s with \"%s\", got %s: %s", error_word(code), mentioning,
              error_word(failure->code), failure->message);
}

/* Marsaglia's xorshift: the same numbers on every machine. `*state` must not be 0. */
static inline uint64_t next_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

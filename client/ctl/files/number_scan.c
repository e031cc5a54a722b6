#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "client/ctl/files/number.h"

#define EXPONENT_LIMIT 1000000000L

struct cursor {
    const char *at, *end;
};

static bool take(struct cursor *cursor, const char *word)
{
    const char *at = cursor->at;
    for (; *word; word++, at++) {
        if (at == cursor->end || tolower((unsigned char)*at) != (unsigned char)*word)
            return false;
    }
    cursor->at = at;
    return true;
}

static bool at_digit(const struct cursor *cursor)
{
    return cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9';
}

static bool take_minus_or_plus(struct cursor *cursor)
{
    return !at_digit(cursor) && !take(cursor, "+") && (take(cursor, "-") || take(cursor, "\u2212"));
}

static size_t take_digits(struct cursor *cursor, struct number *number)
{
    const char *start = cursor->at;
    for (; at_digit(cursor); cursor->at++) {
        char digit = *cursor->at;
        if (number->count == 0 && digit == '0')
            continue;
        if (number->count < NUMBER_DIGITS) {
            number->digits[number->count++] = digit;
            continue;
        }
        /* The last place only records that something follows, which is all that rounding needs. */
        number->exponent++;
        if (digit != '0')
            number->digits[NUMBER_DIGITS - 1] = '1';
    }
    return (size_t)(cursor->at - start);
}

static bool take_group_separator(struct cursor *cursor, char mark)
{
    return take(cursor, mark == '.' ? "," : ".") || take(cursor, " ") || take(cursor, "'") ||
           take(cursor, "\u00a0") || take(cursor, "\u202f") || take(cursor, "\u2019");
}

static bool take_exponent(struct cursor *cursor, struct number *number)
{
    /* Fortran writes D for a double. */
    if (cursor->at == cursor->end || !(take(cursor, "e") || take(cursor, "d")))
        return true;
    bool negative = take_minus_or_plus(cursor);
    if (!at_digit(cursor))
        return false;
    long exponent = 0;
    for (; at_digit(cursor); cursor->at++)
        exponent = exponent < EXPONENT_LIMIT ? exponent * 10 + (*cursor->at - '0') : exponent;
    number->exponent += negative ? -exponent : exponent;
    number->form = NUMBER_REAL;
    number->may_group = false;
    return true;
}

static bool take_decimal(struct cursor *cursor, char mark, struct number *number)
{
    size_t whole = take_digits(cursor, number);
    bool may_group = whole >= 1 && whole <= 3 && number->count == whole;
    while (mark && may_group && take_group_separator(cursor, mark)) {
        if (take_digits(cursor, number) != 3)
            return false;
    }
    size_t fraction = 0;
    if (cursor->at < cursor->end &&
        (mark ? *cursor->at == mark : *cursor->at == '.' || *cursor->at == ',')) {
        number->mark = *cursor->at++;
        number->form = NUMBER_REAL;
        fraction = take_digits(cursor, number);
        number->exponent -= (long)fraction;
        number->may_group = may_group && fraction == 3;
        /* A comma with nothing on one side is a delimiter. */
        if (!mark && number->mark == ',' && (whole == 0 || fraction == 0))
            return false;
    }
    return whole + fraction > 0 && take_exponent(cursor, number);
}

static bool take_hexadecimal(struct cursor *cursor, uint64_t *value)
{
    const char *start = cursor->at;
    for (*value = 0; cursor->at < cursor->end && isxdigit((unsigned char)*cursor->at);) {
        if (*value >> 60)
            return false;
        int digit = tolower((unsigned char)*cursor->at++);
        *value = *value << 4 | (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    return cursor->at > start;
}

static bool take_whole_hexadecimal(struct cursor *cursor, struct number *number)
{
    uint64_t value;
    if (!take_hexadecimal(cursor, &value))
        return false;
    if (value > 0)
        number->count = (size_t)sprintf(number->digits, "%llu", (unsigned long long)value);
    return true;
}

static bool take_word(struct cursor *cursor, struct number *number)
{
    if (take(cursor, "nan")) {
        number->form = NUMBER_NAN;
        return !take(cursor, "(0x") ||
               (take_hexadecimal(cursor, &number->payload) && take(cursor, ")"));
    }
    if (take(cursor, "infinity") || take(cursor, "inf") || take(cursor, "\u221e")) {
        number->form = NUMBER_INFINITY;
        return true;
    }
    number->form = NUMBER_BOOL;
    number->digits[0] = '1';
    number->count = take(cursor, "true");
    return !number->negative && (number->count || take(cursor, "false"));
}

bool number_scan(const char *text, size_t size, char mark, struct number *number)
{
    struct cursor cursor = {text, text + size};
    memset(number, 0, offsetof(struct number, digits));
    number->negative = take_minus_or_plus(&cursor);
    if (cursor.at == cursor.end)
        return false;
    bool decimal = at_digit(&cursor) || *cursor.at == '.' || *cursor.at == ',';
    bool taken = !decimal              ? take_word(&cursor, number)
                 : take(&cursor, "0x") ? take_whole_hexadecimal(&cursor, number)
                                       : take_decimal(&cursor, mark, number);
    for (; number->count > 0 && number->digits[number->count - 1] == '0'; number->count--)
        number->exponent++;
    if (number->count == 0)
        number->exponent = 0;
    number->digits[number->count] = '\0';
    return taken && cursor.at == cursor.end;
}

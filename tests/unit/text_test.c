#include <errno.h>

#include "proto/clock.h"
#include "proto/name.h"
#include "tests/unit/unit.h"

static struct failure failure;

UNIT_TEST(text, names_may_be_in_any_script)
{
    static const char *const names[] = {"x", "my grid.v2", "-rf", "größe", "格子", "🙂", "%s%n"};
    for (size_t i = 0; i < COUNT(names); i++)
        cr_expect(name_check(span_of(names[i]), &failure), "%s", names[i]);
}

UNIT_TEST(text, names_cannot_be_paths_or_drive_a_terminal)
{
    static const struct span names[] = {
        BYTES_INIT(""),
        BYTES_INIT(".."),
        BYTES_INIT("a/b"),
        BYTES_INIT("a\0b"),
        BYTES_INIT("a\n"),
        BYTES_INIT("\x1b[2J"),
        BYTES_INIT("\x7f"),
        BYTES_INIT("\xc2\x9b"),         /* the one-character form of ESC [ */
        BYTES_INIT("\xe2\x80\xa8"),     /* a line separator */
        BYTES_INIT("\xc0\xaf"),         /* an overlong slash */
        BYTES_INIT("\xed\xa0\x80"),     /* a surrogate */
        BYTES_INIT("\xf4\x90\x80\x80"), /* past Unicode's end */
        BYTES_INIT("\xe6\xa0"),
        BYTES_INIT("\x80"),
    };
    for (size_t i = 0; i < COUNT(names); i++)
        expect_failure(name_check(names[i], &failure), &failure, ERROR_BAD_NAME, "a name");
}

UNIT_TEST(text, a_name_has_up_to_200_bytes)
{
    char name[201];
    memset(name, 'n', sizeof name);
    cr_expect(name_check((struct span){name, 200}, &failure));
    expect_failure(name_check((struct span){name, 201}, &failure), &failure, ERROR_BAD_NAME,
                   "not 201");
}

UNIT_TEST(text, copies_are_printable_even_when_cut_inside_a_character)
{
    char target[8];
    text_copy_printable(target, sizeof target, BYTES("a\0\x1b\nöö"));
    cr_expect_str_eq(target, "a???ö?");
    text_copy_printable(target, sizeof target, span_of(NULL));
    cr_expect_str_eq(target, "");
    char lines[] = "a\tb\n\r\xff";
    text_clean_lines(lines, strlen(lines));
    cr_expect_str_eq(lines, "a\tb\n?"
                            "?");
}

UNIT_TEST(text, sizes_read_well)
{
    static const struct {
        uint64_t bytes;
        const char *text;
    } cases[] = {{0, "0 bytes"},
                 {1, "1 byte"},
                 {1023, "1023 bytes"},
                 {1024, "1.0 KiB (1024 bytes)"},
                 {3 * GIB / 2 + 1, "1.5 GiB (1610612737 bytes)"},
                 {UINT64_MAX, "16.0 EiB (18446744073709551615 bytes)"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct size_text size = text_exact_size(cases[i].bytes);
        cr_expect_str_eq(size.text, cases[i].text);
    }
}

UNIT_TEST(failure, a_message_can_wrap_itself_and_stays_printable)
{
    cr_expect(!fail_errno(&failure, ENOSPC, "cannot save \"%s\"", "a\x1b"));
    cr_expect_eq(failure.code, ERROR_DISK_FULL);
    cr_expect(!fail_cl(&failure, ERROR_LOST, -5, "stop: %s", failure.message));
    cr_expect_str_eq(failure.message, "stop: cannot save \"a?\": No space left on device");
    cr_expect(!fail(&failure, ERROR_LOST, "%5000d", 1));
    cr_expect(strlen(failure.message) == LIMIT_MESSAGE_BYTES - 1 && failure.cl_error == 0);
}

UNIT_TEST(clock, a_huge_timeout_is_still_in_the_future)
{
    uint64_t now = clock_now();
    cr_expect_eq(clock_from_ms(1500), 1500000000);
    cr_expect_gt(now + clock_from_ms(UINT64_MAX), now + SECOND * 86400 * 365 * 100);
}

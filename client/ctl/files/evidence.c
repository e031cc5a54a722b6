#include "client/ctl/files/evidence.h"

static void note(struct witness *witness, bool applies, struct cell cell, uint64_t line)
{
    if (applies && !witness->line)
        *witness = (struct witness){line, report_excerpt(cell.text, cell.size)};
}

static void add_for_type(struct evidence *evidence, const struct number *number, struct cell cell,
                         uint64_t line)
{
    if (number->form == NUMBER_WHOLE) {
        uint64_t magnitude = 0;
        bool fits = number_magnitude(number, &magnitude);
        bool beyond_long = magnitude > (uint64_t)INT64_MAX + number->negative;
        evidence->has_integer = true;
        evidence->beyond_int |= magnitude > (uint64_t)INT32_MAX + number->negative;
        note(&evidence->negative, number->negative && magnitude > 0, cell, line);
        note(&evidence->beyond_long, beyond_long, cell, line);
        note(&evidence->beyond_ulong, !fits || (beyond_long && number->negative), cell, line);
    } else if (number->form != NUMBER_BOOL) {
        evidence->has_real = true;
    }
    note(&evidence->beyond_double, !number_fits_double(number), cell, line);
}

bool evidence_add(struct evidence *evidence, const struct number *number, struct cell cell,
                  uint64_t line, struct file_error *error)
{
    if (number->mark) {
        if (evidence->mark && evidence->mark != number->mark)
            return refuse_line(error, line,
                               "%s has another decimal mark than %s in line %" PRIu64 "; if one "
                               "separates thousands, give --decimal point or --decimal comma",
                               report_excerpt(cell.text, cell.size).text,
                               evidence->marked.cell.text, evidence->marked.line);
        evidence->mark = number->mark;
        evidence->mark_is_decimal |= !number->may_group;
        note(&evidence->marked, true, cell, line);
    }
    if (evidence->infers_type)
        add_for_type(evidence, number, cell, line);
    return true;
}

bool evidence_check_mark(const struct evidence *evidence, char delimiter, struct file_error *error)
{
    /* A point is in doubt only among semicolons, which go with decimal commas. */
    if (!evidence->mark || evidence->mark_is_decimal || (evidence->mark == '.' && delimiter != ';'))
        return true;
    return refuse_line(error, evidence->marked.line,
                       "%s is ambiguous, as the %s may separate thousands; give --decimal point or "
                       "--decimal comma",
                       evidence->marked.cell.text, evidence->mark == '.' ? "point" : "comma");
}

bool evidence_type(const struct evidence *evidence, clcd_type *type, struct file_error *error)
{
    bool whole = !evidence->has_real && !evidence->beyond_ulong.line &&
                 !(evidence->beyond_long.line && evidence->negative.line);
    *type = !whole                       ? CLCD_DOUBLE
            : evidence->beyond_long.line ? CLCD_ULONG
            : evidence->beyond_int       ? CLCD_LONG
            : evidence->has_integer      ? CLCD_INT
                                         : CLCD_BOOL;
    return whole || !evidence->beyond_double.line ||
           report(error, CLCD_OUT_OF_RANGE,
                  "line %" PRIu64 ": %s would lose digits as a double, and no integer type holds "
                  "all the numbers; give --type double to round",
                  evidence->beyond_double.line, evidence->beyond_double.cell.text);
}

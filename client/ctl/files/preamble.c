/* The danger is to drop a damaged first row as if it were a title. So a line is passed over only if
 * it could not be a row of this table. Any other line counts as data, and is refused there with its
 * number if it is none. */
#include "client/ctl/files/preamble.h"

#include <string.h>

#include "client/ctl/files/number.h"
#include "client/ctl/files/report.h"

/* What the table's rows look like, going by the sample. */
struct profile {
    size_t width;
    size_t total; /* with the empty cells at the end */
    bool has_words;
};

struct look {
    size_t width;
    bool has_word;
    bool is_label; /* words and no number */
    bool begins_with_word;
};

/* In a single column, "about 1.5" is more likely a bad value than a header. */
static bool is_annotated_value(const struct cells *cells)
{
    struct cell cell = cells->items[0];
    const char *end = cell.text + cell.size;
    const char *space = memrchr(cell.text, ' ', cell.size);
    struct number number;
    return cells->total == 1 && space &&
           number_scan(space + 1, (size_t)(end - space - 1), 0, &number) && number.mark;
}

static struct look look_at(const struct cells *cells)
{
    struct census census = cells_census(cells);
    bool has_number = census.of[CELL_NUMBER] > 0;
    bool has_word = census.of[CELL_WORD] > 0;
    return (struct look){
        .width = cells->count,
        .has_word = has_word,
        .is_label = has_word && !has_number,
        .begins_with_word = cell_kind(cells->items[0]) == CELL_WORD,
    };
}

/* A majority vote among the rows that hold numbers, in which later rows win a tie. */
static bool find_profile(struct rows *rows, struct profile *profile, struct file_error *error)
{
    unsigned lead = 0;
    rows_rewind(rows);
    while (rows_next(rows, error)) {
        if (!rows_in_sample(rows))
            return true;
        struct look look = look_at(&rows->cells);
        if (look.is_label)
            continue;
        bool agrees = look.width == profile->width && look.has_word == profile->has_words;
        lead = agrees ? lead + 1 : lead > 0 ? lead - 1 : 0;
        if (lead == 0) {
            *profile = (struct profile){look.width, rows->cells.total, look.has_word};
            lead = 1;
        }
    }
    return false;
}

static bool is_title(struct look look, const struct profile *profile, const struct rows *rows,
                     bool below_header)
{
    bool blanks = rows->delimiter == DELIMITER_BLANKS;
    if (profile->has_words)
        return !below_header && look.begins_with_word &&
               (rows->cells.total == 1 || (look.is_label && (blanks || look.width == 1)));
    if (look.is_label)
        return true;
    return look.begins_with_word && look.width != profile->width && !below_header;
}

/* Everything above a header is passed over, provided that each line has a word. */
static bool find_data(struct preamble *preamble, struct rows *rows, const struct profile *profile,
                      struct file_error *error)
{
    rows_rewind(rows);
    while (rows_next(rows, error)) {
        if (!rows->line.text)
            return true;
        struct look look = look_at(&rows->cells);
        bool fits = look.width >= profile->width && look.width <= profile->total;
        look.is_label &= !(fits && is_annotated_value(&rows->cells));
        bool is_header = look.is_label && fits && !(profile->has_words && preamble->header_line);
        if (is_header) {
            preamble->titled |= preamble->data_line != 0;
            preamble->header_line = rows->line.number;
            preamble->width = look.width;
            preamble->data_line = 0;
        } else if (!preamble->data_line && is_title(look, profile, rows, preamble->header_line)) {
            preamble->titled = true;
        } else {
            preamble->data_line = preamble->data_line ? preamble->data_line : rows->line.number;
            bool is_empty = rows->cells.total == 1 && rows->cells.items[0].size == 0;
            bool is_row =
                !look.has_word || (profile->has_words && rows->cells.total >= profile->width);
            /* The upper row of a header names groups of columns, and so has gaps. */
            bool may_be_groups = look.is_label && !fits && !preamble->header_line;
            if ((is_row && !is_empty && !may_be_groups) || !rows_in_sample(rows))
                return true;
        }
    }
    return false;
}

static bool has_spaced_delimiter(const struct rows *rows)
{
    return strstr(rows->line.text, (char[]){rows->delimiter, ' ', '\0'}) != NULL;
}

/* A label right above the data, with the wrong number of cells, may be the header of a table whose
 * rows are not cut as meant: "x,y" above "1,5,2,5". Prose has a space after its commas. */
static bool check_last_title(const struct preamble *preamble, struct rows *rows,
                             struct file_error *error)
{
    uint64_t line = 0;
    size_t names = 0;
    for (bool good = rows_seek(rows, 1, error);; good = rows_next(rows, error)) {
        if (!good)
            return false;
        if (!rows->line.text || rows->line.number >= preamble->data_line)
            break;
        line = rows->line.number;
        names = has_spaced_delimiter(rows) ? 0 : rows->cells.count;
    }
    return names < 2 || rows->delimiter == DELIMITER_BLANKS ||
           refuse_line(error, line,
                       "this names %zu columns, but line %" PRIu64 " has %zu; if it is a title, "
                       "give --skip %" PRIu64,
                       names, preamble->data_line, preamble->width, line);
}

/* Whether the row's numbers count up by one from 0 or from a year, as names of columns do. */
static bool counts_up(const struct cells *cells)
{
    uint64_t first = 0;
    size_t count = 0;
    for (size_t i = 0; i < cells->count; i++) {
        struct number number;
        uint64_t value;
        if (!number_scan(cells->items[i].text, cells->items[i].size, 0, &number))
            continue;
        if (number.form != NUMBER_WHOLE || !number_magnitude(&number, &value))
            return false;
        first = count == 0 ? value : first;
        if (value != first + count++)
            return false;
    }
    return (first == 0 && count >= 3) || (first >= 1900 && first <= 2100 && count >= 2);
}

static bool all_numbers_real(const struct cells *cells)
{
    for (size_t i = 0; i < cells->count; i++) {
        struct number number;
        if (number_scan(cells->items[i].text, cells->items[i].size, 0, &number) &&
            number.form == NUMBER_WHOLE)
            return false;
    }
    return true;
}

static bool check_numeric_header(const struct preamble *preamble, struct rows *rows,
                                 struct file_error *error)
{
    if (!counts_up(&rows->cells))
        return true;
    bool has_word = look_at(&rows->cells).has_word;
    if (!rows_next(rows, error))
        return false;
    bool differs = rows->line.text &&
                   (all_numbers_real(&rows->cells) || (has_word && !counts_up(&rows->cells)));
    return !differs || refuse_line(error, preamble->data_line,
                                   "these numbers may be the names of the columns; say so with "
                                   "--header yes, or give --header no");
}

/* The first row's last cells may be empty. */
static size_t first_row_width(const struct cells *cells, size_t expected)
{
    return expected >= cells->count && expected <= cells->total ? expected : cells->count;
}

static bool follow_option(struct preamble *preamble, struct rows *rows, const char *option,
                          struct file_error *error)
{
    bool has_header = strcmp(option, "yes") == 0;
    if (!has_header && strcmp(option, "no") != 0)
        return refuse(error, "--header takes yes or no, not \"%s\"",
                      report_excerpt(option, strlen(option)).text);
    if (!rows_seek(rows, 1, error))
        return false;
    if (has_header && rows->line.text) {
        preamble->header_line = rows->line.number;
        preamble->width = rows->cells.count;
        if (!rows_next(rows, error))
            return false;
    }
    preamble->data_line = rows->line.text ? rows->line.number : 0;
    preamble->width = first_row_width(&rows->cells, preamble->width);
    return true;
}

bool preamble_find(struct preamble *preamble, struct rows *rows, const char *option,
                   struct file_error *error)
{
    *preamble = (struct preamble){0};
    if (option)
        return follow_option(preamble, rows, option, error);
    struct profile profile = {0};
    if (!find_profile(rows, &profile, error) || !find_data(preamble, rows, &profile, error))
        return false;
    if (!preamble->data_line)
        return true;
    if (!rows_seek(rows, preamble->data_line, error))
        return false;
    preamble->width =
        first_row_width(&rows->cells, preamble->header_line ? preamble->width : profile.width);
    if (!rows->line.text || preamble->header_line)
        return true;
    return check_numeric_header(preamble, rows, error) &&
           (preamble->width != profile.width || check_last_title(preamble, rows, error));
}

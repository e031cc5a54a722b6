/* Each candidate cuts the sample's lines, and scores 2 for a line that it cuts into numbers alone
 * and 1 for a line in which it finds some. A wrong winner makes rows of unequal length or cells
 * that are no numbers, and both are refused later. */
#include "client/ctl/files/delimiter.h"

#include <ctype.h>
#include <string.h>

#include "client/ctl/files/report.h"

/* The earlier one wins a tie. */
static const char candidates[] = {'\t', ';', '|', ',', DELIMITER_NONE, DELIMITER_BLANKS};

static bool parse_option(const char *option, char *delimiter, struct file_error *error)
{
    static const struct {
        const char *name;
        char delimiter;
    } names[] = {
        {"comma", ','}, {"semicolon", ';'},          {"tab", '\t'},
        {"\\t", '\t'},  {"space", DELIMITER_BLANKS}, {"none", DELIMITER_NONE},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(option, names[i].name) == 0) {
            *delimiter = names[i].delimiter;
            return true;
        }
    }
    *delimiter = option[0];
    if (strlen(option) == 1 && !isalnum((unsigned char)option[0]) && !strchr("\".+-", option[0]))
        return true;
    return refuse(error,
                  "--delimiter takes comma, semicolon, tab, space, none or one punctuation mark, "
                  "not \"%s\"",
                  report_excerpt(option, strlen(option)).text);
}

/* As in "12 345": one space, then exactly three digits. */
static bool has_spaced_thousands(const char *text)
{
    for (const char *at = strchr(text, ' '); at; at = strchr(at + 1, ' ')) {
        const char *start = at;
        while (start > text && isdigit((unsigned char)start[-1]))
            start--;
        bool fraction = start > text && start[-1] == '.';
        if (at > start && at - start <= 3 && !fraction && strspn(at + 1, "0123456789") == 3)
            return true;
    }
    return false;
}

static unsigned score_line(const char *text, const struct cells *cells, char delimiter, char mark)
{
    if (delimiter != DELIMITER_NONE && cells->total < 2)
        return 0;
    if (delimiter == DELIMITER_NONE && mark != ',' && !cells->items[0].quoted &&
        memchr(cells->items[0].text, ',', cells->items[0].size))
        return 0;
    if (delimiter == ',' && mark == ',' && !strchr(text, '"'))
        return 0;
    struct census census = cells_census(cells);
    if (delimiter == DELIMITER_BLANKS && has_spaced_thousands(text) &&
        (mark == ',' || strchr(text + strspn(text, "\t"), '\t')))
        return 0;
    if (census.of[CELL_NUMBER] == 0)
        return delimiter != DELIMITER_BLANKS && delimiter != ',' && census.of[CELL_SUSPECT] > 0 &&
               (delimiter != DELIMITER_NONE || mark);
    return census.of[CELL_SUSPECT] + census.of[CELL_WORD] == 0 ? 2 : 1;
}

static bool score_sample(struct rows *rows, char mark, unsigned scores[sizeof candidates],
                         struct file_error *error)
{
    rows->delimiter = DELIMITER_NONE;
    rows_rewind(rows);
    while (rows_next(rows, error)) {
        if (!rows_in_sample(rows))
            return true;
        for (size_t i = 0; i < sizeof candidates; i++) {
            if (!cells_split(&rows->cells, rows->line.text, candidates[i], error))
                return false;
            scores[i] += score_line(rows->line.text, &rows->cells, candidates[i], mark);
        }
    }
    return false;
}

bool delimiter_choose(struct rows *rows, const char *option, char mark, struct file_error *error)
{
    if (option)
        return parse_option(option, &rows->delimiter, error);
    if (!lines_next(&rows->lines, &rows->line, error))
        return false;
    rows->delimiter = rows_declared_delimiter(&rows->line);
    if (rows->delimiter)
        return true;

    unsigned scores[sizeof candidates] = {0};
    if (!score_sample(rows, mark, scores, error))
        return false;
    unsigned best = 0;
    for (size_t i = 0; i < sizeof candidates; i++) {
        if (scores[i] > best) {
            best = scores[i];
            rows->delimiter = candidates[i];
        }
    }
    return true;
}

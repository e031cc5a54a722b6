#include "client/ctl/files/columns.h"

#include <stdlib.h>
#include <string.h>

#include "client/ctl/files/report.h"

static bool add(struct columns *columns, size_t index, struct file_error *error)
{
    if (columns->count == columns->capacity) {
        size_t capacity = columns->capacity * 2 + 16;
        uint32_t *grown = realloc(columns->indexes, capacity * sizeof *grown);
        if (!grown)
            return report_memory(error);
        columns->indexes = grown;
        columns->capacity = capacity;
    }
    columns->indexes[columns->count++] = (uint32_t)index;
    return true;
}

void columns_deinit(struct columns *columns)
{
    free(columns->indexes);
}

static size_t count_matches(const struct cells *names, struct cell wanted,
                            int (*compare)(const char *, const char *, size_t), size_t *index)
{
    size_t matches = 0;
    for (size_t i = 0; i < names->count; i++) {
        struct cell name = names->items[i];
        if (name.size == wanted.size && compare(name.text, wanted.text, name.size) == 0) {
            *index = i;
            matches++;
        }
    }
    return matches;
}

/* "3" or "2-5". */
static bool parse_range(struct cell item, uint64_t *first, uint64_t *last)
{
    char *end;
    if (item.size == 0 || item.quoted || strspn(item.text, "0123456789") == 0)
        return false;
    *first = *last = strtoull(item.text, &end, 10);
    if (*end == '-' && strspn(end + 1, "0123456789") > 0)
        *last = strtoull(end + 1, &end, 10);
    return end == item.text + item.size;
}

static bool pick(struct columns *columns, struct cell item, const struct cells *names, size_t width,
                 struct file_error *error)
{
    struct excerpt shown = report_excerpt(item.text, item.size);
    size_t index = 0;
    size_t matches = count_matches(names, item, strncmp, &index);
    matches = matches ? matches : count_matches(names, item, strncasecmp, &index);
    uint64_t first = 0;
    uint64_t last = 0;
    bool numbered = parse_range(item, &first, &last);
    bool in_range = numbered && first >= 1 && first <= last && last <= width;

    if (matches > 1)
        return refuse(error, "%zu columns are named \"%s\"; pick by number", matches, shown.text);
    if (matches == 1 && in_range && (first != index + 1 || last != first))
        return refuse(error,
                      "%s is both a column's name and another's number; put the name in double "
                      "quotes, or leave the header out with --skip",
                      shown.text);
    if (matches == 1)
        return add(columns, index, error);
    if (!numbered)
        return refuse(error, "no column is named \"%s\"", shown.text);
    if (!in_range)
        return refuse(error, "there is no column %s; they are numbered from 1 to %zu", shown.text,
                      width);
    for (uint64_t number = first; number <= last; number++) {
        if (!add(columns, number - 1, error))
            return false;
    }
    return true;
}

static bool pick_all(struct columns *columns, const struct cells *wanted, const struct cells *names,
                     size_t width, struct file_error *error)
{
    columns->count = 0;
    for (size_t i = 0; i < wanted->total; i++) {
        if (!pick(columns, wanted->items[i], names, width, error))
            return false;
    }
    return true;
}

/* Names may stand in any line above the data that has a cell for each column: a header may be
 * followed by units, and numpy.savetxt writes it as a comment. */
static bool pick_by_any_header(struct columns *columns, const struct cells *wanted,
                               struct rows *rows, const struct preamble *preamble,
                               struct file_error *error)
{
    bool header_seen = false;
    lines_rewind(&rows->lines);
    while (lines_next(&rows->lines, &rows->line, error)) {
        if (!rows->line.text || rows->line.number >= preamble->data_line)
            return !header_seen &&
                   pick_all(columns, wanted, &(struct cells){0}, preamble->width, error);
        const char *comment = line_comment(rows->line.text);
        if (!cells_split(&rows->cells, comment ? comment : rows->line.text, rows->delimiter, error))
            return false;
        bool is_header = rows->line.number == preamble->header_line;
        if (rows->cells.count != preamble->width ||
            (!is_header && cells_census(&rows->cells).of[CELL_NUMBER] > 0))
            continue;
        struct file_error attempt;
        if (pick_all(columns, wanted, &rows->cells, preamble->width, &attempt))
            return true;
        if (!header_seen && !comment) {
            report_set(error, attempt.code, "line %" PRIu64 ": %s (the header is \"%s\")",
                       rows->line.number, attempt.message,
                       report_excerpt(rows->line.text, rows->line.size).text);
            header_seen = true;
        }
    }
    return false;
}

/* A table may begin at a spreadsheet's second column. But a header tells of a missing value where
 * it names an empty column, and of an index where it does not name a full one. */
static bool check_header(const struct columns *columns, struct rows *rows,
                         const struct preamble *preamble, struct file_error *error)
{
    if (!rows_seek(rows, preamble->header_line, error))
        return false;
    for (size_t i = 0, next = 0; i < rows->cells.count; i++) {
        bool taken = next < columns->count && columns->indexes[next] == i;
        bool named = rows->cells.items[i].size > 0;
        next += taken;
        if (named && !taken)
            return refuse_line(error, preamble->data_line,
                               "column %zu is empty; write nan for a missing value, or choose "
                               "others with --columns",
                               i + 1);
        if (taken && !named && i == 0)
            return refuse_line(error, preamble->header_line,
                               "the first column has no name, so it may only number the rows; "
                               "choose with --columns 2-%zu or --columns 1-%zu",
                               preamble->width, preamble->width);
    }
    return true;
}

bool columns_init(struct columns *columns, struct rows *rows, const struct preamble *preamble,
                  const char *option, struct file_error *error)
{
    *columns = (struct columns){.picked = option != NULL};
    if (option) {
        struct cells wanted = {0};
        bool picked = cells_split(&wanted, option, ',', error) &&
                      pick_by_any_header(columns, &wanted, rows, preamble, error);
        cells_deinit(&wanted);
        return picked;
    }
    if (!rows_seek(rows, preamble->data_line, error))
        return false;
    /* An empty column between full ones is missing values, unless tabs only align them. */
    for (size_t i = 0; i < rows->cells.total && i < preamble->width; i++) {
        bool margin = columns->count == 0 || rows->delimiter == '\t';
        bool left_out = rows->cells.items[i].size == 0 && margin && i + 1 < rows->cells.count;
        if (!left_out && !add(columns, i, error))
            return false;
    }
    return !preamble->header_line || check_header(columns, rows, preamble, error);
}

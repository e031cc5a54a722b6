#include "client/ctl/files/rows.h"

#include <string.h>

#include "client/ctl/files/report.h"

void rows_deinit(struct rows *rows)
{
    lines_deinit(&rows->lines);
    cells_deinit(&rows->cells);
}

void rows_rewind(struct rows *rows)
{
    lines_rewind(&rows->lines);
    rows->count = 0;
}

char rows_declared_delimiter(const struct line *line)
{
    if (line->number == 1 && line->size == 5 && strncasecmp(line->text, "sep=", 4) == 0)
        return line->text[4];
    return '\0';
}

/* A label such as #ff0000 must not make its row vanish. */
static bool check_comment(struct rows *rows, const char *comment, struct file_error *error)
{
    if (!rows->labelled_width || strchr(" \t", comment[0]))
        return true;
    if (!cells_split(&rows->cells, rows->line.text, rows->delimiter, error))
        return false;
    return rows->cells.count != rows->labelled_width ||
           cells_census(&rows->cells).of[CELL_NUMBER] == 0 ||
           refuse_line(error, rows->line.number,
                       "\"%s\" may be a comment or a row; put a blank after a comment's mark, or "
                       "a label in double quotes",
                       report_excerpt(rows->line.text, rows->line.size).text);
}

bool rows_next(struct rows *rows, struct file_error *error)
{
    while (lines_next(&rows->lines, &rows->line, error)) {
        if (!rows->line.text)
            return true;
        const char *comment = line_comment(rows->line.text);
        if (comment && !check_comment(rows, comment, error))
            return false;
        if (comment || rows_declared_delimiter(&rows->line))
            continue;
        if (!cells_split(&rows->cells, rows->line.text, rows->delimiter, error))
            return false;
        /* A lone "" is how CSV writers mark a missing value in a single column. */
        if (rows->cells.total == 1 && rows->cells.items[0].quoted)
            rows->cells.count = 1;
        if (rows->cells.count > 0) {
            rows->count++;
            return true;
        }
    }
    return false;
}

bool rows_seek(struct rows *rows, uint64_t number, struct file_error *error)
{
    rows_rewind(rows);
    do {
        if (!rows_next(rows, error))
            return false;
    } while (rows->line.text && rows->line.number < number);
    return true;
}

bool rows_in_sample(const struct rows *rows)
{
    return rows->line.text && rows->count <= SAMPLE_ROWS &&
           (rows->count <= 8 || rows->lines.offset <= SAMPLE_BYTES);
}

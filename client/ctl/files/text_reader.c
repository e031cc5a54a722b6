#include "client/ctl/files/text_reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "client/ctl/files/columns.h"
#include "client/ctl/files/delimiter.h"
#include "client/ctl/files/evidence.h"

#define PROGRESS_BYTES (1 << 20)

struct text_reader {
    const struct file_options *options;
    enum file_format format;
    char mark;        /* that --decimal names, or 0 */
    char proven_mark; /* by the cell at which the scan stopped, or 0 */
    bool guessed_one_column;
    struct rows rows;
    struct preamble preamble;
    struct columns columns;
    size_t next_column;
};

/* Whether all rows so far might be single numbers with a decimal comma, such as 1,5. */
struct pairs {
    bool possible;
    bool leading_zero; /* 1,05 */
};

static bool parse_decimal(const char *option, char *mark, struct file_error *error)
{
    if (!option)
        return true;
    *mark = strcmp(option, "point") == 0 || strcmp(option, ".") == 0 ? '.' : ',';
    return *mark == '.' || strcmp(option, "comma") == 0 || strcmp(option, ",") == 0 ||
           refuse(error, "--decimal takes point or comma, not \"%s\"",
                  report_excerpt(option, strlen(option)).text);
}

static bool parse_skip(const char *option, uint64_t *skip, struct file_error *error)
{
    char *end = NULL;
    *skip = option ? strtoull(option, &end, 10) : 0;
    return !option || (isdigit((unsigned char)*option) && !*end) ||
           refuse(error, "--skip takes a number of lines, not \"%s\"",
                  report_excerpt(option, strlen(option)).text);
}

struct text_reader *text_reader_new(const struct source *source, enum file_format format,
                                    const struct file_options *options, struct file_error *error)
{
    struct text_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        (void)report_memory(error);
        return NULL;
    }
    reader->options = options;
    reader->format = format;
    struct rows *rows = &reader->rows;
    uint64_t skip;
    if (parse_decimal(options->decimal, &reader->mark, error) &&
        parse_skip(options->skip, &skip, error) && lines_init(&rows->lines, source, skip, error) &&
        delimiter_choose(rows, options->delimiter, reader->mark, error) &&
        preamble_find(&reader->preamble, rows, options->header, error) &&
        (!reader->preamble.data_line ||
         columns_init(&reader->columns, rows, &reader->preamble, options->columns, error)))
        return reader;
    text_reader_free(reader);
    return NULL;
}

void text_reader_free(struct text_reader *reader)
{
    if (!reader)
        return;
    rows_deinit(&reader->rows);
    columns_deinit(&reader->columns);
    free(reader);
}

static const char *advice_for_cell(const struct text_reader *reader, struct cell cell)
{
    struct number number;
    bool point = number_scan(cell.text, cell.size, '.', &number);
    if (point && number_scan(cell.text, cell.size, ',', &number))
        return "; if it has thousands separators, give --decimal point or --decimal comma";
    if (point)
        return "; if it has thousands separators or a decimal point, give --decimal point";
    if (number_scan(cell.text, cell.size, ',', &number))
        return "; if it has thousands separators or a decimal comma, give --decimal comma";
    if (reader->rows.line.number == reader->preamble.data_line &&
        !(reader->preamble.header_line && cell_kind(cell) == CELL_SUSPECT))
        return "; --columns leaves columns out, and --skip or --header yes the first lines";
    if (reader->rows.line.number == reader->preamble.data_line &&
        cells_census(&reader->rows.cells).of[CELL_NUMBER] == 0)
        return "; a missing value is written nan, and a row of units begins with #";
    return cell_kind(cell) == CELL_SUSPECT ? "; a missing value is written nan" : "";
}

/* The decimal mark of a number such as 1,234.5, which leaves no doubt; else 0. */
static char proven_mark(const struct text_reader *reader, struct cell cell)
{
    struct number number;
    bool may_be_two =
        memchr(cell.text, ' ', cell.size) || (reader->guessed_one_column && !cell.quoted);
    for (const char *mark = ".,"; *mark && !may_be_two; mark++) {
        if (number_scan(cell.text, cell.size, *mark, &number) && number.mark)
            return *mark;
    }
    return '\0';
}

static bool scan_cell(struct text_reader *reader, size_t index, struct number *number,
                      struct file_error *error)
{
    const struct rows *rows = &reader->rows;
    if (index >= rows->cells.count || rows->cells.items[index].size == 0)
        return refuse_line(error, rows->line.number,
                           "column %zu is empty; write nan for a missing value, or choose others "
                           "with --columns",
                           index + 1);
    struct cell cell = rows->cells.items[index];
    if (!number_scan(cell.text, cell.size, reader->mark, number)) {
        reader->proven_mark = proven_mark(reader, cell);
        return refuse_line(error, rows->line.number, "\"%s\" in column %zu is not a number%s",
                           report_excerpt(cell.text, cell.size).text, index + 1,
                           advice_for_cell(reader, cell));
    }
    if (number->mark == ',' && !reader->mark && !cell.quoted && reader->guessed_one_column)
        return refuse_line(error, rows->line.number,
                           "%s is two cells in a file of one column; if it has a decimal comma, "
                           "give --decimal comma",
                           report_excerpt(cell.text, cell.size).text);
    return true;
}

/* Empty cells at a row's end do not count against it, but they do count for it. */
static bool check_width(const struct text_reader *reader, struct file_error *error)
{
    const struct rows *rows = &reader->rows;
    const struct preamble *preamble = &reader->preamble;
    if (rows->cells.count <= preamble->width && rows->cells.total >= preamble->width)
        return true;
    bool may_be_decimal = rows->delimiter == ',' && rows->cells.count + preamble->width == 3;
    return refuse_line(
        error, rows->line.number,
        "this row has %zu cell%s, but the row in line %" PRIu64 " has %zu%s", rows->cells.count,
        rows->cells.count == 1 ? "" : "s", preamble->data_line, preamble->width,
        may_be_decimal ? "; for one column with decimal commas, give --decimal comma"
        : rows->line.number == preamble->data_line + 1 ? "; if that is a title, see --skip"
                                                       : "");
}

static bool check_left_out(const struct text_reader *reader, struct file_error *error)
{
    const struct columns *columns = &reader->columns;
    const struct cells *cells = &reader->rows.cells;
    if (columns->picked || columns->count == reader->preamble.width)
        return true;
    for (size_t i = 0, next = 0; i < cells->count; i++) {
        if (next < columns->count && columns->indexes[next] == i)
            next++;
        else if (cells->items[i].size > 0)
            return refuse_line(error, reader->preamble.data_line,
                               "column %zu is empty, but not in line %" PRIu64 "; write nan for a "
                               "missing value, or see --columns and --header",
                               i + 1, reader->rows.line.number);
    }
    return true;
}

static void pairs_add(struct pairs *pairs, const struct cells *cells)
{
    struct number number;
    if (!pairs->possible)
        return;
    const struct cell *first = &cells->items[0];
    const struct cell *second = &cells->items[1];
    pairs->possible = cells->total == 2 && second->text == first->text + first->size + 1 &&
                      number_scan(first->text, first->size + 1 + second->size, 0, &number);
    pairs->leading_zero |= pairs->possible && second->size > 1 && second->text[0] == '0';
}

/* In a .csv file or a pipe such rows are two columns, unless something speaks against it. */
static bool pairs_check(const struct pairs *pairs, const struct text_reader *reader,
                        struct file_error *error)
{
    bool doubtful =
        reader->format != FILE_FORMAT_CSV || reader->preamble.titled || pairs->leading_zero;
    return !pairs->possible || !doubtful ||
           refuse_line(error, reader->preamble.data_line,
                       "the commas are ambiguous; give --delimiter comma for two columns, or "
                       "--decimal comma for one");
}

/* Where --columns leaves the labels out, a spreadsheet's last row would pass for data. */
static bool is_total(struct cell label)
{
    return cell_is(label, "total") || cell_is(label, "totals") || cell_is(label, "grand total") ||
           cell_is(label, "sum");
}

static bool check_no_total(const struct witness *total, struct file_error *error)
{
    return !total->line || refuse_line(error, total->line,
                                       "\"%s\" sums up the rows above; delete this line, or begin "
                                       "it with # and a blank",
                                       total->cell.text);
}

static bool scan_row(struct text_reader *reader, struct evidence *evidence,
                     struct file_error *error)
{
    const struct rows *rows = &reader->rows;
    if (!check_width(reader, error) || !check_left_out(reader, error))
        return false;
    for (size_t i = 0; i < reader->columns.count; i++) {
        struct number number;
        size_t index = reader->columns.indexes[i];
        if (!scan_cell(reader, index, &number, error) ||
            !evidence_add(evidence, &number, rows->cells.items[index], rows->line.number, error))
            return false;
    }
    return true;
}

static bool scan_rows(struct text_reader *reader, struct evidence *evidence, uint64_t *count,
                      struct file_error *error)
{
    const struct file_options *options = reader->options;
    struct rows *rows = &reader->rows;
    struct pairs pairs = {.possible = rows->delimiter == ',' && reader->preamble.width == 2 &&
                                      !reader->preamble.header_line && !options->delimiter &&
                                      !options->decimal && !options->columns};
    struct witness total = {0};
    uint64_t reported = 0;
    *evidence =
        (struct evidence){.infers_type = evidence->infers_type, .mark_is_decimal = reader->mark};
    *count = 0;
    for (bool good = rows_seek(rows, reader->preamble.data_line, error); good;
         good = rows_next(rows, error)) {
        if (!rows->line.text)
            return pairs_check(&pairs, reader, error) && check_no_total(&total, error);
        if (!scan_row(reader, evidence, error))
            return false;
        pairs_add(&pairs, &rows->cells);
        struct cell label = rows->cells.items[0];
        total.line = ++*count > 1 && is_total(label) ? rows->line.number : 0;
        if (total.line)
            total.cell = report_excerpt(label.text, label.size);
        if (options->on_scan && rows->lines.offset - reported >= PROGRESS_BYTES) {
            reported = rows->lines.offset;
            options->on_scan(options->context, reported, rows->lines.source->size);
        }
    }
    return false;
}

static bool accept_empty(const struct text_reader *reader, bool infers_type,
                         struct file_error *error)
{
    if (reader->preamble.titled)
        return refuse(error, "no line holds a row of numbers; see --delimiter and --format");
    return !infers_type ||
           refuse(error, "the file holds no numbers; for an empty buffer, give --type");
}

static bool note_labels(struct text_reader *reader, struct file_error *error)
{
    struct rows *rows = &reader->rows;
    if (!rows_seek(rows, reader->preamble.data_line, error))
        return false;
    enum cell_kind first = rows->line.text ? cell_kind(rows->cells.items[0]) : CELL_EMPTY;
    if (reader->columns.picked && (first == CELL_WORD || first == CELL_SUSPECT))
        rows->labelled_width = reader->preamble.width;
    return true;
}

bool text_reader_scan(struct text_reader *reader, struct shape *scalars, clcd_type *type,
                      struct file_error *error)
{
    *scalars = (struct shape){reader->columns.count > 1 ? 2 : 1, {0, reader->columns.count}};
    if (!reader->preamble.data_line)
        return accept_empty(reader, type != NULL, error);
    reader->guessed_one_column =
        reader->rows.delimiter == DELIMITER_NONE && !reader->options->delimiter;
    if (!note_labels(reader, error))
        return false;
    struct evidence evidence = {.infers_type = type != NULL};
    bool scanned = scan_rows(reader, &evidence, &scalars->lengths[0], error);
    if (!scanned && !reader->mark && reader->proven_mark) {
        reader->mark = reader->proven_mark;
        scanned = scan_rows(reader, &evidence, &scalars->lengths[0], error);
    }
    if (!scanned || !evidence_check_mark(&evidence, reader->rows.delimiter, error) ||
        (type && !evidence_type(&evidence, type, error)))
        return false;
    return rows_seek(&reader->rows, reader->preamble.data_line, error);
}

bool text_reader_read(struct text_reader *reader, clcd_type scalar, char *target, size_t count,
                      struct file_error *error)
{
    struct rows *rows = &reader->rows;
    size_t size = clcd_type_size(scalar);
    for (size_t i = 0; i < count; i++) {
        if (reader->next_column == reader->columns.count) {
            reader->next_column = 0;
            if (!rows_next(rows, error))
                return false;
        }
        if (!rows->line.text)
            return report(error, CLCD_IO_ERROR, "the file changed while it was being read");
        struct number number;
        size_t index = reader->columns.indexes[reader->next_column++];
        if (!scan_cell(reader, index, &number, error))
            return false;
        struct cell cell = rows->cells.items[index];
        if (!number_store(&number, scalar, target + i * size, error))
            return report_within(error, "line %" PRIu64 ": %s in column %zu ", rows->line.number,
                                 report_excerpt(cell.text, cell.size).text, index + 1);
    }
    return true;
}

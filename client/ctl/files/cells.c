#include "client/ctl/files/cells.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "client/ctl/files/number.h"
#include "client/ctl/files/report.h"

/* Invisible characters that come along with pasted or concatenated text. */
static const char *const invisibles[] = {"\u00a0", "\u200b", "\u202f", "\ufeff"};

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\f';
}

static bool delimits(char character, char delimiter)
{
    return delimiter == DELIMITER_BLANKS ? is_blank(character) : character == delimiter;
}

static struct cell trim_once(struct cell cell)
{
    while (cell.size > 0 && is_blank(cell.text[0])) {
        cell.text++;
        cell.size--;
    }
    while (cell.size > 0 && is_blank(cell.text[cell.size - 1]))
        cell.size--;
    if (cell.size < 2 || ((cell.text[0] | cell.text[cell.size - 1]) & 0x80) == 0)
        return cell;
    for (size_t i = 0; i < sizeof invisibles / sizeof *invisibles; i++) {
        uint32_t size = (uint32_t)strlen(invisibles[i]);
        if (cell.size >= size && memcmp(cell.text, invisibles[i], size) == 0) {
            cell.text += size;
            cell.size -= size;
        }
        if (cell.size >= size && memcmp(cell.text + cell.size - size, invisibles[i], size) == 0)
            cell.size -= size;
    }
    return cell;
}

static struct cell trim(struct cell cell)
{
    for (uint32_t before = UINT32_MAX; cell.size != before; cell = trim_once(cell))
        before = cell.size;
    return cell;
}

static struct cell cell_between(const char *start, const char *end)
{
    struct cell cell = trim((struct cell){start, (uint32_t)(end - start), false});
    if (cell.size < 2 || cell.text[0] != cell.text[cell.size - 1] || !strchr("\"'", cell.text[0]))
        return cell;
    return trim((struct cell){cell.text + 1, cell.size - 2, true});
}

/* "Run #3" is a label, not a comment. */
static bool begins_comment(const char *at)
{
    return is_blank(at[0]) && at[1] == '#' && !isdigit((unsigned char)at[2]) &&
           !isupper((unsigned char)at[2]) && at[2] != '#';
}

static const char *find_cell_end(const char *at, char delimiter)
{
    while (is_blank(*at) && *at != delimiter && !begins_comment(at))
        at++;
    if (*at == '"') {
        for (at++; *at && (*at != '"' || at[1] == '"');)
            at += *at == '"' ? 2 : 1;
    }
    while (*at && !delimits(*at, delimiter) && !begins_comment(at))
        at++;
    return at;
}

static bool append(struct cells *cells, struct cell cell, struct file_error *error)
{
    if (cells->total == cells->capacity) {
        size_t capacity = cells->capacity * 2 + 16;
        struct cell *grown = realloc(cells->items, capacity * sizeof *grown);
        if (!grown)
            return report_memory(error);
        cells->items = grown;
        cells->capacity = capacity;
    }
    cells->items[cells->total++] = cell;
    if (cell.size > 0)
        cells->count = cells->total;
    return true;
}

bool cells_split(struct cells *cells, const char *text, char delimiter, struct file_error *error)
{
    cells->count = cells->total = 0;
    for (const char *at = text;;) {
        const char *end = find_cell_end(at, delimiter);
        struct cell cell = cell_between(at, end);
        bool between_blanks = delimiter == DELIMITER_BLANKS && cell.size == 0 && !cell.quoted;
        if (!between_blanks && !append(cells, cell, error))
            return false;
        if (!*end || begins_comment(end))
            return true;
        at = end + 1;
    }
}

void cells_deinit(struct cells *cells)
{
    free(cells->items);
    *cells = (struct cells){0};
}

bool cell_is(struct cell cell, const char *word)
{
    return strlen(word) == cell.size && strncasecmp(cell.text, word, cell.size) == 0;
}

static bool is_placeholder(struct cell cell)
{
    static const char *const words[] = {"n/a", "n.a.", "null", "none", "nil", "-", "?", "."};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (cell_is(cell, words[i]))
            return true;
    }
    /* Na is sodium. */
    return (cell.size == 2 && memcmp(cell.text, "NA", 2) == 0) ||
           (cell.size > 1 && cell.text[0] == '#' && !memchr(cell.text, ' ', cell.size));
}

static bool is_fullwidth_digit(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\uff10", 3) >= 0 && memcmp(text, "\uff19", 3) <= 0;
}

/* A digit comes before any letter, and no word of a sentence follows it. */
static bool resembles_number(struct cell cell)
{
    bool digit_seen = false;
    unsigned letters = 0;
    for (uint32_t i = 0; i < cell.size; i++) {
        letters = isalpha((unsigned char)cell.text[i]) ? letters + 1 : 0;
        if (letters > (digit_seen ? 3 : 0))
            return false;
        digit_seen |= isdigit((unsigned char)cell.text[i]) ||
                      is_fullwidth_digit(cell.text + i, cell.size - i);
    }
    return digit_seen;
}

enum cell_kind cell_kind(struct cell cell)
{
    struct number number;
    if (cell.size == 0)
        return CELL_EMPTY;
    if (number_scan(cell.text, cell.size, 0, &number))
        return CELL_NUMBER;
    return is_placeholder(cell) || resembles_number(cell) ? CELL_SUSPECT : CELL_WORD;
}

struct census cells_census(const struct cells *cells)
{
    struct census census = {{0}};
    for (size_t i = 0; i < cells->count; i++)
        census.of[cell_kind(cells->items[i])]++;
    return census;
}

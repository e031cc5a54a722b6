#include "client/ctl/files/format.h"

#include <ctype.h>
#include <string.h>

#include "client/ctl/files/npy_header.h"
#include "client/ctl/files/report.h"

#define SNIFF_BYTES 4096

static const struct {
    const char *name;
    const char *extension;
    enum file_format format;
} formats[] = {
    {"raw", ".raw", FILE_FORMAT_RAW},   {"npy", ".npy", FILE_FORMAT_NPY},
    {"text", ".txt", FILE_FORMAT_TEXT}, {"csv", ".csv", FILE_FORMAT_CSV},
    {"tsv", ".tsv", FILE_FORMAT_TSV},
};

static bool is_nameless(const char *path)
{
    return !path || strcmp(path, "-") == 0 || strncmp(path, "/dev/std", 8) == 0 ||
           strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/self/fd/", 14) == 0;
}

bool file_format_choose(const char *name, const char *path, enum file_format *format,
                        struct file_error *error)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (name ? strcmp(name, formats[i].name) == 0 || strcmp(name, formats[i].extension + 1) == 0
                 : extension && strcasecmp(extension, formats[i].extension) == 0) {
            *format = formats[i].format;
            return true;
        }
    }
    *format = is_nameless(path) ? FILE_FORMAT_AUTOMATIC : FILE_FORMAT_RAW;
    return !name || refuse(error, "--format takes raw, npy, text, csv or tsv, not \"%s\"",
                           report_excerpt(name, strlen(name)).text);
}

/* Text is mostly ASCII and has no control characters. After a UTF-16 mark, zeros do not count. */
static bool looks_like_text(const unsigned char *head, size_t size)
{
    bool wide = size > 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0);
    size_t ascii = 0;
    size_t other = 0;
    for (size_t i = wide ? 2 : 0; i < size; i++) {
        bool control = iscntrl(head[i]) && !isspace(head[i]) && head[i] != '\x1a';
        if (control && !wide)
            return false;
        ascii += head[i] < 0x80 && !control;
        other += head[i] >= 0x80 || (control && head[i] != 0);
    }
    return ascii > (wide ? 4 : 1) * other;
}

/* Stricter, to overrule a name: a line ends in a digit, and digits are common. */
static bool looks_like_numbers(const unsigned char *head, size_t size)
{
    size_t digits = 0;
    bool ends_line = false;
    for (size_t i = 0; i < size; i++) {
        digits += isdigit(head[i]) != 0;
        ends_line |= i > 0 && isdigit(head[i - 1]) && (head[i] == '\n' || head[i] == '\r');
    }
    return ends_line && digits * 8 > size && looks_like_text(head, size);
}

/* What the first bytes say of a file that wraps its numbers in a format of its own; or NULL. */
static const char *container_kind(const unsigned char *head, size_t size)
{
    static const struct {
        const char *magic;
        const char *kind;
    } containers[] = {
        {"PK\3\4", "a zip archive, as .npz and .xlsx files are"},
        {"\x1f\x8b\x08", "gzip"},
        {"\x89HDF\r\n", "HDF5"},
        {"MATLAB 5", "a MATLAB file"},
        {"\x89PNG\r\n", "a PNG image"},
    };
    for (size_t i = 0; i < sizeof containers / sizeof *containers; i++) {
        size_t length = strlen(containers[i].magic);
        if (size >= length && memcmp(head, containers[i].magic, length) == 0)
            return containers[i].kind;
    }
    return NULL;
}

static const char *text_option(const struct file_options *options)
{
    return options->columns     ? "columns"
           : options->delimiter ? "delimiter"
           : options->decimal   ? "decimal"
           : options->header    ? "header"
           : options->skip      ? "skip"
                                : NULL;
}

bool format_of_input(const char *path, const struct source *source,
                     const struct file_options *options, enum file_format *format,
                     struct file_error *error)
{
    unsigned char head[SNIFF_BYTES];
    size_t size = source_available(source, 0, sizeof head);
    if (!file_format_choose(options->format, path, format, error) ||
        !source_read(source, 0, head, size, error))
        return false;
    bool npy = size >= NPY_MAGIC_BYTES && memcmp(head, NPY_MAGIC, NPY_MAGIC_BYTES) == 0;
    bool untyped = !options->type || strcmp(options->type, "byte") == 0;
    const char *container = container_kind(head, size);
    bool as_bytes = untyped && (*format == FILE_FORMAT_RAW || *format == FILE_FORMAT_AUTOMATIC);
    if (container && !options->format && !as_bytes)
        return refuse(error,
                      "this looks like %s; convert it to .npy or text, or take its bytes with "
                      "--format raw",
                      container);

    if (*format == FILE_FORMAT_AUTOMATIC) {
        bool text = text_option(options) || looks_like_text(head, size);
        /* Nothing more is known than of a .csv file: commas part its cells. */
        *format = npy ? FILE_FORMAT_NPY : text ? FILE_FORMAT_CSV : FILE_FORMAT_RAW;
    } else if (*format == FILE_FORMAT_RAW && !options->format && !untyped &&
               (npy || looks_like_numbers(head, size))) {
        return refuse(error,
                      "by its name this file is raw bytes, but it looks like %s; say which with "
                      "--format %s or --format raw",
                      npy ? ".npy" : "text", npy ? "npy" : "text");
    }
    if (text_option(options) && (*format == FILE_FORMAT_RAW || *format == FILE_FORMAT_NPY))
        return refuse(error, "--%s is for text, and this file is %s; see --format",
                      text_option(options), *format == FILE_FORMAT_RAW ? "raw bytes" : ".npy");
    return true;
}

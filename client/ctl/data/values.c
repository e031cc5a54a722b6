#include "client/ctl/data/values.h"

#include <ctype.h>

#include "client/ctl/output/report.h"

struct values {
    clcd_type type;
    const char *separator;
};

static clcd_status begin(void *context, const struct file_layout *layout)
{
    struct values *values = context;
    json_auto_t *shape = report_new_counts(layout->shape, layout->rank);
    printf("{\"type\": \"%s\", \"shape\": ", layout->type);
    report_write_compact(stdout, shape);
    fputs(", \"values\": [", stdout);
    return clcd_type_parse(layout->type, &values->type);
}

static clcd_status take(void *context, const void *piece, size_t size)
{
    struct values *values = context;
    clcd_type scalar = CLCD_SCALAR_OF(values->type);
    for (size_t at = 0; at < size; at += clcd_type_size(values->type)) {
        for (size_t i = 0; i < CLCD_WIDTH_OF(values->type); i++) {
            char text[FILE_NUMBER_TEXT_BYTES];
            file_print_scalar(clcd_type_name(scalar),
                              (const char *)piece + at + i * clcd_type_size(scalar), text);
            const char *quote = isdigit((unsigned char)text[text[0] == '-']) ? "" : "\"";
            printf("%s%s%s%s", values->separator, quote, text, quote);
            values->separator = ",";
        }
    }
    return ferror(stdout) ? fail_errno("cannot write to standard output") : CLCD_OK;
}

clcd_status values_print_json(clcd_buffer *buffer, struct range range)
{
    struct values values = {.separator = ""};
    TRY(download(buffer, range, &(struct sink){.begin = begin, .take = take, .context = &values}));
    puts("]}");
    return CLCD_OK;
}

/* The verbs that run a built-in kernel. */

#include "client/ctl/data/numeral.h"
#include "client/ctl/output/report.h"
#include "client/ctl/session.h"
#include "client/ctl/verbs/verbs.h"

#define WIDEST_VECTOR 16
#define BOX_FLOATS 8

/* For a reader of JSON every number is a double, so there it gets all its digits. */
static void print_numbers(const struct call *call, const clcd_number *numbers, size_t count,
                          clcd_type type, bool as_list)
{
    json_auto_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        if (call_flag(call, "--json"))
            json_array_append_new(list,
                                  report_new_number(numeral_of(numbers[i], CLCD_DOUBLE).text));
        else
            printf("%s%c", numeral_of(numbers[i], type).text, i + 1 < count ? ' ' : '\n');
    }
    if (!call_flag(call, "--json"))
        return;
    json_auto_t *report = json_pack("{s:o, s:O}", "name", report_new_text(call->operands[0]),
                                    "value", as_list ? list : json_array_get(list, 0));
    report_print(report);
}

static clcd_status reduce(const struct call *call, clcd_reduction reduction)
{
    uint64_t count = CLCD_REST;
    TRY(call_count(call, "--count", &count));
    SCOPED_OPENED opened = {0};
    TRY(session_open(call, CLCD_ACCESS_READ, &opened));
    clcd_type type = clcd_buffer_type(opened.buffer);
    bool apart = call_flag(call, "--components");
    size_t result_count = apart ? CLCD_WIDTH_OF(type) : 1;
    clcd_number results[WIDEST_VECTOR];
    TRY(clcd_reduce(opened.buffer, reduction, count, NULL, results, result_count));
    print_numbers(call, results, result_count, reduction == CLCD_REDUCE_SUM ? CLCD_DOUBLE : type,
                  apart);
    return CLCD_OK;
}

static clcd_status find_max(const struct call *call)
{
    return reduce(call, CLCD_REDUCE_MAX);
}

static clcd_status find_min(const struct call *call)
{
    return reduce(call, CLCD_REDUCE_MIN);
}

static clcd_status find_sum(const struct call *call)
{
    return reduce(call, CLCD_REDUCE_SUM);
}

static const struct option_spec reduction_options[] = {
    {"--count", "N", "only the first N elements"},
    {"--components", NULL, "a result for each component of a vector"},
    {NULL, NULL, NULL},
};

const struct verb max_verb = {
    .name = "max",
    .operands = "NAME",
    .summary = "find a buffer's largest value, on the device",
    .details = "NaN is skipped. An empty buffer has none.",
    .examples = "clcdctl max x\n"
                "clcdctl max x --count 1000",
    .options = reduction_options,
    .run = find_max,
};

const struct verb min_verb = {
    .name = "min",
    .operands = "NAME",
    .summary = "find a buffer's smallest value, on the device",
    .details = "NaN is skipped. An empty buffer has none.",
    .examples = "clcdctl min picture --components",
    .options = reduction_options,
    .run = find_min,
};

const struct verb sum_verb = {
    .name = "sum",
    .operands = "NAME",
    .summary = "add up a buffer's values, on the device",
    .details = "A sum of integers is exact, or an error if it is past 64 bits. Floats add in at "
               "least twice their precision, and a NaN makes the sum NaN.",
    .examples = "clcdctl sum x",
    .options = reduction_options,
    .run = find_sum,
};

static clcd_status bound(const struct call *call)
{
    uint64_t count = CLCD_REST;
    uint64_t packing = 0;
    TRY(call_count(call, "--count", &count));
    TRY(call_count(call, "--packing", &packing));
    SCOPED_OPENED opened = {0};
    TRY(session_open(call, CLCD_ACCESS_READ, &opened));
    float box[BOX_FLOATS];
    TRY(clcd_bbox(opened.buffer, (unsigned)packing, count, NULL, box));
    if (call_flag(call, "--into"))
        TRY(clcd_upload(opened.connection, call_text(call, "--into"), CLCD_FLOAT, BOX_FLOATS, box,
                        NULL));
    clcd_number numbers[BOX_FLOATS];
    for (size_t i = 0; i < BOX_FLOATS; i++)
        numbers[i] = clcd_float(box[i]);
    print_numbers(call, numbers, BOX_FLOATS, CLCD_FLOAT, true);
    return CLCD_OK;
}

const struct verb bbox_verb = {
    .name = "bbox",
    .operands = "NAME",
    .summary = "find the bounding box of vertices, on the device",
    .details = "It prints 8 floats: the least x, y and z, 0, the greatest x, y and z, 0. Doubles "
               "round outward, and NaN is skipped.",
    .examples = "clcdctl bbox points\n"
                "clcdctl bbox points --count 100 --into box",
    .options = OPTIONS(
        {"--count", "N", "only the first N vertices"},
        {"--packing", "3|4",
         "the numbers from one vertex to the next, if the type and shape do not say (default: 3)"},
        {"--into", "NAME", "also leave the box in this buffer"}),
    .run = bound,
};

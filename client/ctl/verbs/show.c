/* A look at a buffer's values: statistics and a histogram. */
#include <math.h>

#include "client/ctl/data/numeral.h"
#include "client/ctl/data/summary.h"
#include "client/ctl/output/report.h"
#include "client/ctl/output/table.h"
#include "client/ctl/verbs/verbs.h"

#define DEFAULT_BINS 16

static const char bar[] = "########################################";

/* Enough digits to tell neighbouring edges apart. */
static int edge_digits(const struct summary *summary)
{
    long double end = summary->first + summary->step * summary->bin_count;
    long double largest = fmaxl(fabsl(summary->first), fabsl(end));
    return summary->step > 0 ? (int)fminl(17, fmaxl(4, ceill(log10l(largest / summary->step)) + 2))
                             : 9;
}

/* For integers, `to` is the bin's last value, and for floats the next bin's first. */
static json_t *new_edge(const struct summary *summary, size_t bin, bool to, int digits)
{
    long double edge = summary->first + summary->step * (bin + to);
    if (clcd_type_is_float(summary->type)) {
        SCOPED_MEMORY char *text = heap_format("%.*g", digits, (double)edge);
        return report_new_number(text);
    }
    if (to && bin + 1 == summary->bin_count)
        return report_new_number(numeral_of(summary->max, summary->type).text);
    SCOPED_MEMORY char *text = heap_format("%.0Lf", edge - to);
    return report_new_number(text);
}

static json_t *new_histogram(const struct summary *summary, int digits)
{
    json_t *bins = json_array();
    for (size_t i = 0; i < summary->bin_count; i++)
        json_array_append_new(bins, json_pack("{s:o, s:o, s:o}", "from",
                                              new_edge(summary, i, false, digits), "to",
                                              new_edge(summary, i, true, digits), "count",
                                              report_new_count(summary->bins[i])));
    return bins;
}

/* Null where there is no value to take the figure from. */
static json_t *new_figure(clcd_number number, clcd_type type)
{
    if (number.kind == CLCD_NUMBER_FLOAT && isnan(number.as.f))
        return json_null();
    return report_new_number(numeral_of(number, type).text);
}

static json_t *new_report(const struct call *call, const struct summary *summary)
{
    bool json = call_flag(call, "--json");
    clcd_type shown = json ? CLCD_DOUBLE : summary->type;
    return json_pack("{s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name",
                     report_new_text(call->operands[0]), "type", clcd_type_name(summary->type),
                     "count", report_new_count(summary->values), "min",
                     new_figure(summary->min, shown), "max", new_figure(summary->max, shown),
                     "mean", new_figure(clcd_float((double)summary->mean), CLCD_DOUBLE),
                     "deviation", new_figure(clcd_float((double)summary->deviation), CLCD_DOUBLE),
                     "nan", report_new_count(summary->nans), "infinite",
                     report_new_count(summary->infinities), "histogram",
                     new_histogram(summary, json ? 17 : edge_digits(summary)));
}

static char *cell_rounded(const json_t *row, const char *key)
{
    return report_has(row, key) ? heap_format("%.9g", strtod(report_text(row, key), NULL)) : NULL;
}

static char *cell_bar(const json_t *row, const char *key)
{
    return heap_format("%.*s", (int)report_count(row, key), bar);
}

static void print_histogram(const struct summary *summary, json_t *bins)
{
    static const struct column columns[] = {
        {"FROM", "from", cell_text, COLUMN_RIGHT},
        {"TO", "to", cell_text, COLUMN_RIGHT},
        {"COUNT", "count", cell_count, COLUMN_RIGHT},
        {"", "bar", cell_bar, COLUMN_LEFT},
        {0},
    };
    uint64_t fullest = 1;
    for (size_t i = 0; i < summary->bin_count; i++)
        fullest = summary->bins[i] > fullest ? summary->bins[i] : fullest;
    for (size_t i = 0; i < summary->bin_count; i++) {
        double length = ceil((double)summary->bins[i] / (double)fullest * (sizeof bar - 1));
        json_object_set_new(json_array_get(bins, i), "bar", json_integer((json_int_t)length));
    }
    putchar('\n');
    table_print(columns, bins);
}

static clcd_status show(const struct call *call)
{
    static const struct column fields[] = {
        {"name", "name", cell_text, COLUMN_LEFT},
        {"type", "type", cell_text, COLUMN_LEFT},
        {"values", "count", cell_count, COLUMN_LEFT},
        {"min", "min", cell_text, COLUMN_LEFT},
        {"max", "max", cell_text, COLUMN_LEFT},
        {"mean", "mean", cell_rounded, COLUMN_LEFT},
        {"deviation", "deviation", cell_rounded, COLUMN_LEFT},
        {"NaN", "nan", cell_count, COLUMN_LEFT},
        {"infinite", "infinite", cell_count, COLUMN_LEFT},
        {0},
    };
    uint64_t bins = DEFAULT_BINS;
    TRY(call_count(call, "--bins", &bins));
    if (bins == 0 || bins > SUMMARY_MOST_BINS)
        return misuse("--bins is from 1 to %d", SUMMARY_MOST_BINS);
    SCOPED_OPENED opened = {0};
    TRY(session_open(call, CLCD_ACCESS_READ, &opened));
    struct summary summary;
    TRY(summary_make(opened.buffer, bins, &summary));
    json_auto_t *report = new_report(call, &summary);
    if (call_flag(call, "--json")) {
        report_print(report);
        return CLCD_OK;
    }
    table_print_fields(fields, report);
    if (summary.bin_count > 0)
        print_histogram(&summary, json_object_get(report, "histogram"));
    return CLCD_OK;
}

const struct verb show_verb = {
    .name = "show",
    .operands = "NAME",
    .summary = "show a buffer's min, max, mean, NaN count and histogram",
    .details = "The mean, the standard deviation and the histogram are of the finite values.",
    .examples = "clcdctl show x\n"
                "clcdctl show x --bins 40",
    .options = OPTIONS({"--bins", "N", "the most bars (default: 16)"}),
    .run = show,
};

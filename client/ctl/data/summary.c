/* Two passes: the first finds the range and the mean, the second the spread. A long double holds
 * every value of every type exactly, and no sum of doubles overflows it. */
#include "client/ctl/data/summary.h"

#include <math.h>

#include "client/ctl/data/download.h"
#include "client/ctl/data/snapshot.h"

struct pass {
    struct summary *summary;
    void (*visit)(struct pass *pass, clcd_number number, long double value);
    uint64_t finite;
    long double total;
    long double least;
    long double greatest;
};

static long double value_of(clcd_number number)
{
    if (number.kind == CLCD_NUMBER_FLOAT)
        return number.as.f;
    return number.kind == CLCD_NUMBER_INT ? (long double)number.as.i : (long double)number.as.u;
}

static void measure(struct pass *pass, clcd_number number, long double value)
{
    struct summary *summary = pass->summary;
    summary->values++;
    if (isnan(value)) {
        summary->nans++;
        return;
    }
    bool first = summary->values - summary->nans == 1;
    if (first || value < value_of(summary->min))
        summary->min = number;
    if (first || value > value_of(summary->max))
        summary->max = number;
    if (isinf(value)) {
        summary->infinities++;
        return;
    }
    if (pass->finite == 0 || value < pass->least)
        pass->least = value;
    if (pass->finite == 0 || value > pass->greatest)
        pass->greatest = value;
    pass->finite++;
    pass->total += value;
}

static void spread(struct pass *pass, clcd_number number, long double value)
{
    (void)number;
    struct summary *summary = pass->summary;
    if (!isfinite(value))
        return;
    pass->total += (value - summary->mean) * (value - summary->mean);
    double place = summary->step > 0 ? (double)((value - summary->first) / summary->step) : 0;
    size_t last = summary->bin_count - 1;
    summary->bins[place >= (double)last ? last : place > 0 ? (size_t)place : 0]++;
}

static clcd_status begin(void *context, const struct file_layout *layout)
{
    struct pass *pass = context;
    return clcd_type_parse(layout->type, &pass->summary->type);
}

static clcd_status take(void *context, const void *piece, size_t size)
{
    struct pass *pass = context;
    clcd_type type = pass->summary->type;
    size_t element_size = clcd_type_size(type);
    for (size_t at = 0; at < size; at += element_size) {
        clcd_number numbers[16];
        TRY(clcd_element_load(type, (const char *)piece + at, numbers));
        for (size_t i = 0; i < CLCD_WIDTH_OF(type); i++)
            pass->visit(pass, numbers[i], value_of(numbers[i]));
    }
    return CLCD_OK;
}

static clcd_status run_pass(clcd_buffer *buffer, struct pass *pass)
{
    return download(buffer, WHOLE_RANGE, &(struct sink){begin, take, pass, false, "reading"});
}

static void choose_bins(struct summary *summary, const struct pass *pass, size_t most_bins)
{
    long double span = pass->greatest - pass->least;
    summary->first = pass->least;
    if (clcd_type_is_float(summary->type)) {
        summary->bin_count = span > 0 ? most_bins : 1;
        summary->step = span / most_bins;
    } else {
        summary->step = ceill((span + 1) / most_bins);
        summary->bin_count = (size_t)ceill((span + 1) / summary->step);
    }
}

clcd_status summary_make(clcd_buffer *buffer, size_t most_bins, struct summary *summary)
{
    SCOPED_BUFFER snapshot = NULL;
    if (snapshot_fits(buffer)) {
        TRY(snapshot_take(buffer, &snapshot));
        buffer = snapshot;
    }
    *summary = (struct summary){
        .min = clcd_float(NAN), .max = clcd_float(NAN), .mean = NAN, .deviation = NAN};
    struct pass first = {.summary = summary, .visit = measure};
    TRY(run_pass(buffer, &first));
    if (first.finite == 0)
        return CLCD_OK;
    summary->mean = first.total / first.finite;
    choose_bins(summary, &first, most_bins);
    struct pass second = {.summary = summary, .visit = spread};
    TRY(run_pass(buffer, &second));
    summary->deviation = sqrtl(second.total / first.finite);
    return CLCD_OK;
}

#include "client/ctl/launch/timing.h"

#include <inttypes.h>

#include "client/ctl/output/printable.h"
#include "client/ctl/output/units.h"

/* The report holds the timestamps of this many launches, and statistics of all. */
#define LISTED_RUNS 1000

static clcd_status time_one(clcd_kernel *kernel, const clcd_launch_options *launch,
                            clcd_profile *profile)
{
    clcd_event *event;
    TRY(clcd_launch_async(kernel, launch, CLCD_WITH(clcd_command, .flags = CLCD_COMMAND_PROFILE),
                          &event));
    clcd_status status = clcd_event_profile(event, CLCD_FOREVER, profile);
    clcd_event_release(event);
    return status;
}

static int compare_durations(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void add_statistics(json_t *report, uint64_t *durations, uint64_t runs)
{
    qsort(durations, runs, sizeof *durations, compare_durations);
    uint64_t total = 0;
    for (uint64_t i = 0; i < runs; i++)
        total += durations[i];
    json_object_set_new(report, "min_ns", report_new_count(durations[0]));
    json_object_set_new(report, "median_ns",
                        report_new_count((durations[(runs - 1) / 2] + durations[runs / 2]) / 2));
    json_object_set_new(report, "max_ns", report_new_count(durations[runs - 1]));
    json_object_set_new(report, "total_ns", report_new_count(total));
}

clcd_status timing_measure(clcd_kernel *kernel, const clcd_launch_options *launch, uint64_t runs,
                           json_t *report)
{
    SCOPED_MEMORY uint64_t *durations = heap_array(runs, sizeof *durations);
    json_auto_t *launches = json_array();
    bool shared = false;
    for (uint64_t i = 0; i < runs; i++) {
        clcd_profile profile = {.struct_size = sizeof profile};
        TRY(time_one(kernel, launch, &profile));
        durations[i] = profile.end > profile.start ? profile.end - profile.start : 0;
        shared |= profile.shared;
        if (i < LISTED_RUNS)
            json_array_append_new(launches, json_pack("{s:o, s:o, s:o, s:o, s:o, s:b}", "queued",
                                                      report_new_count(profile.queued), "submit",
                                                      report_new_count(profile.submit), "start",
                                                      report_new_count(profile.start), "end",
                                                      report_new_count(profile.end), "duration_ns",
                                                      report_new_count(durations[i]), "shared",
                                                      profile.shared));
    }
    add_statistics(report, durations, runs);
    json_object_set_new(report, "shared", json_boolean(shared));
    json_object_set(report, "launches", launches);
    return CLCD_OK;
}

static void write_time(FILE *stream, const char *label, uint64_t nanoseconds, const char *remark)
{
    SCOPED_MEMORY char *time = units_time(nanoseconds);
    fprintf(stream, "%-9s%s%s\n", label, time, remark);
}

static void write_timestamps(FILE *stream, const json_t *launch)
{
    static const char *const moments[] = {"queued", "submit", "start", "end"};
    uint64_t queued = report_count(launch, "queued");
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        uint64_t moment = report_count(launch, moments[i]);
        SCOPED_MEMORY char *later = units_time(moment > queued ? moment - queued : 0);
        fprintf(stream, "%-9s%" PRIu64 " ns%s%s\n", moments[i], moment, i > 0 ? "  +" : "",
                i > 0 ? later : "");
    }
    write_time(stream, "duration", report_count(launch, "duration_ns"), "");
}

void timing_write(FILE *stream, const json_t *report)
{
    SCOPED_MEMORY char *heading =
        heap_format("%-9s%s\n%-9s%s", "kernel", report_text(report, "kernel"), "device",
                    report_text(report, "device"));
    printable_write_paragraph(stream, heading);
    const json_t *build = json_object_get(report, "build");
    write_time(stream, "build", report_count(build, "duration_ns"),
               report_flag(build, "cached") ? " earlier (cached)" : "");
    if (report_count(report, "runs") == 1) {
        write_timestamps(stream, json_array_get(json_object_get(report, "launches"), 0));
    } else {
        fprintf(stream, "%-9s%" PRIu64 "\n", "runs", report_count(report, "runs"));
        write_time(stream, "min", report_count(report, "min_ns"), "");
        write_time(stream, "median", report_count(report, "median_ns"), "");
        write_time(stream, "max", report_count(report, "max_ns"), "");
        write_time(stream, "total", report_count(report, "total_ns"), "");
    }
    if (report_flag(report, "shared"))
        fprintf(stream, "%-9s%s\n", "shared",
                "others used the device meanwhile (see clcdctl exec --exclusive)");
}

#include "client/ctl/doctor/findings.h"

#include <string.h>

#include "client/ctl/output/printable.h"
#include "client/ctl/output/report.h"

static const char *const levels[] = {"ok", "warning", "problem"};

static void set_text(json_t *findings, const char *key, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

static void set_text(json_t *findings, const char *key, const char *format, va_list arguments)
{
    SCOPED_MEMORY char *text = heap_format_list(format, arguments);
    json_object_set_new(json_array_get(findings, json_array_size(findings) - 1), key,
                        report_new_text(text));
}

void findings_add(json_t *findings, enum finding_level level, const char *check, const char *format,
                  ...)
{
    json_array_append_new(findings,
                          json_pack("{s:s, s:s}", "check", check, "level", levels[level]));
    va_list arguments;
    va_start(arguments, format);
    set_text(findings, "message", format, arguments);
    va_end(arguments);
}

void findings_cure(json_t *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_text(findings, "cure", format, arguments);
    va_end(arguments);
}

size_t findings_count_problems(const json_t *findings)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(findings); i++)
        count +=
            strcmp(report_text(json_array_get(findings, i), "level"), levels[FINDING_PROBLEM]) == 0;
    return count;
}

void findings_print(const json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        printable_say("%-8s %-8s %s", report_text(finding, "level"), report_text(finding, "check"),
                      report_text(finding, "message"));
        if (report_has(finding, "cure"))
            printable_say("%-8s %-8s %s", "", "cure:", report_text(finding, "cure"));
    }
}

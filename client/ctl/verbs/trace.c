/* Records commands in the Trace Event format, which Perfetto and chrome://tracing open. A process
 * of the trace is a client's process, and a thread is one of its queues. */
#include <inttypes.h>
#include <string.h>

#include "client/ctl/data/destination.h"
#include "client/ctl/interruption.h"
#include "client/ctl/monitor/stream.h"
#include "client/ctl/output/units.h"
#include "client/ctl/verbs/verbs.h"

struct trace {
    struct destination destination;
    json_t *tracks; /* by client and queue: the thread's number, and when its last command ended */
    const char *separator;
    uint64_t commands;
    uint64_t missed;
};

static void trace_deinit(struct trace *trace)
{
    destination_deinit(&trace->destination);
    json_decref(trace->tracks);
}

/* Takes over `event`. */
static void write_event(struct trace *trace, json_t *event)
{
    fputs(trace->separator, trace->destination.stream);
    trace->separator = ",\n";
    report_write_compact(trace->destination.stream, event);
    json_decref(event);
}

static void write_name(struct trace *trace, const char *kind, const json_t *command,
                       json_int_t thread, const char *name)
{
    write_event(trace,
                json_pack("{s:s, s:s, s:O, s:I, s:{s:s}}", "ph", "M", "name", kind, "pid",
                          json_object_get(command, "pid"), "tid", thread, "args", "name", name));
}

static json_t *track_of(struct trace *trace, const json_t *command)
{
    SCOPED_MEMORY char *key =
        heap_format("client %" PRIu64 " queue %" PRIu64, report_count(command, "client"),
                    report_count(command, "queue"));
    json_t *track = json_object_get(trace->tracks, key);
    if (track)
        return track;
    /* Viewers take a thread whose number is a pid for that process, so ours start above all pids.
     */
    json_int_t thread = (1 << 22) + 1 + (json_int_t)json_object_size(trace->tracks);
    track = json_pack("{s:I}", "thread", thread);
    json_object_set_new(trace->tracks, key, track);
    SCOPED_MEMORY char *process_name =
        heap_format("%s (%s)", report_text(command, "command"), report_text(command, "user"));
    SCOPED_MEMORY char *thread_name =
        heap_format("%s, pool %s, device %" PRIu64, key, report_text(command, "pool"),
                    report_count(command, "device"));
    write_name(trace, "process_name", command, thread, process_name);
    write_name(trace, "thread_name", command, thread, thread_name);
    return track;
}

static json_t *new_microseconds(uint64_t nanoseconds)
{
    SCOPED_MEMORY char *digits =
        heap_format("%" PRIu64 ".%03" PRIu64, nanoseconds / 1000, nanoseconds % 1000);
    return report_new_number(digits);
}

static clcd_status record(void *context, const json_t *command)
{
    struct trace *trace = context;
    json_t *track = track_of(trace, command);
    /* A queue runs in order, so a command sent early really starts when the one before it ends. */
    uint64_t start = report_count(command, "start");
    uint64_t end = report_count(command, "end");
    start = start > report_count(track, "end") ? start : report_count(track, "end");
    end = end > start ? end : start;
    json_object_set_new(track, "end", report_new_count(end));

    const char *kind = report_text(command, "kind");
    const char *name = report_text(command, "name");
    SCOPED_MEMORY char *title = strcmp(kind, "launch") == 0 && *name
                                    ? heap_copy(name)
                                    : heap_format("%s%s%s", kind, *name ? " " : "", name);
    write_event(trace, json_pack("{s:s, s:s, s:s, s:O, s:O, s:o, s:o, s:{s:O*}}", "ph", "X", "name",
                                 title, "cat", kind, "pid", json_object_get(command, "pid"), "tid",
                                 json_object_get(track, "thread"), "ts", new_microseconds(start),
                                 "dur", new_microseconds(end - start), "args", "bytes",
                                 json_object_get(command, "bytes")));
    trace->commands++;
    trace->missed += report_count(command, "missed");
    return ferror(trace->destination.stream)
               ? fail_errno("cannot write \"%s\"", trace->destination.path)
               : CLCD_OK;
}

static clcd_status run_trace(const struct call *call)
{
    SCOPED(trace_deinit) struct trace trace = {.tracks = json_object(), .separator = "\n"};
    struct stream stream = {.notice = "traced", .take = record, .context = &trace};
    TRY(stream_limit(&stream, call));
    SCOPED_CONNECTION connection = NULL;
    TRY(broker_connect(call, &connection));
    interruption_catch();
    TRY(destination_open(&trace.destination, call->operands[0]));
    TRY(broker_report(connection, "trace", NULL));
    fputs("recording; interrupt to stop\n", stderr);
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", trace.destination.stream);
    /* What was recorded is kept, even if the daemon goes away. */
    outcome_report(stream_follow(connection, &stream));
    fputs("\n]}\n", trace.destination.stream);
    TRY(destination_commit(&trace.destination));
    if (trace.missed > 0)
        outcome_warn("%" PRIu64 " commands came too fast to be recorded", trace.missed);
    fprintf(stderr, "recorded %" PRIu64 " command%s\n", trace.commands,
            units_plural(trace.commands));
    return CLCD_OK;
}

const struct verb trace_verb = {
    .name = "trace",
    .operands = "[FILE]",
    .summary = "record launches and transfers, for Perfetto",
    .details =
        "It runs until it is interrupted, and writes to standard output without a file. Open "
        "the result at ui.perfetto.dev. An administrator records every user's commands.",
    .examples = "clcdctl trace run.json --duration 10",
    .options = OPTIONS(STREAM_OPTIONS),
    .run = run_trace,
};

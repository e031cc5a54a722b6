/* The verbs that act on the daemon as a whole. */
#include <inttypes.h>

#include "client/ctl/broker.h"
#include "client/ctl/output/printable.h"
#include "client/ctl/output/units.h"
#include "client/ctl/verbs/verbs.h"

/* The daemon closes our connection as it exits. */
static void await_end(clcd_connection *connection)
{
    clcd_value *notice;
    while (clcd_notice(connection, CLCD_FOREVER, &notice) == CLCD_OK)
        clcd_value_release(notice);
}

static clcd_status drain(const struct call *call)
{
    bool cancel = call_flag(call, "--cancel");
    if (cancel && (call_flag(call, "--admit") || call_flag(call, "--wait")))
        return misuse("--cancel goes with no other option");
    SCOPED_CONNECTION connection = NULL;
    TRY(broker_connect(call, &connection));
    json_auto_t *result = NULL;
    TRY(broker_call(connection, "drain",
                    json_pack("{s:b, s:b}", "admit", call_flag(call, "--admit"), "cancel", cancel),
                    CLCD_FOREVER, &result));
    uint64_t count = report_count(result, "count");
    if (call_flag(call, "--json"))
        report_print(result);
    else if (cancel)
        puts("no longer draining");
    else
        printf("draining: %" PRIu64 " client%s left before the daemon stops\n", count,
               units_plural(count));
    fflush(stdout);
    if (call_flag(call, "--wait"))
        await_end(connection);
    return CLCD_OK;
}

const struct verb drain_verb = {
    .name = "drain",
    .summary = "stop the daemon once its clients are done",
    .details = "New clients are refused meanwhile. Under systemd the next client starts the daemon "
               "again, so this finishes an upgrade without ending a job. For administrators.",
    .examples = "clcdctl drain --admit\n"
                "clcdctl drain --cancel",
    .options = OPTIONS({"--admit", NULL, "let new clients in meanwhile"},
                       {"--wait", NULL, "return only when the daemon has stopped"},
                       {"--cancel", NULL, "call it off"}),
    .run = drain,
};

static clcd_status stop(const struct call *call)
{
    SCOPED_CONNECTION connection = NULL;
    TRY(broker_connect(call, &connection));
    TRY(broker_call(connection, "stop", json_pack("{s:b}", "force", call_flag(call, "--force")),
                    CLCD_FOREVER, NULL));
    await_end(connection);
    return CLCD_OK;
}

const struct verb stop_verb = {
    .name = "stop",
    .summary = "save all buffers and stop the daemon now",
    .details = "If something cannot be saved, the daemon goes on and the command fails. For "
               "administrators.",
    .examples = "clcdctl stop",
    .options = OPTIONS({"--force", NULL, "save nothing"}),
    .run = stop,
};

static clcd_status reload(const struct call *call)
{
    json_auto_t *result = NULL;
    TRY(broker_ask(call, "reload", NULL, &result));
    if (call_flag(call, "--json"))
        report_print(result);
    else if (report_has(result, "config"))
        printable_say("reloaded %s", report_text(result, "config"));
    else
        puts("the daemon has no configuration file, so the defaults hold");
    return CLCD_OK;
}

const struct verb reload_verb = {
    .name = "reload",
    .summary = "make the daemon read its configuration again",
    .details = "No client is dropped. After an error, which names the file and line, the old "
               "settings stay. For administrators.",
    .examples = "clcdctl reload",
    .run = reload,
};

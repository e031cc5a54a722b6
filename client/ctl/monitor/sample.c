#include "client/ctl/monitor/sample.h"

/* The entry's counter at the earlier sample, or 0 if it has begun anew since. */
static uint64_t counted_before(const json_t *entry, const json_t *earlier, const char *identity,
                               const char *counter)
{
    return report_count(report_find(earlier, identity, report_count(entry, identity)), counter);
}

static void set_share(json_t *entry, uint64_t before, uint64_t now, uint64_t elapsed)
{
    uint64_t percent =
        now > before && elapsed > 0 ? ((now - before) * 100 + elapsed / 2) / elapsed : 0;
    json_object_set_new(entry, "busy_percent", report_new_count(percent < 100 ? percent : 100));
}

static void set_shares(json_t *sample, const json_t *earlier, const char *list,
                       const char *identity, const char *counter)
{
    uint64_t elapsed = report_count(sample, "uptime_ns") - report_count(earlier, "uptime_ns");
    const json_t *entries = json_object_get(sample, list);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        set_share(entry, counted_before(entry, json_object_get(earlier, list), identity, counter),
                  report_count(entry, counter), elapsed);
    }
}

/* A client's device time grows only as commands end, so the running one is added. */
static void count_running_work(const json_t *clients)
{
    for (size_t i = 0; i < json_array_size(clients); i++) {
        json_t *client = json_array_get(clients, i);
        uint64_t running = report_count(json_object_get(client, "running"), "age_ns");
        json_object_set_new(client, "busy_ns",
                            report_new_count(report_count(client, "device_ns") + running));
    }
}

static void count_device_time(const json_t *devices, const json_t *totals)
{
    for (size_t i = 0; i < json_array_size(devices); i++) {
        json_t *device = json_array_get(devices, i);
        const json_t *total = report_find(totals, "device", report_count(device, "index"));
        json_object_set_new(device, "busy_ns", report_new_count(report_count(total, "busy_ns")));
    }
}

static int busier_first(const void *a, const void *b)
{
    static const char *const keys[] = {"busy_percent", "queued", "clients",
                                       "memory",       "client", "pid"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        uint64_t first = report_count(*(json_t *const *)a, keys[i]);
        uint64_t second = report_count(*(json_t *const *)b, keys[i]);
        if (first != second)
            return first > second ? -1 : 1;
    }
    return 0;
}

static void sort(json_t *list)
{
    size_t count = json_array_size(list);
    SCOPED_MEMORY json_t **entries = heap_array(count, sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = json_incref(json_array_get(list, i));
    qsort(entries, count, sizeof *entries, busier_first);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(list, i, entries[i]);
}

clcd_status sample_advance(clcd_connection *connection, json_t **sample)
{
    json_auto_t *status = NULL;
    json_auto_t *clients = NULL;
    json_auto_t *totals = NULL;
    TRY(broker_report(connection, "status", &status));
    TRY(broker_report(connection, "clients", &clients));
    TRY(broker_report(connection, "metrics", &totals));
    json_object_update(status, clients);
    count_running_work(json_object_get(status, "clients"));
    count_device_time(json_object_get(status, "devices"), json_object_get(totals, "devices"));
    set_shares(status, *sample, "devices", "index", "busy_ns");
    set_shares(status, *sample, "pools", "pid", "busy_ns");
    set_shares(status, *sample, "clients", "client", "busy_ns");
    sort(json_object_get(status, "pools"));
    sort(json_object_get(status, "clients"));
    json_decref(*sample);
    *sample = json_incref(status);
    return CLCD_OK;
}

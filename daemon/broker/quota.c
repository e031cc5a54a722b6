#include "daemon/broker/quota.h"

#include <inttypes.h>

#include "daemon/broker/chore.h"
#include "daemon/broker/pool.h"
#include "daemon/broker/scan.h"

/* A user can stop their own errand, and must not hold up a report on everybody. */
#define SURVEY_PATIENCE (10 * SECOND)

static bool is_cache(const struct wire_stored *stored)
{
    return stored->pool.size == 0 || stored->pool.data[0] == '.';
}

/* As in budget.c, group pools do not count against the account that they run as. */
static struct wire_device_allowance allow_memory(const struct broker *broker,
                                                 const struct account *account,
                                                 const struct device *device)
{
    uint64_t size = device->facts.memory;
    struct wire_device_allowance memory = {
        .device = device->facts.index,
        .limit = quantity_tighter(account->settings.memory, size),
    };
    uint64_t everybody = 0;
    LIST_EACH (node, &broker->pools) {
        const struct pool *pool = POOL_OF(node);
        uint64_t used = pool->device == device ? worker_memory(pool->worker) : 0;
        everybody += used;
        memory.used += pool->account == account && !pool->group ? used : 0;
    }
    memory.free =
        quantity_min(quantity_minus(memory.limit, memory.used), quantity_minus(size, everybody));
    return memory;
}

struct allowances {
    struct wire_allowance pinned;
    struct wire_allowance disk;
    struct wire_allowance connections;
    struct wire_allowance pools;
};

static struct allowances measure(const struct broker *broker, const struct account *account)
{
    const struct settings *settings = &account->settings;
    struct allowances allowances = {
        .pinned.limit = settings->pinned,
        .disk.limit = settings->disk,
        .connections.limit = settings->connections,
        .pools = {pools_running(broker, account, NULL), settings->pools},
    };
    LIST_EACH (node, &broker->pools) {
        const struct pool *pool = POOL_OF(node);
        if (pool->account == account && pool->worker && !pool->group)
            allowances.pinned.used =
                quantity_plus(allowances.pinned.used, pool->worker->page->pinned);
        LIST_EACH (client, &pool->clients)
            allowances.connections.used +=
                CLIENT_OF(client)->account == account && !client_has_left(CLIENT_OF(client));
    }
    return allowances;
}

static bool describe(struct request *request, const struct account *account,
                     struct wire_account *result)
{
    const struct broker *broker = request->broker;
    const struct wire_purged *survey = account->survey.record;
    size_t entries = survey ? survey->stored.count : 0;
    struct allowances *allowances = request_allocate(request, 1, sizeof *allowances);
    struct wire_stored *stored = request_allocate(request, entries, sizeof *stored);
    struct wire_device_allowance *memory =
        request_allocate(request, devices_count(broker), sizeof *memory);
    if (!allowances || !stored || !memory)
        return false;
    *allowances = measure(broker, account);
    *result = (struct wire_account){
        .uid = account->user.uid,
        .user = span_of(account->user.name),
        .memory.items = memory,
        .pinned = &allowances->pinned,
        .disk = &allowances->disk,
        .connections = &allowances->connections,
        .pools = &allowances->pools,
        .objects = account->settings.objects,
        .commands = account->settings.commands,
        .kernel_timeout_ms = account->settings.kernel_timeout / MILLISECOND,
        .stored.items = stored,
    };
    LIST_EACH (node, &broker->devices)
        memory[result->memory.count++] = allow_memory(broker, account, DEVICE_OF(node));
    for (size_t i = 0; i < entries; i++) {
        const struct wire_stored *entry = &survey->stored.items[i];
        if (is_cache(entry))
            continue;
        stored[result->stored.count++] = *entry;
        if (entry->pool.data[0] != POOL_GROUP_MARK)
            allowances->disk.used = quantity_plus(allowances->disk.used, entry->bytes);
    }
    return true;
}

static void want_account(void *broker, uid_t uid)
{
    struct user user = user_from_uid(uid);
    (void)account_get(broker, &user);
}

static bool is_asked_for(const struct request *request, const struct wire_quota *params,
                         const struct account *account)
{
    return params->all || account->user.uid == request->user.uid;
}

bool handle_quota(struct request *request, const struct wire_quota *params)
{
    struct broker *broker = request->broker;
    if (params->all && !request_is_admin(request))
        return request_deny(request, "only an administrator may see every user's quota");
    if (!request_take_user(request, params->user))
        return false;
    if (!account_get(broker, &request->user))
        return fail_memory(request->failure);
    if (params->all && request->step++ == 0)
        directory_each_user(&broker->directory, want_account, broker);
    bool known = scan_is_newer(broker, 0);
    size_t count = 0;
    LIST_EACH (node, &broker->accounts) {
        if (is_asked_for(request, params, ACCOUNT_OF(node))) {
            ACCOUNT_OF(node)->wanted = true;
            known &= account_is_surveyed(broker, ACCOUNT_OF(node), request->started_at);
            count++;
        }
    }
    if (!known && !request_has_waited(request, SURVEY_PATIENCE))
        return request_wait(request);
    struct wire_account *items = request_allocate(request, count, sizeof *items);
    struct wire_account_list list = {.accounts.items = items};
    LIST_EACH (node, &broker->accounts) {
        if (!items || (is_asked_for(request, params, ACCOUNT_OF(node)) &&
                       !describe(request, ACCOUNT_OF(node), &items[list.accounts.count++])))
            return false;
    }
    return request_answer(request, &list);
}

static bool is_named(const void *context, const char *name)
{
    const struct wire_purge *params = context;
    return !params->pool.data || span_is(params->pool, name);
}

static bool is_deleted(const void *context, const char *name)
{
    return !((const struct wire_purge *)context)->dry_run && is_named(context, name);
}

/* Ends, or for a dry run only counts, the clients (in `count`) and the workers (in `mark`). */
static void evict(struct request *request, const struct wire_purge *params,
                  const struct account *account)
{
    struct failure why;
    failure_set(&why, ERROR_KILLED, 0, "%s purged the buffers of %s",
                request->session->peer.user.name, account->user.name);
    LIST_EACH (node, &request->broker->pools) {
        struct pool *pool = POOL_OF(node);
        if (!is_named(params, pool->name))
            continue;
        bool owned = pool->account == account;
        LIST_EACH (entry, &pool->clients) {
            struct client *client = CLIENT_OF(entry);
            if (client_has_left(client) || !(owned || client->account == account))
                continue;
            request->count++;
            if (!params->dry_run)
                client_end(client, &why);
        }
        request->mark += owned && pool->worker;
        if (owned && pool->worker && !params->dry_run)
            worker_kill(pool->worker, "%s", why.message);
    }
}

/* Also makes the pools forget their past. */
static bool is_vacated(struct request *request, const struct wire_purge *params,
                       const struct account *account)
{
    bool vacated = true;
    LIST_EACH (node, &request->broker->pools) {
        struct pool *pool = POOL_OF(node);
        if (pool->account == account && is_named(params, pool->name)) {
            pool_forget(pool);
            vacated &= !pool->worker;
        }
    }
    return vacated;
}

static bool report_purge(struct request *request, const struct wire_purge *params,
                         const struct wire_purged *survey)
{
    struct wire_stored *stored = request_allocate(request, survey->stored.count, sizeof *stored);
    if (!stored)
        return false;
    struct wire_purged purged = {request->user.uid, request->count, request->mark,
                                 .stored.items = stored};
    for (size_t i = 0; i < survey->stored.count; i++) {
        const struct wire_stored *entry = &survey->stored.items[i];
        if (params->pool.data && !span_equal(params->pool, entry->pool))
            continue;
        purged.files = quantity_plus(purged.files, entry->files);
        purged.bytes = quantity_plus(purged.bytes, entry->bytes);
        if (!is_cache(entry))
            stored[purged.stored.count++] = *entry;
    }
    struct subject subject = subject_of_user(&request->user);
    if (!params->dry_run)
        log_event(LEVEL_WARNING, "purged", &subject, "%s deleted %" PRIu64 " files (%s) of uid %u",
                  request->session->peer.user.name, purged.files, text_size(purged.bytes).text,
                  request->user.uid);
    return request_answer(request, &purged);
}

static bool finish_purge(struct request *request, const struct wire_purge *params,
                         struct account *account)
{
    struct record_copy survey;
    account->stored_changed_at = clock_now();
    if (!errand_result(request->errand, &survey, request->failure))
        return false;
    if (!params->dry_run && !params->pool.data)
        directory_remove_user(&request->broker->directory, account->user.uid);
    bool good = report_purge(request, params, survey.record);
    record_copy_deinit(&survey);
    return good;
}

bool handle_purge(struct request *request, const struct wire_purge *params)
{
    struct broker *broker = request->broker;
    if (!request_take_user(request, params->user))
        return false;
    struct account *account = account_get(broker, &request->user);
    if (!account)
        return fail_memory(request->failure);
    if (request->step++ == 0) {
        request_claim(request, params->dry_run ? &account->errands : &account->purges);
        evict(request, params, account);
    }
    if (!params->dry_run && !is_vacated(request, params, account))
        return request_wait(request);
    if (!request->errand) {
        if (!directory_has_user(&broker->directory, account->user.uid))
            return report_purge(request, params, &(struct wire_purged){0});
        struct storage_order order = {account->user.uid, true, is_deleted, params};
        request->errand = chore_start(broker, account, &order, request->failure);
        if (!request->errand)
            return false;
    }
    return errand_is_over(request->errand) ? finish_purge(request, params, account)
                                           : request_wait(request);
}

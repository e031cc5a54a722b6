#include "daemon/broker/account.h"

#include <stdlib.h>

static struct account *find(const struct broker *broker, uid_t uid)
{
    LIST_EACH (node, &broker->accounts) {
        if (ACCOUNT_OF(node)->user.uid == uid)
            return ACCOUNT_OF(node);
    }
    return NULL;
}

struct account *account_get(struct broker *broker, const struct user *user)
{
    struct account *account = find(broker, user->uid);
    if (!account) {
        account = calloc(1, sizeof *account);
        if (!account)
            return NULL;
        account->stored_changed_at = clock_now();
        list_init(&account->usages);
        list_append(&broker->accounts, &account->link);
    }
    if (strcmp(account->user.name, user->name) != 0) {
        account->user = *user;
        account->settings = config_settings(broker->config, user, NULL);
    }
    account->wanted = true;
    return account;
}

static void account_free(struct account *account)
{
    LIST_EACH (node, &account->usages)
        free(CONTAINER_OF(node, struct usage, link));
    errand_free(account->chore);
    record_copy_deinit(&account->survey);
    list_remove(&account->link);
    free(account);
}

struct usage *account_usage(struct account *account, const struct device *device)
{
    LIST_EACH (node, &account->usages) {
        struct usage *usage = CONTAINER_OF(node, struct usage, link);
        if (usage->device == device)
            return usage;
    }
    struct usage *usage = calloc(1, sizeof *usage);
    if (usage) {
        usage->device = device;
        list_append(&account->usages, &usage->link);
    }
    return usage;
}

bool account_is_surveyed(struct broker *broker, struct account *account, uint64_t time)
{
    if (account->surveyed_at > time)
        return true;
    if (time > account->survey_wanted_after) {
        account->survey_wanted_after = time;
        broker_changed(broker);
    }
    return false;
}

void accounts_configure(struct broker *broker)
{
    LIST_EACH (node, &broker->accounts)
        ACCOUNT_OF(node)->settings = config_settings(broker->config, &ACCOUNT_OF(node)->user, NULL);
}

void accounts_settle(struct broker *broker)
{
    LIST_EACH (node, &broker->accounts) {
        struct account *account = ACCOUNT_OF(node);
        if (account->wanted || account->sessions || account->clients || account->pools ||
            account->errands || account->purges || account->chore ||
            !list_is_empty(&account->usages))
            account->wanted = false;
        else
            account_free(account);
    }
}

void accounts_free(struct broker *broker)
{
    LIST_EACH (node, &broker->accounts)
        account_free(ACCOUNT_OF(node));
}

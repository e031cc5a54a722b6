#include "client/lib/heirloom.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t handlers_once = PTHREAD_ONCE_INIT;
static struct list heirlooms = LIST_INITIAL(heirlooms);

static void before_fork(void)
{
    pthread_mutex_lock(&mutex);
}

static void in_child(void)
{
    LIST_EACH (node, &heirlooms) {
        struct heirloom *heirloom = CONTAINER_OF(node, struct heirloom, link);
        heirloom->disown(heirloom);
    }
    heirlooms_unlock();
}

static void install_handlers(void)
{
    pthread_atfork(before_fork, heirlooms_unlock, in_child);
}

void heirlooms_lock(void)
{
    pthread_once(&handlers_once, install_handlers);
    pthread_mutex_lock(&mutex);
}

void heirlooms_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

void heirloom_add(struct heirloom *heirloom, void (*disown)(struct heirloom *))
{
    heirloom->disown = disown;
    list_append(&heirlooms, &heirloom->link);
}

void heirloom_remove(struct heirloom *heirloom)
{
    list_remove(&heirloom->link);
}

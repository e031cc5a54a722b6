/* Host memory that the worker maps too. */
#pragma once

#include "client/lib/connection.h"

struct clcd_host {
    /* Its id is 0 if the worker does not share it. */
    struct object object;
    struct list link;
    struct shared_memory memory;
    size_t size;
};

/* Needs a connection with a ring. Waits for the worker, whatever signals come. */
clcd_host *host_new_shared(clcd_connection *connection, const char *label, size_t size);
/* The caller's shared memory that holds all of this range, or NULL. */
clcd_host *host_find(const clcd_connection *connection, const void *data, size_t size);

/* What a connection keeps for its built-in kernels: programs, built once, and scratch memory. */
#pragma once

#include "clcd.h"

#define BUILTINS_MAX_STRIDE 16
/* A summary in kernels/reduce.cl: four numbers of at most 8 bytes. */
#define BUILTINS_SUMMARY_BYTES 32

/* The kernels of kernels/reduce.cl for one scalar type. Any thread may launch them. */
struct reducer {
    clcd_kernel *extremes;
    clcd_kernel *sum;
    clcd_kernel *finish;
    clcd_kernel *finish_box; /* NULL for an integer type */
    clcd_type wide;          /* the type of a summary's numbers */
};

/* What one reduction at a time works in. */
struct workspace {
    clcd_queue *queue;
    clcd_buffer *partials;
    clcd_buffer *results; /* BUILTINS_MAX_STRIDE summaries */
    uint64_t capacity;    /* the summaries that `partials` has room for */
};

struct builtins;

/* A reference keeps it, and so its reducers, past a clcd_disconnect() in another thread. NULL, with
 * the last error set, unless the connection is open and attached. */
struct builtins *builtins_ref(clcd_connection *connection);
void builtins_unref(struct builtins **builtins);
#define SCOPED_BUILTINS __attribute__((cleanup(builtins_unref)))

clcd_status builtins_reducer(struct builtins *builtins, clcd_type scalar,
                             const struct reducer **reducer);
/* The multiple of a group's size that the device prefers for an ordinary kernel. */
clcd_status builtins_preferred_multiple(struct builtins *builtins, uint64_t *multiple);

/* Lends a workspace. A new one gets room for `capacity` partial summaries. */
clcd_status workspace_take(struct builtins *builtins, uint64_t capacity,
                           struct workspace **workspace);
/* Keeps it for the next reduction. Its commands must all have succeeded. */
void workspace_return(struct builtins *builtins, struct workspace *workspace);
void workspace_free(struct workspace *workspace);

/* Reads the checkpoint of a buffer that is not resident. */
#pragma once

#include "daemon/worker/buffer/buffer.h"
#include "daemon/worker/disk/journal.h"

struct backing {
    /* After backing_open() and after each backing_read(). It may come from within the former. */
    void (*done)(struct backing *backing, const struct failure *failure);
    /* Valid once it is open. The file stays readable whatever happens to the name. */
    struct checkpoint header;
    /* The buffer has been given other contents, so the file says nothing about it any more. */
    bool is_obsolete;

    struct buffer *buffer;
    uint64_t epoch;
    int file;
    struct journal_entry entry;
    struct task task;
    uint64_t offset;
    void *data;
    uint64_t size;
};

/* Damage that either call finds becomes the buffer's fault. */
void backing_open(struct backing *backing, struct buffer *buffer);
void backing_read(struct backing *backing, uint64_t offset, void *data, uint64_t size);
/* Harmless for a zeroed backing. */
void backing_close(struct backing *backing);

/* A client's way to a buffer, or to a part of one. Commands hold handles and look for the buffer
 * only when their turn comes, so they follow a publish. */
#pragma once

#include "daemon/worker/buffer/buffer.h"
#include "daemon/worker/object.h"

struct handle {
    struct object object;
    /* The client and its views; and those together with commands. */
    unsigned holders;
    unsigned references;
    bool is_read_only;

    /* Either a buffer, or a range of the whole handle `parent`. */
    struct buffer *buffer;
    struct handle *parent;
    uint64_t offset;
    uint64_t size;
    /* Its kind is 0 unless this is an image. */
    struct image image;

    struct claim claim;
    /* Tells a lock's next holder whether this one died. */
    const bool *client_is_gone;
    /* Where the client's unnamed memory is counted. */
    _Atomic uint64_t *meter;
    uint64_t metered;

    /* A write in several parts: the buffer it is changing, and how far it has covered it from 0. */
    struct buffer *partly_written;
    uint64_t covered;
    /* A read in several parts: the epoch, plus 1, in which it began. */
    uint64_t reading_epoch;
};

/* Each takes a reference of its own. NULL without memory. */
struct handle *handle_new(struct buffer *buffer);
struct handle *handle_new_view(struct handle *parent, uint64_t offset, uint64_t size);
struct handle *handle_ref(struct handle *handle);
void handle_unref(struct handle *handle);

static inline struct buffer *handle_buffer(const struct handle *handle)
{
    return handle->parent ? handle->parent->buffer : handle->buffer;
}

static inline uint64_t handle_size(const struct handle *handle)
{
    return handle->parent ? handle->size : handle->buffer->layout.size;
}

/* Makes a whole handle one of `buffer`'s. */
void handle_redirect(struct handle *handle, struct buffer *buffer);
void handle_update_meter(struct handle *handle);
/* Checks a range of the handle against the buffer as it is now. An unset size becomes the rest. */
bool handle_check_range(const struct handle *handle, uint64_t offset, struct maybe wanted,
                        uint64_t *size, struct failure *failure);
bool handle_check_writable(const struct handle *handle, struct failure *failure);

/* Keeps the account behind `incomplete`: a range has been written, and `more` is to follow. */
void handle_note_write(struct handle *handle, uint64_t offset, uint64_t size, bool more);
/* A write in several parts, if one is under way, will not be finished. */
void handle_break_off_write(struct handle *handle);

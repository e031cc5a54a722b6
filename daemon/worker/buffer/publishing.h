/* Gives an unnamed buffer a name, or its contents to the buffer that has that name, in one step. */
#pragma once

#include "daemon/worker/buffer/dump.h"
#include "daemon/worker/buffer/handle.h"
#include "daemon/worker/buffer/naming.h"

enum publishing_save {
    PUBLISH_UNSAVED,
    PUBLISH_SAVED, /* on the disk before it is seen */
    PUBLISH_ZEROS, /* just created, so a header alone is a checkpoint */
};

struct publishing {
    struct actor actor;
    /* Whole and resident. The caller keeps both handles. */
    struct handle *source;
    /* The target, or else its name. */
    struct handle *target;
    char name[LIMIT_NAME_BYTES + 1];
    bool is_exclusive;
    enum publishing_save save;
    /* May come from within publishing_start(). */
    void (*done)(struct publishing *publishing, const struct failure *failure);

    struct buffer *buffer;
    struct buffer *replaced;
    char *new_name;
    bool keeps_old_file;
    struct checkpoint header;
    struct turn turn;
    struct dump dump;
    struct journal_entry entry;
};

void publishing_start(struct publishing *publishing);

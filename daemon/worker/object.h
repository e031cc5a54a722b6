/* The head of everything that a client names by id. */
#pragma once

enum object_kind {
    OBJECT_QUEUE,
    OBJECT_HANDLE,
    OBJECT_PROGRAM,
    OBJECT_HOST
};

struct object {
    enum object_kind kind;
    /* The client lets go of it. */
    void (*release)(struct object *object);
};

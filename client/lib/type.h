/* Between the public element types and numbers and those of the protocol. */
#pragma once

#include "client/lib/status.h"
#include "proto/element.h"

#define TYPE_MAX_WIDTH 16

/* Refuses what is no type. */
bool type_to_element(clcd_type type, struct element *element);
/* CLCD_BYTE for a name that is absent or unknown. */
clcd_type type_from_name(struct span name);

/* One number, or an array of them, as the protocol takes it. Points into itself. */
struct numbers {
    msgpack_object object;
    msgpack_object items[TYPE_MAX_WIDTH];
};

bool numbers_init(struct numbers *target, const clcd_number *numbers, size_t count);

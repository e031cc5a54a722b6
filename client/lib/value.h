/* Trees of values, to and from MessagePack. */
#pragma once

#include <msgpack.h>

#include "client/lib/status.h"

/* NULL without memory. Map entries whose key is no string are left out. */
clcd_value *value_from_object(const msgpack_object *object);
clcd_value *value_from_span(struct span text);
/* Appends `value`, which stands `depth` levels deep in its message. */
bool value_pack(const clcd_value *value, unsigned depth, msgpack_packer *packer);
/* As clcd_value_set(), or with an absent key clcd_value_append(), but sets no error. */
bool value_add(clcd_value *parent, struct span key, clcd_value *value);

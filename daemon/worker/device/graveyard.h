/* Driver objects that wait for a quiet moment to be released, many in one stall. */
#pragma once

#include "proto/list.h"

struct corpse {
    struct list link;
    /* On a helper thread. */
    void (*release)(struct corpse *corpse);
    /* Afterwards, on the loop. */
    void (*released)(struct corpse *corpse);
};

void graveyard_add(struct corpse *corpse);
/* Someone needs what the corpses hold. */
void graveyard_hurry(void);

/* The other parts of clcd, found from where clcdctl itself is: in a prefix or in the build tree. */
#pragma once

#include "client/ctl/outcome.h"

enum part {
    PART_DAEMON,
    PART_DRIVER,
    PART_VENDORS /* a directory whose one .icd file names the driver */
};

/* Gives an absolute path, for the caller to free. */
clcd_status installation_find(enum part part, char **path);

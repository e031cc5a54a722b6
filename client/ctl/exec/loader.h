/* The environment variables that tell OpenCL's loaders which drivers to offer. */
#pragma once

#include "client/ctl/outcome.h"

/* Makes clcd the only platform of the programs started from now on. */
clcd_status loader_redirect(void);
/* Undoes what an enclosing `clcdctl exec` did, so that the real drivers are seen. */
void loader_restore(void);

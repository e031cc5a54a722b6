#include "client/ctl/exec/installation.h"

#include <libgen.h>

static const struct {
    const char *what;
    const char *installed;
    const char *built;
} parts[] = {
    [PART_DAEMON] = {"the daemon", "clcd", "../../daemon/broker/clcd"},
    [PART_DRIVER] = {"clcd's OpenCL driver", BIN_TO_PRIVATE_LIB "/libclcd-icd.so",
                     "../icd/libclcd-icd.so"},
    [PART_VENDORS] = {"the loader's directory", BIN_TO_PRIVATE_LIB "/vendors", "exec/vendors"},
};

clcd_status installation_find(enum part part, char **path)
{
    SCOPED_MEMORY char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return fail_errno("cannot tell where clcdctl is installed: /proc/self/exe");
    const char *directory = dirname(program);
    SCOPED_MEMORY char *installed = heap_format("%s/%s", directory, parts[part].installed);
    SCOPED_MEMORY char *built = heap_format("%s/%s", directory, parts[part].built);
    *path = realpath(installed, NULL);
    if (!*path)
        *path = realpath(built, NULL);
    if (!*path)
        return fail(CLCD_NOT_FOUND, "%s is missing: there is no %s; install all of clcd",
                    parts[part].what, installed);
    return CLCD_OK;
}

/* ocl-icd reads only OCL_ICD_VENDORS. Khronos's loader, which ships with CUDA, loads what is in
 * OCL_ICD_FILENAMES, and also searches /etc/OpenCL/vendors unless OCL_ICD_VENDORS is set. */
#include "client/ctl/exec/loader.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "client/ctl/exec/installation.h"

/* A saved value is empty for a variable that was not set. */
static const struct {
    const char *name;
    const char *saved;
} variables[] = {
    {"OCL_ICD_VENDORS", "CLCD_SAVED_OCL_ICD_VENDORS"},
    {"OCL_ICD_FILENAMES", "CLCD_SAVED_OCL_ICD_FILENAMES"},
};

void loader_restore(void)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *saved = getenv(variables[i].saved);
        if (saved && *saved)
            setenv(variables[i].name, saved, 1);
        else if (saved)
            unsetenv(variables[i].name);
        unsetenv(variables[i].saved);
    }
}

/* False once the installation has been moved, since the .icd file holds an absolute path. */
static bool names_driver(const char *vendors, const char *driver)
{
    SCOPED_MEMORY char *path = heap_format("%s/clcd.icd", vendors);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[PATH_MAX] = "";
    if (fgets(line, sizeof line, file))
        line[strcspn(line, "\n")] = '\0';
    fclose(file);
    SCOPED_MEMORY char *named = realpath(line, NULL);
    return named && strcmp(named, driver) == 0;
}

clcd_status loader_redirect(void)
{
    SCOPED_MEMORY char *driver = NULL;
    SCOPED_MEMORY char *vendors = NULL;
    TRY(installation_find(PART_DRIVER, &driver));
    if (strchr(driver, ':'))
        return fail(CLCD_UNSUPPORTED, "OpenCL's loader cannot take a path with a colon: %s",
                    driver);
    bool listed =
        installation_find(PART_VENDORS, &vendors) == CLCD_OK && names_driver(vendors, driver);
    loader_restore();
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i].name);
        setenv(variables[i].saved, value ? value : "", 1);
    }
    /* ocl-icd also takes a library here, and the other loader then searches nowhere. */
    SCOPED_MEMORY char *searched = listed ? heap_format("%s/", vendors) : heap_copy(driver);
    if (setenv("OCL_ICD_VENDORS", searched, 1) != 0 || setenv("OCL_ICD_FILENAMES", driver, 1) != 0)
        return fail_errno("cannot set the loader's variables");
    return CLCD_OK;
}

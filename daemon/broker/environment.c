#include "daemon/broker/environment.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/descriptor.h"

#define OWN_DRIVER "libclcd-icd"

static const char *const for_the_broker[] = {
    "NOTIFY_SOCKET=*", "LISTEN_*", "WATCHDOG_*", "JOURNAL_STREAM=*", "CLCD_SOCKET=*", NULL,
};

static const char *const for_drivers[] = {
    "PATH=*",         "LD_LIBRARY_PATH=*",
    "*SAN_OPTIONS=*", "OCL_ICD_*",
    "OPENCL_*",       "POCL_*",
    "CUDA_*",         "NVIDIA_*",
    "__NV_*",         "AMD_*",
    "GPU_*",          "HSA_*",
    "ROCR_*",         "ZE_*",
    "NEO*",           "RUSTICL_*",
    "CLCD_*",         NULL,
};

static bool matches(const char *const *patterns, const char *entry)
{
    while (*patterns && fnmatch(*patterns, entry, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

static void filter(const char *const *patterns, bool keep)
{
    char **kept = environ;
    for (char **entry = environ; entry && *entry; entry++) {
        if (matches(patterns, *entry) == keep)
            *kept++ = *entry;
    }
    if (kept)
        *kept = NULL;
}

void environment_find_drivers(glob_t *files)
{
    const char *place = getenv("OCL_ICD_VENDORS");
    char pattern[PATH_MAX];
    (void)snprintf(pattern, sizeof pattern, "%s/*.icd",
                   place && place[0] ? place : "/etc/OpenCL/vendors");
    *files = (glob_t){0};
    if (glob(pattern, 0, NULL, files) != 0 && place && fnmatch("*.icd", place, 0) == 0)
        (void)glob(place, 0, NULL, files);
}

static bool names_driver(const char *path, const char *library)
{
    char text[PATH_MAX] = "";
    SCOPED_DESCRIPTOR int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return file >= 0 && read(file, text, sizeof text - 1) > 0 && strstr(text, library);
}

static bool vendors_list_only(const char *library)
{
    glob_t files;
    environment_find_drivers(&files);
    bool is_alone = files.gl_pathc > 0;
    for (size_t i = 0; is_alone && i < files.gl_pathc; i++)
        is_alone =
            names_driver(files.gl_pathv[i], library) || names_driver(files.gl_pathv[i], OWN_DRIVER);
    globfree(&files);
    return is_alone;
}

bool environment_offers_only(const char *library)
{
    return !getenv("OCL_ICD_FILENAMES") && vendors_list_only(library);
}

/* A daemon that was started under `clcdctl exec` inherits a list of just our own driver. */
static void clean_vendors(const char *place)
{
    char absolute[PATH_MAX];
    if (vendors_list_only(OWN_DRIVER) || strstr(place, OWN_DRIVER))
        unsetenv("OCL_ICD_VENDORS");
    else if (place[0] != '/' && realpath(place, absolute))
        setenv("OCL_ICD_VENDORS", absolute, true);
}

static void clean_filenames(const char *list)
{
    char *copy = strdup(list);
    char *kept = calloc(1, strlen(list) + 2);
    char *end = kept;
    for (char *rest = copy; kept && rest;) {
        const char *name = strsep(&rest, ":");
        if (name[0] && !strstr(name, OWN_DRIVER))
            end = stpcpy(stpcpy(end, ":"), name);
    }
    if (end == kept)
        unsetenv("OCL_ICD_FILENAMES");
    else
        setenv("OCL_ICD_FILENAMES", kept + 1, true);
    free(kept);
    free(copy);
}

void environment_clean(void)
{
    filter(for_the_broker, false);
    const char *vendors = getenv("OCL_ICD_VENDORS");
    if (vendors)
        clean_vendors(vendors);
    const char *filenames = getenv("OCL_ICD_FILENAMES");
    if (filenames)
        clean_filenames(filenames);
    /* PoCL runs the linker. */
    setenv("PATH", "/usr/local/bin:/usr/bin:/bin", false);
}

void environment_restrict(const char *home)
{
    filter(for_drivers, true);
    /* Compiled code is never shared between accounts. */
    unsetenv("POCL_CACHE_DIR");
    unsetenv("CUDA_CACHE_PATH");
    setenv("HOME", home, true);
}

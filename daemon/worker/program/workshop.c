#include "daemon/worker/program/workshop.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/worker/disk/store.h"
#include "daemon/worker/pool.h"
#include "proto/descriptor.h"

static bool write_header(int directory, const struct wire_header *header, struct failure *failure)
{
    char name[NAME_MAX + 1];
    (void)snprintf(name, sizeof name, "%.*s", SPAN_FORMAT(header->name));
    for (char *slash = name; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        (void)mkdirat(directory, name, 0700);
    }
    SCOPED_DESCRIPTOR int file =
        openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    /* As in OpenCL, the first of two headers with one name counts. */
    if (file < 0 && errno == EEXIST)
        return true;
    for (size_t done = 0; file >= 0;) {
        ssize_t length = write(file, header->source.data + done, header->source.size - done);
        if (length < 0)
            break;
        done += (size_t)length;
        if (done == header->source.size)
            return true;
    }
    return fail_errno(failure, errno, "cannot store the header \"%s\"", name);
}

static bool write_headers(struct workshop *workshop, const struct wire_build *build,
                          struct failure *failure)
{
    (void)snprintf(workshop->path, sizeof workshop->path, "%s/.headers", pool.directory);
    store_delete_tree(workshop->path);
    if (!store_make_directories(workshop->path, failure))
        return false;
    workshop->headers = open(workshop->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (workshop->headers < 0)
        return fail_errno(failure, errno, "cannot store the headers");
    for (size_t i = 0; i < build->headers.count; i++) {
        if (!write_header(workshop->headers, &build->headers.items[i], failure))
            return false;
    }
    /* Compilers split options at spaces, which the real path may have. */
    (void)snprintf(workshop->options, sizeof workshop->options, "-I /proc/self/fd/%d -I . ",
                   workshop->headers);
    return true;
}

bool workshop_enter(struct workshop *workshop, const struct wire_build *build,
                    struct failure *failure)
{
    *workshop = (struct workshop){.options = "-I . ", .headers = -1};
    if (build->directory.size > 0) {
        char *directory = span_duplicate(build->directory);
        if (!directory || chdir(directory) != 0)
            workshop->directory_error = errno;
        free(directory);
    }
    return build->headers.count == 0 || write_headers(workshop, build, failure);
}

void workshop_leave(struct workshop *workshop)
{
    descriptor_close(&workshop->headers);
    if (workshop->path[0])
        store_delete_tree(workshop->path);
    if (chdir("/") != 0)
        pool_abandon(WORKER_EXIT_FAULT, "the worker cannot leave a build's directory");
}

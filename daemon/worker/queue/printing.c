#include "daemon/worker/queue/printing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static uv_poll_t watcher;
static int pipe_end = -1;
static struct client *printer;
static unsigned kernels;
static bool is_wanted;

static void drain(void)
{
    static char text[64 * KIB];
    for (ssize_t length; (length = read(pipe_end, text, sizeof text)) > 0;) {
        /* Output is dropped rather than kept without bound for a client that does not read. */
        if (printer && printer->connection && !connection_is_backed_up(printer->connection))
            client_notify(printer, METHOD_output, &(struct wire_output){{text, (size_t)length}});
    }
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)poll;
    (void)status;
    (void)events;
    drain();
}

bool printing_init(struct failure *failure)
{
    /* It never blocks, because a driver may print on the loop's own thread. */
    int ends[2];
    if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) != 0 || dup2(ends[1], STDOUT_FILENO) < 0)
        return fail_errno(failure, errno, "cannot make the pipe for printf");
    close(ends[1]);
    pipe_end = ends[0];
    (void)fcntl(pipe_end, F_SETPIPE_SZ, (int)MIB);
    uv_poll_init(pool.loop, &watcher, pipe_end);
    uv_poll_start(&watcher, UV_READABLE, on_readable);
    return true;
}

bool printing_is_allowed(const struct client *client)
{
    if (printer && printer != client)
        is_wanted = true;
    return !printer || !is_wanted;
}

void printing_begin(struct client *client)
{
    if (kernels++ > 0)
        return;
    drain();
    printer = client;
}

void printing_end(void)
{
    drain();
    (void)fflush(stdout);
    clearerr(stdout);
    drain();
    if (--kernels > 0)
        return;
    printer = NULL;
    is_wanted = false;
}

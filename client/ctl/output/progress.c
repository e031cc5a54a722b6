#include "client/ctl/output/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "client/ctl/clock.h"
#include "client/ctl/heap.h"
#include "client/ctl/output/printable.h"
#include "client/ctl/output/units.h"

#define REDRAW_MS 100
#define BAR_WIDTH 20
#define LABEL_WIDTH 20
/* In fewer columns the figures matter more than the bar. */
#define COLUMNS_FOR_BAR 64
/* Work of this size shows a bar from its first step on. */
#define LARGE_BYTES (UINT64_C(64) << 20)

void progress_init(struct progress *progress, const char *label)
{
    int64_t now = clock_milliseconds();
    *progress = (struct progress){.label = label, .started_ms = now, .due_ms = now + REDRAW_MS};
}

static size_t terminal_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

static char *describe(uint64_t done, uint64_t total, int64_t elapsed_ms, bool narrow)
{
    SCOPED_MEMORY char *amount = units_size(done);
    SCOPED_MEMORY char *rate = units_size(done / (uint64_t)(elapsed_ms + 1) * 1000);
    if (total == 0 || done > total)
        return heap_format(" %s, %s/s", amount, rate);
    double share = (double)done / (double)total;
    if (narrow)
        return heap_format(" %3d%% %s, %s/s", (int)(share * 100), amount, rate);
    int filled = (int)(share * BAR_WIDTH);
    return heap_format(" [%.*s%*s] %3d%% %s, %s/s", filled, "####################",
                       BAR_WIDTH - filled, "", (int)(share * 100), amount, rate);
}

static void draw(struct progress *progress, const char *text)
{
    size_t room = terminal_width() - 1;
    fputc('\r', stderr);
    room -= printable_write(stderr, progress->label, room < LABEL_WIDTH ? room : LABEL_WIDTH);
    printable_write(stderr, text, room);
    fputs("\033[K", stderr);
    fflush(stderr);
    progress->drawn = true;
}

void progress_update(struct progress *progress, uint64_t done, uint64_t total)
{
    int64_t now = clock_milliseconds();
    bool due = now >= progress->due_ms || (!progress->drawn && total >= LARGE_BYTES);
    if (!due || !progress->label || !isatty(STDERR_FILENO))
        return;
    progress->due_ms = now + REDRAW_MS;
    SCOPED_MEMORY char *text =
        describe(done, total, now - progress->started_ms, terminal_width() < COLUMNS_FOR_BAR);
    draw(progress, text);
}

void progress_announce(struct progress *progress, uint64_t total)
{
    if (total < LARGE_BYTES || !isatty(STDERR_FILENO))
        return;
    SCOPED_MEMORY char *amount = units_size(total);
    SCOPED_MEMORY char *text = heap_format(" %s", amount);
    draw(progress, text);
}

void progress_deinit(struct progress *progress)
{
    if (progress->drawn) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    progress->drawn = false;
}

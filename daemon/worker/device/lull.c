/* A lull raises the thread's timer slack. Without a privilege a thread can set only its own, so a
 * signal's handler does it there. The driver leaves signals unblocked in that thread, so it has to
 * cope with an interrupted wait in any program. */
#include "daemon/worker/device/lull.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define THREADS "/proc/self/task/"
/* Harmless if a driver takes the handler away. */
#define NUDGE SIGURG

static atomic_bool is_lull;
static _Atomic pid_t sleeper;

static void on_nudge(int number)
{
    (void)number;
    /* The same signal from elsewhere can reach any thread. */
    if (gettid() != sleeper)
        return;
    int saved = errno;
    /* 0 restores the slack that the thread began with. */
    prctl(PR_SET_TIMERSLACK, is_lull ? (unsigned long)LULL_SLACK : 0UL);
    errno = saved;
}

static bool has_the_name(const char *path)
{
    char name[32];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool has = fgets(name, sizeof name, file) && strcmp(name, LULL_THREAD_NAME "\n") == 0;
    (void)fclose(file);
    return has;
}

static pid_t find_sleeper(void)
{
    glob_t names = {0};
    pid_t found = 0;
    if (glob(THREADS "*/comm", GLOB_NOSORT, NULL, &names) == 0) {
        for (size_t i = 0; i < names.gl_pathc && !found; i++) {
            if (has_the_name(names.gl_pathv[i]))
                found = (pid_t)strtol(names.gl_pathv[i] + strlen(THREADS), NULL, 10);
        }
    }
    globfree(&names);
    return found;
}

void lull_begin(void)
{
    if (is_lull)
        return;
    is_lull = true;
    if (!sleeper)
        sleeper = find_sleeper();
    struct sigaction action = {.sa_handler = on_nudge, .sa_flags = SA_RESTART};
    if (sleeper && (sigaction(NUDGE, &action, NULL) != 0 || tgkill(getpid(), sleeper, NUDGE) != 0))
        sleeper = 0;
}

void lull_end(void)
{
    if (atomic_exchange(&is_lull, false) && sleeper)
        tgkill(getpid(), sleeper, NUDGE);
}

#include "client/ctl/doctor/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/ctl/broker.h"
#include "client/ctl/exec/loader.h"

static const char start_cure[] =
    "start it with \"sudo systemctl start clcd.socket\" or \"systemctl "
    "--user start clcd.socket\", or use \"clcdctl exec --private\"";

static char *group_name(gid_t gid)
{
    const struct group *group = getgrgid(gid);
    return group ? heap_copy(group->gr_name) : heap_format("%u", gid);
}

static bool is_listed_in(const char *user, const char *name)
{
    const struct group *group = getgrnam(name);
    for (char *const *member = group ? group->gr_mem : NULL; member && *member; member++) {
        if (strcmp(*member, user) == 0)
            return true;
    }
    return false;
}

void machine_cure_group(json_t *findings, const char *path, const char *group, unsigned mode)
{
    const struct passwd *account = getpwuid(getuid());
    SCOPED_MEMORY char *user = heap_copy(account ? account->pw_name : "USER");
    if ((mode & (S_IRGRP | S_IWGRP)) != (S_IRGRP | S_IWGRP) || strcmp(group, "root") == 0)
        findings_cure(findings, "have an administrator give %s mode 0660 and a group of yours",
                      path);
    else if (is_listed_in(user, group))
        findings_cure(findings,
                      "log in again: this session is older than your place in the group %s", group);
    else
        findings_cure(findings, "run \"sudo usermod -aG %s %s\", then log in again", group, user);
}

static void report_closed(json_t *findings, enum finding_level level, const char *check,
                          const char *path, const struct stat *file)
{
    SCOPED_MEMORY char *group = group_name(file->st_gid);
    findings_add(findings, level, check, "you may not open %s (group %s, mode %04o)", path, group,
                 file->st_mode & 07777);
    machine_cure_group(findings, path, group, file->st_mode);
}

void machine_explain_socket(json_t *findings, const clcd_connect_options *options,
                            clcd_status status)
{
    SCOPED_MEMORY char *refusal = heap_copy(clcd_error_message());
    char path[PATH_MAX] = "";
    clcd_socket_origin origin = CLCD_SOCKET_FROM_OPTIONS;
    (void)clcd_socket_path(options, path, sizeof path, &origin);
    struct stat file;
    if (stat(path, &file) != 0) {
        int number = errno;
        findings_add(findings, FINDING_PROBLEM, "socket", "no daemon: %s (from %s): %s", path,
                     broker_socket_origin(origin), strerror(number));
        if (number == EACCES)
            findings_cure(findings,
                          "a directory on that path is closed to you; see \"namei -l %s\"", path);
        else
            findings_cure(
                findings, "%s%s",
                origin == CLCD_SOCKET_FROM_ENVIRONMENT ? "correct or unset CLCD_SOCKET, or " : "",
                start_cure);
    } else if (!S_ISSOCK(file.st_mode)) {
        findings_add(findings, FINDING_PROBLEM, "socket", "%s (from %s) is not a socket", path,
                     broker_socket_origin(origin));
        findings_cure(findings, "give the path that clcd got as --socket");
    } else if (access(path, W_OK) != 0) {
        report_closed(findings, FINDING_PROBLEM, "socket", path, &file);
    } else if (status == CLCD_NO_DAEMON) {
        findings_add(findings, FINDING_PROBLEM, "socket",
                     "nobody listens on %s: a daemon that has ended left it there", path);
        findings_cure(findings, "%s", start_cure);
    } else {
        findings_add(findings, FINDING_PROBLEM, "daemon", "%s: %s", clcd_status_word(status),
                     refusal);
        findings_cure(findings, "%s",
                      status == CLCD_PERMISSION_DENIED
                          ? "ask its administrator for a place in \"allow\", or use \"clcdctl exec "
                            "--private\""
                          : "read its log (\"journalctl -u clcd\"), and restart it if it is stuck");
    }
}

/* Loading runs the driver's own code, so it happens in a child. NULL if it loads. */
static char *loading_problem(const char *library)
{
    int channel[2];
    if (pipe(channel) != 0)
        return NULL;
    pid_t child = fork();
    if (child == 0) {
        alarm(10);
        _exit(!dlopen(library, RTLD_LAZY) && dprintf(channel[1], "%s", dlerror()) < 0);
    }
    close(channel[1]);
    char text[512] = "";
    bool told = read(channel[0], text, sizeof text - 1) > 0;
    close(channel[0]);
    int wait_status = 0;
    if (child > 0)
        waitpid(child, &wait_status, 0);
    return told ? heap_copy(text) : wait_status ? heap_copy("it crashes or hangs") : NULL;
}

/* `entry` is an .icd file, or a library itself. */
static bool check_driver(json_t *findings, const char *entry)
{
    char library[PATH_MAX];
    snprintf(library, sizeof library, "%s", entry);
    FILE *file = strstr(basename(entry), ".icd") ? fopen(entry, "re") : NULL;
    if (file) {
        if (fgets(library, sizeof library, file))
            library[strcspn(library, "\r\n")] = '\0';
        fclose(file);
    }
    if (strstr(library, "libclcd-icd"))
        return false;
    SCOPED_MEMORY char *problem = loading_problem(library);
    if (!problem) {
        findings_add(findings, FINDING_OK, "driver", "%s loads %s", entry, library);
        return true;
    }
    findings_add(findings, FINDING_WARNING, "driver", "%s does not load: %s", entry, problem);
    findings_cure(findings, "install that driver again, or remove the file");
    return false;
}

void machine_check_drivers(json_t *findings)
{
    loader_restore();
    const char *chosen = getenv("OCL_ICD_VENDORS");
    const char *place = chosen && *chosen ? chosen : "/etc/OpenCL/vendors";
    SCOPED_MEMORY char *pattern =
        heap_format("%s%s*.icd", place, place[strlen(place) - 1] == '/' ? "" : "/");
    SCOPED(globfree) glob_t entries = {0};
    struct stat file;
    size_t usable = 0;
    if (stat(place, &file) == 0 && S_ISREG(file.st_mode))
        usable += check_driver(findings, place);
    else
        (void)glob(pattern, 0, NULL, &entries);
    for (size_t i = 0; i < entries.gl_pathc; i++)
        usable += check_driver(findings, entries.gl_pathv[i]);
    const char *listed = getenv("OCL_ICD_FILENAMES");
    SCOPED_MEMORY char *libraries = listed && *listed ? heap_copy(listed) : NULL;
    for (char *rest = libraries, *library; (library = strsep(&rest, ":"));)
        usable += *library && check_driver(findings, library);
    if (usable > 0)
        return;
    findings_add(findings, FINDING_PROBLEM, "driver", "there is no usable OpenCL driver in %s",
                 place);
    findings_cure(findings, "%s" MACHINE_DRIVER_CURE,
                  place == chosen ? "correct or unset OCL_ICD_VENDORS, or " : "");
}

void machine_check_nodes(json_t *findings)
{
    SCOPED(globfree) glob_t nodes = {0};
    (void)glob("/dev/{nvidia[0-9]*,nvidiactl,nvidia-uvm,kfd,dri/renderD*}", GLOB_BRACE, NULL,
               &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        const char *path = nodes.gl_pathv[i];
        struct stat file;
        if (access(path, R_OK | W_OK) != 0 && stat(path, &file) == 0)
            report_closed(findings, FINDING_WARNING, "gpu", path, &file);
    }
}

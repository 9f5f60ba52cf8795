// A keeper process leads a process group for the command, and ends the group if the worker dies first.
#include "replay/minimize/trial.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void end_group(UNUSED int signal_number)
{
    (void)kill(0, SIGKILL);
}

static bool exits_cleanly(pid_t pid)
{
    int status;
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

__attribute__((noreturn)) static void keep(const char *script, const char *path)
{
    if (setpgid(0, 0) != 0)
        _exit(1);
    (void)signal(SIGTERM, end_group);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    pid_t shell = fork();
    if (shell == 0) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        execl("/bin/sh", "sh", "-c", script, "sh", path, (char *)NULL);
    }
    _exit(!exits_cleanly(shell));
}

bool test_command_accepts(const char *command, const char *path)
{
    LOCAL_BUFFER(script);
    buffer_printf(&script, "%s%s", command, strstr(command, "$1") || strstr(command, "${1") ? "" : " \"$1\"");
    pid_t keeper = fork();
    if (keeper == 0)
        keep(buffer_string(&script), path);
    // Until the keeper has been reaped, its number cannot become that of another group.
    siginfo_t ended;
    if (keeper > 0 && waitid(P_PID, (id_t)keeper, &ended, WEXITED | WNOWAIT) == 0)
        (void)kill(-keeper, SIGKILL);
    return exits_cleanly(keeper);
}

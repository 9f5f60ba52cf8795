// The program gets our streams, signal mask and dispositions, and two more environment variables.
#include "replay/record/program.h"

#include "collections/spool/format.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_NOT_RUNNABLE = 126,
    EXIT_NOT_FOUND = 127,
};

// Appends the value for LD_AUDIT.
static bool find_audit_module(struct buffer *value, struct error *error)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (self)
        buffer_printf(value, "%.*s../lib/replay/librecorder_audit.so", (int)(file_name(self) - self), self);
    free(self);
    const char *path = buffer_string(value), *others = getenv("LD_AUDIT");
    if (access(path, R_OK) != 0)
        return fail_errno(error, "cannot find the recorder, %s", path);
    if (strchr(path, ':'))
        return fail(error, "the dynamic loader cannot use %s, since the path holds a colon; move replay elsewhere",
                    path);
    if (getenv(SPOOL_VARIABLE))
        return fail(error, "this command is already being recorded, and one recording cannot run inside another");
    if (others && *others)
        buffer_printf(value, ":%s", others);
    return true;
}

// If the command cannot be run, its errno comes back through a pipe that a successful exec closes.
static int spawn(struct program *program, char *const *command, const char *audit, const char *spool_folder)
{
    int ends[2], cause = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    program->pid = fork();
    if (program->pid == 0) {
        (void)signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &program->old_mask, NULL);
        if (setenv("LD_AUDIT", audit, true) == 0 && setenv(SPOOL_VARIABLE, spool_folder, true) == 0)
            execvp(command[0], command);
        cause = errno;
        _exit(write_fully(ends[1], &cause, sizeof cause) ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE);
    }
    cause = program->pid < 0 ? errno : 0;
    (void)close(ends[1]);
    if (read(ends[0], &cause, sizeof cause) > 0)
        (void)waitpid(program->pid, NULL, 0);
    (void)close(ends[0]);
    return cause;
}

bool program_start(struct program *program, char *const *command, const char *spool_folder, struct error *error)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCHLD};
    *program = (struct program){.status = W_EXITCODE(255, 0)};
    sigemptyset(&program->passed_on);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&program->passed_on, signals[i]);
    struct buffer audit = {0};
    bool started = find_audit_module(&audit, error);
    if (started) {
        sigprocmask(SIG_BLOCK, &program->passed_on, &program->old_mask);
        errno = spawn(program, command, buffer_string(&audit), spool_folder);
        program->status = W_EXITCODE(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE, 0);
        started = !errno || fail_errno(error, "cannot run %s", command[0]);
    }
    buffer_free(&audit);
    return started;
}

bool program_wait(struct program *program)
{
    siginfo_t signal_info;
    int signal_number = sigtimedwait(&program->passed_on, &signal_info, &(struct timespec){.tv_sec = 1});
    // What the terminal sends reaches the program by itself.
    if (signal_number > 0 && signal_number != SIGCHLD && signal_info.si_code != SI_KERNEL &&
        signal_info.si_pid != program->pid)
        (void)kill(program->pid, signal_number);
    if (waitpid(program->pid, &program->status, WNOHANG) == 0)
        return false;
    // These were meant for the program. One that comes from now on interrupts us, and leaves the spool for the next
    // time.
    while (sigtimedwait(&program->passed_on, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &program->old_mask, NULL);
    return true;
}

int program_exit_code(const struct program *program)
{
    if (!WIFSIGNALED(program->status))
        return WEXITSTATUS(program->status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); // The core that matters is the program's.
    (void)signal(WTERMSIG(program->status), SIG_DFL);
    (void)raise(WTERMSIG(program->status));
    return 128 + WTERMSIG(program->status);
}

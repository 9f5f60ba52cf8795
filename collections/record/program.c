// Starts the recorded program and waits for it. It gets our streams, signal mask and dispositions, and two more
// environment variables.
#include "collections/record/program.h"

#include "collections/spool/status.h"
#include "support/file.h"
#include "support/process/host_x64.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_NOT_RUNNABLE = 126,
    EXIT_NOT_FOUND = 127,
    MAX_AUDIT_PATH = 254, // The loader passes over a longer one in silence.
};

// Appends the value for LD_AUDIT.
static bool find_audit_module(struct buffer *value, struct error *error)
{
    char self[PATH_MAX];
    if (realpath("/proc/self/exe", self))
        buffer_printf(value, "%.*s../lib/replay/", (int)(file_name(self) - self), self);
    size_t folder_size = value->size;
    buffer_text(value, "audit-" HOST_PLATFORM ".so");
    if (access(buffer_string(value), R_OK) != 0)
        return fail_errno(error, "cannot find the recorder, %s", buffer_string(value));
    value->size = folder_size;
    buffer_text(value, "audit-$PLATFORM.so"); // Each process's loader fills this in.
    const char *path = buffer_string(value), *others = getenv("LD_AUDIT");
    if (strchr(path, ':') || value->size > MAX_AUDIT_PATH)
        return fail(error, "the dynamic loader cannot use %s, since the path %s; move replay elsewhere", path,
                    strchr(path, ':') ? "holds a colon" : "is too long");
    if (getenv(SPOOL_VARIABLE))
        return fail(error, "this command is already being recorded, and one recording cannot run inside another");
    if (others && *others)
        buffer_printf(value, ":%s", others);
    return true;
}

// The child waits until the witness is there, since its first act may be to signal the group. If the command cannot be
// run, its errno comes back through a socket that a successful exec closes.
static int spawn(struct program *program, char *const *command, const char *audit, const char *spool)
{
    int ends[2], cause = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid();
    program->pid = fork();
    if (program->pid == 0) {
        // SIGKILL cannot be passed on in any other way.
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
            (void)raise(SIGKILL);
        (void)!read(ends[1], &cause, sizeof cause);
        (void)signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &program->old_mask, NULL);
        if (setenv("LD_AUDIT", audit, true) == 0 && setenv(SPOOL_VARIABLE, spool, true) == 0)
            execvp(command[0], command);
        cause = errno;
        _exit(write_fully(ends[1], &cause, sizeof cause) ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE);
    }
    cause = program->pid < 0 ? errno : 0;
    (void)close(ends[1]);
    if (!cause)
        program->witness = witness_start(program->pid, command);
    (void)shutdown(ends[0], SHUT_WR);
    if (read(ends[0], &cause, sizeof cause) > 0) {
        (void)waitpid(program->pid, NULL, 0);
        witness_end(&program->witness);
    }
    (void)close(ends[0]);
    return cause;
}

// The other end of a pipe sees it close only when our copy is closed too. Our own descriptors close on exec.
static void release_inherited_descriptors(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return;
    LOCAL_ARENA(arena);
    word_list names = folder_names("/proc/self/fd", &arena);
    vector_each (name, &names) {
        int descriptor = **name == '.' ? -1 : (int)strtol(*name, NULL, 10);
        if (descriptor != STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0)
            (void)dup2(null, descriptor);
    }
    (void)close(null);
}

static void *relay(void *state)
{
    struct program *program = state;
    program->status = relay_signals(program->pid, &program->witness);
    return NULL;
}

bool program_start(struct program *program, char *const *command, const char *spool, struct error *error)
{
    *program = (struct program){.status = W_EXITCODE(255, 0)};
    LOCAL_BUFFER(audit);
    if (!find_audit_module(&audit, error))
        return false;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &program->old_mask);
    errno = spawn(program, command, buffer_string(&audit), spool);
    program->status = W_EXITCODE(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE, 0);
    if (errno)
        return fail_errno(error, "cannot run %s", command[0]);
    release_inherited_descriptors();
    // On a thread of its own, it passes signals on while we store contexts.
    program->has_relay = pthread_create(&program->relay, NULL, relay, program) == 0;
    return true;
}

bool program_wait(struct program *program)
{
    if (!program->has_relay)
        relay(program);
    else if (pthread_timedjoin_np(program->relay, NULL, &(struct timespec){.tv_sec = time(NULL) + 2}) != 0)
        return false;
    witness_end(&program->witness);
    // These were meant for the program. One that comes from now on interrupts us, and leaves the spool for the next
    // time.
    sigset_t all;
    sigfillset(&all);
    while (sigtimedwait(&all, NULL, &(struct timespec){0}) > 0)
        continue;
    // That nobody reads our notices must not change the exit code.
    sigaddset(&program->old_mask, SIGPIPE);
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
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, WTERMSIG(program->status));
    sigprocmask(SIG_SETMASK, &others, NULL);
    return 128 + WTERMSIG(program->status);
}

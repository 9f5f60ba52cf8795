// The witness keeps every signal blocked, and answers requests on a socket until that closes.
#include "collections/record/witness.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define TITLE "signal-witness"

enum {
    WATCH_MILLISECONDS = 100,
    // A service manager signals the processes of a group one by one.
    WAIT_NANOSECONDS = 30000000,
};

struct request {
    int signal_number; // 0 where nothing is asked.
    pid_t sender;
    int watching;
};

// A signal that is sent by name should reach the witness only if it reaches the program too.
static void take_title(char *const *command)
{
    (void)prctl(PR_SET_NAME, TITLE);
    char *start = program_invocation_name;
    if (command[0] < start + sizeof TITLE)
        return;
    memset(start, 0, (size_t)(command[0] - start));
    memcpy(start, TITLE, sizeof TITLE);
}

static bool is_stopped(pid_t pid)
{
    char text[128];
    (void)snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return false;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    (void)fclose(file);
    const char *name_end = strrchr(text, ')');
    return name_end && strncasecmp(name_end, ") T", 3) == 0;
}

static bool take_signal(struct request request)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, request.signal_number);
    siginfo_t info;
    while (sigtimedwait(&wanted, &info, &(struct timespec){.tv_nsec = WAIT_NANOSECONDS}) > 0)
        if (info.si_pid == request.sender)
            return true;
    return false;
}

static void serve(pid_t parent, pid_t program)
{
    for (struct request request = {0};;) {
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, request.watching ? WATCH_MILLISECONDS : -1) == 0) {
            if (!is_stopped(program))
                (void)kill(parent, SIGCONT);
            continue;
        }
        if (read(STDIN_FILENO, &request, sizeof request) != sizeof request)
            return;
        bool got = request.signal_number && take_signal(request);
        (void)send(STDIN_FILENO, &got, sizeof got, MSG_NOSIGNAL);
    }
}

struct witness witness_start(pid_t program, char *const *command)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct witness){-1, -1};
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        take_title(command);
        (void)dup2(ends[1], STDIN_FILENO);
        closefrom(STDOUT_FILENO);
        serve(parent, program);
        _exit(0);
    }
    (void)close(ends[1]);
    return (struct witness){pid, ends[0]};
}

static bool ask(const struct witness *witness, struct request request)
{
    bool answer = false;
    return send(witness->socket, &request, sizeof request, MSG_NOSIGNAL) == sizeof request &&
           read(witness->socket, &answer, sizeof answer) == sizeof answer && answer;
}

bool witness_got(const struct witness *witness, const siginfo_t *signal_info)
{
    return ask(witness, (struct request){signal_info->si_signo, signal_info->si_pid, false});
}

void witness_watch(const struct witness *witness, bool watching)
{
    ask(witness, (struct request){.watching = watching});
}

void witness_end(struct witness *witness)
{
    (void)close(witness->socket);
    if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
        (void)waitpid(witness->pid, NULL, 0);
    *witness = (struct witness){-1, -1};
}

// Passes our signals on to the recorded program. The program is our child and stays in our process group, so what the
// terminal or a kill of the group sends has reached it already.
//
// A signal does not say whether it was sent to one process or to its whole group. So we fork a "witness" into the
// group. It keeps every signal blocked, and tells us over a socket whether it got the same one.
#include "collections/record/program.h"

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
    int watching; // We are stopped along with the program, and the witness is to continue us when the program goes on.
};

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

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
    sigset_t wanted = only(request.signal_number);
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

static bool witness_got(const struct witness *witness, const siginfo_t *signal_info)
{
    return ask(witness, (struct request){signal_info->si_signo, signal_info->si_pid, false});
}

void witness_end(struct witness *witness)
{
    (void)close(witness->socket);
    if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
        (void)waitpid(witness->pid, NULL, 0);
    *witness = (struct witness){-1, -1};
}

// Whether the signal was not meant for the program, such as the SIGPIPE of a write of ours.
static bool is_for_us(const siginfo_t *info, const struct witness *witness)
{
    if (info->si_code > 0)
        return info->si_signo == SIGCHLD || info->si_signo == SIGXCPU;
    return info->si_pid == getpid() || info->si_pid == witness->pid;
}

// Two signals of one number that are pending together become one. The witness may have got one where we got two.
static void drop_repeats(const struct witness *witness, int number)
{
    sigset_t same = only(number);
    for (siginfo_t info; number < SIGRTMIN && sigtimedwait(&same, &info, &(struct timespec){0}) > 0;)
        witness_got(witness, &info);
}

static void pass_on(const siginfo_t *info, pid_t program, const struct witness *witness)
{
    int number = info->si_signo;
    pid_t target = info->si_pid == program ? getppid() : program; // The program takes us for its own parent.
    if (info->si_code == SI_QUEUE) {
        (void)sigqueue(target, number, info->si_value);
    } else if (!witness_got(witness, info)) {
        if (target > 0)
            (void)kill(target, number);
    } else {
        drop_repeats(witness, number);
        // The program has moved to a group of its own. Run directly, it would have led ours, and got the signal.
        if (getpgrp() == getpid() && getpgid(program) == program)
            (void)kill(-program, number);
    }
}

// A shell learns that the program has stopped by seeing us stop.
static void stop_too(int number, const struct witness *witness)
{
    sigset_t stopping = only(number), pending;
    ask(witness, (struct request){.watching = true});
    // Stopping would discard a SIGCONT that is yet to be passed on.
    if (sigpending(&pending) == 0 && !sigismember(&pending, SIGCONT)) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
        pthread_sigmask(SIG_UNBLOCK, &stopping, NULL);
        pthread_sigmask(SIG_BLOCK, &stopping, NULL);
    }
    ask(witness, (struct request){.watching = false});
}

int relay_signals(pid_t program, const struct witness *witness)
{
    sigset_t all;
    sigfillset(&all);
    for (;;) {
        int status = W_EXITCODE(255, 0);
        pid_t changed = waitpid(program, &status, WNOHANG | WUNTRACED);
        if (changed && !WIFSTOPPED(status))
            return status;
        siginfo_t info;
        if (changed)
            stop_too(WSTOPSIG(status), witness);
        else if (sigwaitinfo(&all, &info) > 0 && !is_for_us(&info, witness))
            pass_on(&info, program, witness);
    }
}

// The program is our child and stays in our process group, so what the terminal or a kill of the group sends has
// reached it already.
#include "collections/record/relay.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

// Such as the SIGPIPE of a write of ours.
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
        // Alone, it would have led this group, and making a group of its own would have changed nothing.
        if (getpgrp() == getpid() && getpgid(program) == program)
            (void)kill(-program, number);
    }
}

// A shell learns that the program has stopped by seeing us stop.
static void stop_too(int number, const struct witness *witness)
{
    sigset_t stopping = only(number), pending;
    witness_watch(witness, true);
    // Stopping would discard a SIGCONT that is yet to be passed on.
    if (sigpending(&pending) == 0 && !sigismember(&pending, SIGCONT)) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
        pthread_sigmask(SIG_UNBLOCK, &stopping, NULL);
        pthread_sigmask(SIG_BLOCK, &stopping, NULL);
    }
    witness_watch(witness, false);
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

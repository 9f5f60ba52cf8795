// Catches the faults and the timeout of one call, the "trapped call". Our signal handlers are chained before the
// runtime's, and pass on every other signal.
//
// A timer can interrupt malloc, and a jump from there would keep its lock from the program for ever. So the timer first
// sets a flag, and later jumps only from outside the C library and the allocator, unless the call never leaves them.
#include "collections/recorder/fault_trap.h"

#include "collections/recorder/internal.h"
#include "jitiface/capture/capture.h"
#include "support/process/host_x64.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define TIMER_SIGNAL SIGXCPU

enum {
    TICK_NANOSECONDS = 10000000,
    GRACE_TICKS = 100,
    LAST_TICK = 300,
};

static const int trapped_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, TIMER_SIGNAL};
static struct sigaction earlier_actions[NSIG];

// The C library, and the library that has malloc, which may be another.
static struct address_range libc, allocator;

struct trapped_call {
    sigjmp_buf jump_buffer;
    timer_t timer;
    bool timed;
    struct itimerspec time_left;
    volatile sig_atomic_t late_ticks, signal_number;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// These two belong to the thread that holds the lock. A handler cannot use thread-local data of a loaded library.
static struct trapped_call *volatile current;
static volatile pid_t trapped_thread;

static void pass_on(int number, siginfo_t *info, void *machine)
{
    const struct sigaction *earlier = &earlier_actions[number];
    if (earlier->sa_handler == SIG_DFL) {
        sigaction(number, earlier, NULL);
        (void)raise(number);
    } else if (earlier->sa_flags & SA_SIGINFO) {
        earlier->sa_sigaction(number, info, machine);
    } else if (earlier->sa_handler != SIG_IGN) {
        earlier->sa_handler(number);
    }
}

static bool may_hold_a_lock(const ucontext_t *machine)
{
    uintptr_t at = host_program_counter(&machine->uc_mcontext);
    return range_has(libc, at) || range_has(allocator, at);
}

static void handle(int number, siginfo_t *info, void *machine)
{
    bool our_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == &lock;
    bool from_within = info->si_code > 0 || (info->si_code == SI_TKILL && info->si_pid == getpid());
    bool trapped = trapped_thread == gettid();
    if (!our_timer && !(trapped && from_within && number != TIMER_SIGNAL)) {
        pass_on(number, info, machine);
    } else if (trapped &&
               (!our_timer || ++current->late_ticks > (may_hold_a_lock(machine) ? LAST_TICK : GRACE_TICKS))) {
        current->signal_number = number;
        siglongjmp(current->jump_buffer, 1);
    }
}

static void reset_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

// Each handler keeps the mask and the stack that the runtime chose for it.
static void install_handlers(void)
{
    libc = library_at((const void *)gettid);
    allocator = library_at((const void *)malloc);
    pthread_atfork(NULL, NULL, reset_after_fork);
    for (size_t i = 0; i < COUNT_OF(trapped_signals); i++) {
        struct sigaction *earlier = &earlier_actions[trapped_signals[i]];
        sigaction(trapped_signals[i], NULL, earlier);
        struct sigaction action = *earlier;
        action.sa_sigaction = handle;
        action.sa_flags |= SA_SIGINFO | SA_RESTART;
        sigaction(trapped_signals[i], &action, NULL);
    }
}

static void lock_call(struct trapped_call *call)
{
    pthread_mutex_lock(&lock);
    current = call;
    trapped_thread = gettid();
    if (call->timed)
        timer_settime(call->timer, 0, &call->time_left, NULL);
}

static void unlock_call(struct trapped_call *call)
{
    trapped_thread = 0;
    if (call->timed)
        timer_settime(call->timer, 0, &(struct itimerspec){0}, &call->time_left);
    call->time_left.it_value.tv_nsec |= 1; // No time at all would leave the timer off.
    pthread_mutex_unlock(&lock);
}

// The timer counts wall time, since a JIT can also hang while it sleeps.
static void create_timer(struct trapped_call *call, uint64_t microseconds)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL, .sigev_value.sival_ptr = &lock};
    event._sigev_un._tid = gettid();
    call->time_left = (struct itimerspec){{0, TICK_NANOSECONDS},
                                          {(time_t)(microseconds / 1000000), (long)(microseconds % 1000000 * 1000)}};
    call->timed = microseconds && timer_create(CLOCK_MONOTONIC, &event, &call->timer) == 0;
}

static void run_locked(struct trapped_call *call, void (*function)(void *), void *argument)
{
    if (!sigsetjmp(call->jump_buffer, false)) {
        lock_call(call);
        function(argument);
    }
    unlock_call(call);
}

const char *fault_trap_run(void (*function)(void *), void *argument, uint64_t microseconds)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    sigset_t trapped, mask;
    sigemptyset(&trapped);
    for (size_t i = 0; i < COUNT_OF(trapped_signals); i++)
        sigaddset(&trapped, trapped_signals[i]);
    struct trapped_call call = {0};
    create_timer(&call, microseconds);
    pthread_sigmask(SIG_UNBLOCK, &trapped, &mask);
    void *recovery = recovery_save();
    run_locked(&call, function, argument);
    recovery_restore(&recovery);
    if (call.timed)
        timer_delete(call.timer);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return !call.signal_number                  ? NULL
           : call.signal_number == TIMER_SIGNAL ? PAST_TIME_LIMIT
                                                : sigdescr_np(call.signal_number);
}

bool fault_trap_is_late(void)
{
    return current->late_ticks;
}

static void lock_again(struct trapped_call *const *call)
{
    lock_call(*call);
}

void fault_trap_unlock_while(void (*function)(void *), void *argument)
{
    ON_LEAVING(lock_again) struct trapped_call *call = current;
    unlock_call(call);
    function(argument);
}

// Our handlers stand in front of the runtime's, and pass on every signal that is not of a guarded call.
#include "collections/recorder/guard.h"

#include "support/memory.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define TIMER_SIGNAL SIGXCPU

static const int guarded_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, TIMER_SIGNAL};
static struct sigaction earlier_actions[NSIG];

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
// These two belong to the thread that has the turn. A handler cannot use thread-local data of a loaded library.
static sigjmp_buf *volatile way_out;
static volatile pid_t guarded_thread;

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

static void handle(int number, siginfo_t *info, void *machine)
{
    bool our_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == &turn;
    bool from_within = info->si_code > 0 || (info->si_code == SI_TKILL && info->si_pid == getpid());
    if ((our_timer || (from_within && number != TIMER_SIGNAL)) && guarded_thread == gettid())
        siglongjmp(*way_out, 1);
    if (!our_timer)
        pass_on(number, info, machine);
}

// Each handler keeps the mask and the stack that the runtime chose for it.
static void install_handlers(void)
{
    for (size_t i = 0; i < COUNT_OF(guarded_signals); i++) {
        struct sigaction *earlier = &earlier_actions[guarded_signals[i]];
        sigaction(guarded_signals[i], NULL, earlier);
        struct sigaction action = *earlier;
        action.sa_sigaction = handle;
        action.sa_flags |= SA_SIGINFO | SA_RESTART;
        sigaction(guarded_signals[i], &action, NULL);
    }
}

static void take_turn(sigjmp_buf *exit)
{
    pthread_mutex_lock(&turn);
    way_out = exit;
    guarded_thread = gettid();
}

static void end_turn(void)
{
    guarded_thread = 0;
    pthread_mutex_unlock(&turn);
}

// It goes on firing, since the first signal may come while the runtime is being asked.
static bool start_timer(timer_t *timer, double seconds)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL, .sigev_value.sival_ptr = &turn};
    event._sigev_un._tid = gettid();
    time_t whole = (time_t)MIN(seconds, INT32_MAX);
    struct itimerspec times = {{0, 10000000}, {whole, (long)(MIN(seconds - (double)whole, 0.999) * 1e9)}};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, timer) != 0)
        return false;
    timer_settime(*timer, 0, &times, NULL);
    return true;
}

static bool run_in_turn(void (*function)(void *), void *argument)
{
    sigjmp_buf exit;
    if (sigsetjmp(exit, true)) {
        end_turn();
        return false;
    }
    take_turn(&exit);
    function(argument);
    end_turn();
    return true;
}

bool guard_run(void (*function)(void *), void *argument, double cpu_seconds)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    timer_t timer;
    bool timed = start_timer(&timer, cpu_seconds);
    bool finished = run_in_turn(function, argument);
    if (timed)
        timer_delete(timer);
    return finished;
}

static void step_back_in(sigjmp_buf *const *exit)
{
    take_turn(*exit);
}

void guard_step_outside(void (*function)(void *), void *argument)
{
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores)
    __attribute__((cleanup(step_back_in))) sigjmp_buf *exit = way_out;
    end_turn();
    function(argument);
}

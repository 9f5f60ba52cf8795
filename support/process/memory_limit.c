// Samples the worker's resident size on a timer of its own CPU time, so the limit holds even while the parent is busy,
// however the JIT allocates, and under a sanitizer.
#include "support/process/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    SAMPLE_MICROSECONDS = 10000,
    LEAST_LEAK_MEGABYTES = 256, // A healthy worker grows by less.
};

// Sizes are in kilobytes.
static struct {
    const struct worker_shared *shared;
    int statm;
    int64_t limit;
    int64_t latest, before_step, before_steps;
    uint64_t step; // That of the latest sample.
} watch;

static int64_t resident_kilobytes(void)
{
    char text[128] = "";
    const char *resident = pread(watch.statm, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    return resident ? strtoll(resident, NULL, 10) * (getpagesize() >> 10) : 0;
}

static void take_sample(int signal, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    int64_t now = resident_kilobytes();
    bool is_ours = watch.shared->step.kind == STEP_UNLIMITED;
    if (watch.step != watch.shared->step_changes)
        watch.before_step = watch.latest;
    else if (is_ours) // Growth in our own code, such as a cache, is no leak.
        watch.before_steps += now - watch.latest;
    watch.step = watch.shared->step_changes;
    watch.latest = now;
    if (!is_ours && now - watch.before_step > watch.limit)
        crash_state_end_process(signal, info, context);
    errno = saved_errno;
}

void memory_limit_start(const struct worker_shared *shared, uint64_t megabytes)
{
    if (!megabytes)
        return;
    watch.shared = shared;
    watch.statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    watch.limit = (int64_t)MIN(megabytes, UINT32_MAX) << 10;
    watch.latest = watch.before_step = watch.before_steps = resident_kilobytes();
    crash_state_handle(MEMORY_SIGNAL, take_sample);
    struct timeval interval = {0, SAMPLE_MICROSECONDS};
    setitimer(ITIMER_PROF, &(struct itimerval){interval, interval}, NULL);
}

bool memory_has_leaked(void)
{
    int64_t most = watch.before_steps + MAX(watch.limit, LEAST_LEAK_MEGABYTES << 10);
    return watch.latest > most && (watch.latest = resident_kilobytes()) > most;
}

// The parent's half of the pool: starts workers, passes their replies on, and watches for crashes and hangs.
#include "support/arena.h"
#include "support/clock.h"
#include "support/process/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MILLISECONDS = 20,
    LONGEST_TICK_MICROSECONDS = 1000000, // A longer one means that we were suspended, and so were the workers.
    GRACE_MICROSECONDS = 2000000,        // For a worker to note where it hangs, or to finish a file.
    LEAST_OPTIONAL_SECONDS = 5,          // A tight time limit is meant for the code under test.
};

// One worker, and those that replace it.
struct worker_slot {
    struct worker worker;
    pid_t pid; // 0 once there is no more to do.
    int wake_fd;
    struct buffer inbox;
    uint64_t replies;
    uint64_t watched_step, time_in_step;
    bool timed_out;
};

struct pool {
    const struct pool_job *job;
    struct worker_slot *slots;
    unsigned slot_count;
    uint64_t tasks_left;
};

struct crash_cause crash_cause(const struct crash *crash)
{
    struct crash_cause cause;
    const char *name = crash->signal ? sigabbrev_np(crash->signal) : NULL;
    if (crash->timed_out)
        return (struct crash_cause){"no answer within the time limit"};
    if (crash->out_of_memory)
        return (struct crash_cause){"out of memory"};
    if (crash->signal)
        (void)snprintf(cause.text, sizeof cause.text, "SIG%s (%s)", name ? name : "?", strsignal(crash->signal));
    else
        (void)snprintf(cause.text, sizeof cause.text, "exit(%d)", crash->exit_code);
    return cause;
}

static bool is_stopped(const struct pool *pool)
{
    return pool->job->stop && __atomic_load_n(pool->job->stop, __ATOMIC_RELAXED);
}

static bool start_worker(struct worker_slot *slot, struct error *error)
{
    int ends[2];
    slot->worker.shared = allocate_shared(sizeof *slot->worker.shared);
    slot->worker.printed = memfd_create("printed", MFD_CLOEXEC);
    slot->wake_fd = -1;
    if (slot->worker.printed < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot start a worker");
    slot->wake_fd = ends[0];
    slot->worker.wake_fd = ends[1];
    slot->inbox.size = slot->replies = slot->watched_step = slot->time_in_step = 0;
    slot->timed_out = false;
    (void)fflush(NULL); // Or the worker would print it again.
    pid_t pid = fork();
    if (pid == 0)
        worker_main(&slot->worker);
    slot->pid = MAX(pid, 0);
    bool started = pid > 0 || fail_errno(error, "cannot start a worker");
    (void)close(ends[1]);
    return started;
}

// The code under test can write anywhere in its worker, and so also in the memory that the worker shares with us.
static bool check_task(const struct pool *pool, struct task task, struct error *error)
{
    const struct pool_job *job = pool->job;
    return (pool->tasks_left && task.group < job->group_count && task.item < job->group_sizes[task.group]) ||
           fail(error, "a worker named a task that does not exist; a JIT has probably overwritten its memory");
}

static void ring_drain(struct ring *ring, struct buffer *out)
{
    uint64_t written = __atomic_load_n(&ring->written, __ATOMIC_ACQUIRE);
    while (ring->taken != written && written - ring->taken <= RING_BYTES) {
        size_t at = ring->taken % RING_BYTES, size = MIN(written - ring->taken, RING_BYTES - at);
        buffer_append(out, ring->bytes + at, size);
        __atomic_store_n(&ring->taken, ring->taken + size, __ATOMIC_RELEASE);
    }
}

static bool pass_on_replies(struct pool *pool, struct worker_slot *slot, struct error *error)
{
    ring_drain(&slot->worker.shared->replies, &slot->inbox);
    struct reader inbox = reader_of(slot->inbox.bytes, slot->inbox.size);
    size_t used = 0;
    while (!is_stopped(pool)) {
        struct reply_header header;
        reader_copy(&inbox, &header, sizeof header);
        const char *bytes = reader_take(&inbox, header.size);
        if (inbox.failed)
            break;
        if (header.failed)
            return fail(error, "%.*s", (int)header.size, bytes);
        used += sizeof header + header.size;
        struct reader reply = reader_of(bytes, header.size);
        struct task task = {header.group, header.item, .is_resumed = slot->worker.unfinished.is_resumed};
        if (!check_task(pool, task, error) || !pool->job->receive(pool->job->state, task, &reply, error))
            return false;
        slot->replies++;
        pool->tasks_left--;
        slot->worker.unfinished = (struct task){.group = task.group};
        slot->worker.crashes.count = 0;
    }
    if (used)
        memmove(slot->inbox.bytes, slot->inbox.bytes + used, slot->inbox.size -= used);
    return true;
}

static int end_worker(struct worker_slot *slot)
{
    int status = 0;
    (void)kill(slot->pid, SIGKILL); // If it has closed its pipe, any status of its own is settled.
    (void)waitpid(slot->pid, &status, 0);
    slot->pid = 0;
    return status;
}

static void clear_slot(struct worker_slot *slot)
{
    for (unsigned waited = 0; slot->pid && waited < GRACE_MICROSECONDS; waited += 1000)
        if (!__atomic_load_n(&slot->worker.shared->defers_kill, __ATOMIC_SEQ_CST) || usleep(1000) != 0)
            break;
    if (slot->pid)
        end_worker(slot);
    if (slot->worker.shared) {
        free_shared(slot->worker.shared, sizeof *slot->worker.shared);
        (void)close(slot->worker.printed);
        (void)close(slot->wake_fd);
    }
    slot->worker.shared = NULL;
}

static void read_crash(const struct worker_slot *slot, int status, struct crash *crash)
{
    const struct worker_shared *shared = slot->worker.shared;
    const struct crash_state *state = &crash->state;
    crash->state = shared->crash_state;
    crash_state_make_safe(&crash->state);
    crash->signal = state->signal ? state->signal : WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    crash->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    crash->timed_out = slot->timed_out && (!state->signal || state->signal == HANG_SIGNAL);
    crash->out_of_memory = !crash->timed_out && (state->signal == MEMORY_SIGNAL || state->error == ENOMEM);
    crash->history.count = shared->history.count;
    copy_bytes(crash->history.labels, shared->history.labels,
               MIN(crash->history.count, MAX_HISTORY) * sizeof(uint64_t));
    off_t end = MAX(lseek(slot->worker.printed, 0, SEEK_END), 0), size = MIN(end, (off_t)sizeof crash->printed);
    ssize_t got = pread(slot->worker.printed, crash->printed, (size_t)size, end - size);
    crash->printed_size = (size_t)MAX(got, 0);
}

// The code under test can damage the heap and leave us to crash on it, so our own code gets a second chance.
static bool note_crash(struct worker_slot *slot, int status, struct error *error)
{
    struct worker *worker = &slot->worker;
    struct task_step step = worker->shared->step;
    bool gives_up = !worker->shared->tasks_begun || worker->crashes.count == MAX_CRASHES;
    vector_each (earlier, &worker->crashes)
        gives_up |= step.kind == STEP_UNLIMITED && earlier->step.kind == STEP_UNLIMITED;
    worker->crashes.items = reallocate(worker->crashes.items, worker->crashes.count + 1, sizeof *worker->crashes.items);
    worker->crashes.items[worker->crashes.count].step = step;
    struct crash *crash = &worker->crashes.items[worker->crashes.count++].crash;
    read_crash(slot, status, crash);
    return !gives_up || fail(error, "a worker died in replay's own code, of %s%s%.*s", crash_cause(crash).text,
                             crash->printed_size ? ": " : "", (int)crash->printed_size, crash->printed);
}

static bool replace_worker(struct pool *pool, struct worker_slot *slot, struct error *error)
{
    int status = end_worker(slot);
    if (!pass_on_replies(pool, slot, error))
        return false;
    const struct worker_shared *shared = slot->worker.shared;
    if (shared->finished || is_stopped(pool))
        return true;
    bool is_between_tasks = slot->replies && shared->tasks_begun == slot->replies;
    if (!is_between_tasks) {
        if (!(shared->restarts || note_crash(slot, status, error)) || !check_task(pool, shared->task, error))
            return false;
        slot->worker.unfinished = (struct task){shared->task.group, shared->task.item, .is_resumed = true,
                                                .has_crashed = slot->worker.crashes.count != 0};
    }
    slot->worker.keeps_group = true;
    clear_slot(slot);
    return start_worker(slot, error);
}

static void watch_time(const struct pool *pool, struct worker_slot *slot, uint64_t elapsed)
{
    const struct worker_shared *shared = slot->worker.shared;
    enum step_kind kind = __atomic_load_n(&shared->step.kind, __ATOMIC_ACQUIRE);
    uint64_t step = __atomic_load_n(&shared->step_changes, __ATOMIC_RELAXED);
    slot->time_in_step = kind != STEP_UNLIMITED && step == slot->watched_step ? slot->time_in_step + elapsed : 0;
    slot->watched_step = step;
    double seconds = MAX(pool->job->limits.seconds, kind == STEP_OPTIONAL ? LEAST_OPTIONAL_SECONDS : 0);
    double overdue = pool->job->limits.seconds > 0 ? (double)slot->time_in_step - seconds * 1e6 : 0;
    if (overdue > (slot->timed_out ? GRACE_MICROSECONDS : 0))
        slot->timed_out = kill(slot->pid, slot->timed_out ? SIGKILL : HANG_SIGNAL) == 0;
}

static bool attend(struct pool *pool, struct worker_slot *slot, bool woken, uint64_t elapsed, struct error *error)
{
    char unused[256];
    if (woken && read(slot->wake_fd, unused, sizeof unused) == 0)
        return replace_worker(pool, slot, error);
    watch_time(pool, slot, elapsed);
    return pass_on_replies(pool, slot, error);
}

static bool supervise(struct pool *pool, struct pollfd *pipes, struct error *error)
{
    for (uint64_t last = clock_microseconds(); !is_stopped(pool);) {
        unsigned working = 0;
        for (unsigned i = 0; i < pool->slot_count; i++) {
            pipes[i] = (struct pollfd){pool->slots[i].pid ? pool->slots[i].wake_fd : -1, POLLIN, 0};
            working += pool->slots[i].pid != 0;
        }
        if (!working)
            return !pool->tasks_left || fail(error, "a worker was killed between two tasks, and took one with it");
        (void)poll(pipes, pool->slot_count, TICK_MILLISECONDS);
        uint64_t now = clock_microseconds(), elapsed = MIN(now - last, LONGEST_TICK_MICROSECONDS);
        last = now;
        for (unsigned i = 0; i < pool->slot_count; i++)
            if (pool->slots[i].pid && !attend(pool, &pool->slots[i], pipes[i].revents != 0, elapsed, error))
                return false;
    }
    return true;
}

bool pool_run(const struct pool_job *job, struct error *error)
{
    struct pool pool = {.job = job};
    for (uint32_t i = 0; i < job->group_count; i++)
        pool.tasks_left += job->group_sizes[i];
    pool.slot_count = (unsigned)MIN(job->workers, pool.tasks_left);
    size_t queue_size = sizeof(struct queue) + job->group_count * sizeof(uint32_t);
    struct queue *queue = allocate_shared(queue_size);
    (void)signal(SIGCHLD, SIG_DFL); // If it is ignored, there is no status to wait for.
    LOCAL_ARENA(arena);
    pool.slots = arena_new(&arena, struct worker_slot, pool.slot_count);
    bool done = true;
    for (unsigned i = 0; i < pool.slot_count && done; i++) {
        pool.slots[i].worker = (struct worker){.job = job, .queue = queue, .number = i, .parent = getpid()};
        done = start_worker(&pool.slots[i], error);
    }
    done = done && supervise(&pool, arena_new(&arena, struct pollfd, pool.slot_count), error);
    for (unsigned i = 0; i < pool.slot_count; i++) {
        clear_slot(&pool.slots[i]);
        vector_free(&pool.slots[i].worker.crashes);
        buffer_free(&pool.slots[i].inbox);
    }
    free_shared(queue, queue_size);
    return done;
}

struct child {
    task_function *work;
    void *state;
    struct buffer *reply;
};

static bool work_in_child(void *state, struct task task, struct buffer *reply, struct error *error)
{
    const struct child *child = state;
    return child->work(child->state, task, reply, error);
}

static bool keep_reply(void *state, UNUSED struct task task, struct reader *reply, UNUSED struct error *error)
{
    size_t size = reader_left(reply);
    buffer_append(((struct child *)state)->reply, reader_take(reply, size), size);
    return true;
}

bool run_in_child(task_function *work, void *state, struct limits limits, struct buffer *reply, struct error *error)
{
    return pool_run(&(struct pool_job){.state = &(struct child){work, state, reply},
                                       .work = work_in_child,
                                       .receive = keep_reply,
                                       .group_sizes = &(uint32_t){1},
                                       .group_count = 1,
                                       .workers = 1,
                                       .limits = limits},
                    error);
}

// The parent's side of the pool: starts workers, passes their replies on, and watches for crashes and hangs.
#include "support/process/pool.h"

#include "support/clock.h"
#include "support/process/worker.h"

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
    LEAST_EXPLAIN_SECONDS = 5,           // A tight time limit is meant for the JIT.
    PRINTED_TAIL_BYTES = 16 << 10,
};

// A place for one worker after another.
struct seat {
    struct worker worker;
    pid_t pid; // 0 once there is no more to do.
    int bell;
    struct buffer inbox;
    uint64_t replies;
    uint64_t watched_step, time_in_step;
    bool timed_out;
    struct crash crashes[MAX_CRASHES];
    struct task unfinished;
};

struct pool {
    struct pool_job *job;
    struct seat *seats;
    unsigned seat_count;
    uint64_t tasks_left;
};

const struct crash *task_crash(struct task task, int stage)
{
    for (unsigned i = 0; i < task.crash_count; i++)
        if (task.crashes[i].stage == stage && !task.crashes[i].step_number)
            return &task.crashes[i];
    return NULL;
}

void crash_describe(const struct crash *crash, struct buffer *out)
{
    const char *name = crash->signal ? sigabbrev_np(crash->signal) : NULL;
    if (crash->timed_out)
        buffer_text(out, "no answer within the time limit");
    else if (crash->out_of_memory)
        buffer_text(out, "out of memory");
    else if (crash->signal)
        buffer_printf(out, "SIG%s (%s)", name ? name : "?", strsignal(crash->signal));
    else
        buffer_printf(out, "exit(%d)", crash->exit_code);
}

static void *map_shared(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool start_worker(struct seat *seat, struct error *error)
{
    int ends[2];
    seat->worker.board = map_shared(sizeof *seat->worker.board);
    seat->worker.printed = memfd_create("printed", MFD_CLOEXEC);
    if (!seat->worker.board || seat->worker.printed < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot start a worker");
    seat->worker.board->step.stage = STAGE_OURS;
    seat->bell = ends[0];
    seat->worker.bell = ends[1];
    seat->inbox.size = seat->replies = seat->watched_step = seat->time_in_step = 0;
    seat->timed_out = false;
    (void)fflush(NULL); // Or the worker would print it again.
    pid_t pid = fork();
    if (pid == 0)
        worker_main(&seat->worker, seat->unfinished);
    seat->pid = MAX(pid, 0);
    bool started = pid > 0 || fail_errno(error, "cannot start a worker");
    (void)close(ends[1]);
    return started;
}

static void crash_free(struct crash *crash)
{
    buffer_free(&crash->printed);
    free(crash->state);
    free(crash->history);
}

static void forget_crashes(struct seat *seat)
{
    while (seat->unfinished.crash_count)
        crash_free(&seat->crashes[--seat->unfinished.crash_count]);
    seat->unfinished.is_resumed = false;
}

// A JIT can write anywhere in its worker, and so also in the memory that the worker shares with us.
static bool check_task(const struct pool *pool, uint32_t group, uint32_t item, struct error *error)
{
    return (pool->tasks_left && group < pool->job->group_count && item < pool->job->group_sizes[group]) ||
           fail(error, "a worker named a task that does not exist; a JIT has probably overwritten its memory");
}

static bool pass_on_replies(struct pool *pool, struct seat *seat, struct error *error)
{
    struct pool_job *job = pool->job;
    ring_drain(&seat->worker.board->replies, &seat->inbox);
    struct reader inbox = reader_of(seat->inbox.bytes, seat->inbox.size);
    size_t used = 0;
    while (!job->stop) {
        struct reply_header header;
        reader_copy(&inbox, &header, sizeof header);
        const void *bytes = reader_take(&inbox, header.size);
        if (inbox.failed)
            break;
        used += sizeof header + header.size;
        struct reader reply = reader_of(bytes, header.size);
        if (!check_task(pool, header.group, header.item, error) ||
            !job->receive(job->state, (struct task){.group = header.group, .item = header.item}, &reply, error))
            return false;
        seat->replies++;
        pool->tasks_left--;
        forget_crashes(seat);
    }
    if (used)
        memmove(seat->inbox.bytes, seat->inbox.bytes + used, seat->inbox.size -= used);
    return true;
}

static int end_worker(struct seat *seat)
{
    int status = 0;
    (void)kill(seat->pid, SIGKILL); // It has closed its pipe, so any status of its own is settled.
    (void)waitpid(seat->pid, &status, 0);
    seat->pid = 0;
    return status;
}

static void await_unshielded(const struct seat *seat)
{
    for (unsigned waited = 0; waited < GRACE_MICROSECONDS; waited += 1000)
        if (!__atomic_load_n(&seat->worker.board->shielded, __ATOMIC_SEQ_CST) || usleep(1000) != 0)
            return;
}

static void clear_seat(struct seat *seat)
{
    if (seat->pid) {
        await_unshielded(seat);
        end_worker(seat);
    }
    if (seat->worker.board) {
        (void)munmap(seat->worker.board, sizeof *seat->worker.board);
        (void)close(seat->worker.printed);
        (void)close(seat->bell);
    }
    seat->worker.board = NULL;
}

static struct crash crash_of(const struct seat *seat, int status)
{
    const struct worker_board *board = seat->worker.board;
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    struct crash crash = {.stage = board->step.stage,
                          .step_number = board->step.number,
                          .signal = board->state.signal ? board->state.signal : signal,
                          .exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                          .timed_out = seat->timed_out && (!board->state.signal || board->state.signal == HANG_SIGNAL),
                          .state = reallocate(NULL, 1, sizeof *crash.state),
                          .history = reallocate(NULL, 1, sizeof *crash.history)};
    crash.out_of_memory = !crash.timed_out && (board->state.signal == MEMORY_SIGNAL || board->state.error == ENOMEM);
    *crash.state = board->state;
    crash_state_make_safe(crash.state);
    crash.history->count = board->history.count;
    copy_bytes(crash.history->tasks, board->history.tasks,
               MIN(board->history.count, MAX_HISTORY) * sizeof(struct past_task));
    off_t end = MAX(lseek(seat->worker.printed, 0, SEEK_END), 0), size = MIN(end, PRINTED_TAIL_BYTES);
    ssize_t got = pread(seat->worker.printed, buffer_extend(&crash.printed, (size_t)size), (size_t)size, end - size);
    crash.printed.size = (size_t)MAX(got, 0);
    return crash;
}

static bool fail_with_crash(struct crash *crash, struct error *error)
{
    struct buffer cause = {0};
    crash_describe(crash, &cause);
    fail(error, "a worker died in replay's own code, of %s%s%.1500s", buffer_string(&cause),
         crash->printed.size ? ": " : "", buffer_string(&crash->printed));
    buffer_free(&cause);
    crash_free(crash);
    return false;
}

// A JIT can damage the heap and leave us to crash on it, so our own code gets a second chance.
static bool note_crash(struct seat *seat, int status, struct error *error)
{
    struct crash crash = crash_of(seat, status);
    bool is_hopeless = !crash.history->count || seat->unfinished.crash_count == MAX_CRASHES;
    for (unsigned i = 0; i < seat->unfinished.crash_count; i++)
        is_hopeless |= crash.stage == STAGE_OURS && seat->crashes[i].stage == STAGE_OURS;
    if (is_hopeless)
        return fail_with_crash(&crash, error);
    seat->crashes[seat->unfinished.crash_count++] = crash;
    return true;
}

static bool replace_worker(struct pool *pool, struct seat *seat, struct error *error)
{
    int status = end_worker(seat);
    if (!pass_on_replies(pool, seat, error))
        return false;
    const struct worker_board *board = seat->worker.board;
    if (board->finished || pool->job->stop)
        return true;
    bool is_between_tasks = seat->replies && board->history.count == seat->replies;
    if (!is_between_tasks) {
        struct past_task last = board->history.tasks[(board->history.count - 1) % MAX_HISTORY];
        if (!(board->starts_afresh || note_crash(seat, status, error)) ||
            !check_task(pool, last.group, last.item, error))
            return false;
        seat->unfinished = (struct task){last.group, last.item, seat->crashes, seat->unfinished.crash_count, true};
    }
    clear_seat(seat);
    return start_worker(seat, error);
}

static void watch_time(const struct pool *pool, struct seat *seat, uint64_t elapsed)
{
    const struct worker_board *board = seat->worker.board;
    int stage = __atomic_load_n(&board->step.stage, __ATOMIC_ACQUIRE);
    uint64_t step = __atomic_load_n(&board->steps_begun, __ATOMIC_RELAXED);
    seat->time_in_step = stage != STAGE_OURS && step == seat->watched_step ? seat->time_in_step + elapsed : 0;
    seat->watched_step = step;
    double seconds = MAX(pool->job->timeout, stage == STAGE_EXPLAIN ? LEAST_EXPLAIN_SECONDS : 0);
    double overdue = pool->job->timeout > 0 ? (double)seat->time_in_step - seconds * 1e6 : 0;
    if (overdue > (seat->timed_out ? GRACE_MICROSECONDS : 0))
        seat->timed_out = kill(seat->pid, seat->timed_out ? SIGKILL : HANG_SIGNAL) == 0;
}

static bool attend(struct pool *pool, struct seat *seat, bool rang, uint64_t elapsed, struct error *error)
{
    char rings[256];
    if (rang && read(seat->bell, rings, sizeof rings) == 0)
        return replace_worker(pool, seat, error);
    watch_time(pool, seat, elapsed);
    return pass_on_replies(pool, seat, error);
}

static bool supervise(struct pool *pool, struct pollfd *bells, struct error *error)
{
    for (uint64_t last = clock_microseconds(); !pool->job->stop;) {
        unsigned working = 0;
        for (unsigned i = 0; i < pool->seat_count; i++) {
            bells[i] = (struct pollfd){pool->seats[i].pid ? pool->seats[i].bell : -1, POLLIN, 0};
            working += pool->seats[i].pid != 0;
        }
        if (!working)
            return !pool->tasks_left || fail(error, "a worker was killed between two tasks, and took one with it");
        (void)poll(bells, pool->seat_count, TICK_MILLISECONDS);
        uint64_t now = clock_microseconds(), elapsed = MIN(now - last, LONGEST_TICK_MICROSECONDS);
        last = now;
        for (unsigned i = 0; i < pool->seat_count; i++)
            if (pool->seats[i].pid && !attend(pool, &pool->seats[i], bells[i].revents != 0, elapsed, error))
                return false;
    }
    return true;
}

bool pool_run(struct pool_job *job, struct error *error)
{
    struct pool pool = {.job = job};
    for (uint32_t i = 0; i < job->group_count; i++)
        pool.tasks_left += job->group_sizes[i];
    pool.seat_count = (unsigned)MIN(job->workers, pool.tasks_left);
    size_t queue_size = sizeof(struct queue) + job->group_count * sizeof(uint32_t);
    struct queue *queue = map_shared(queue_size);
    if (!queue)
        return fail_errno(error, "cannot start the workers");
    (void)signal(SIGCHLD, SIG_DFL); // If it is ignored, there is no status to wait for.
    pool.seats = allocate_zeroed(pool.seat_count, sizeof *pool.seats);
    struct pollfd *bells = allocate_zeroed(pool.seat_count, sizeof *bells);
    bool done = true;
    for (unsigned i = 0; i < pool.seat_count && done; i++) {
        pool.seats[i].worker = (struct worker){.job = job, .queue = queue, .parent = getpid()};
        done = start_worker(&pool.seats[i], error);
    }
    done = done && supervise(&pool, bells, error);
    for (unsigned i = 0; i < pool.seat_count; i++) {
        clear_seat(&pool.seats[i]);
        forget_crashes(&pool.seats[i]);
        buffer_free(&pool.seats[i].inbox);
    }
    free(bells);
    free(pool.seats);
    (void)munmap(queue, queue_size);
    return done;
}

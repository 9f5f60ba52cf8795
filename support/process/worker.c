// A worker takes tasks until there are none.
#include "support/process/worker.h"

#include "replay/cli/options.h"
#include "support/process/memory_limit.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 2000 << 20, // Ends a JIT that prints without end.
    MAX_STACK_BYTES = 64 << 20,  // And one that recurses without end, before memory runs out.
    FULL_RING_WAIT_MICROSECONDS = 100,
    MAPPED_BLOCK_BYTES = 4 << 20, // malloc would raise this by itself, and a growing ledger then leaves holes.
    KEPT_HEAP_BYTES = 32 << 20,
};

void worker_resume(struct worker *worker, struct task_step step)
{
    __atomic_store_n(&worker->board->steps_begun, worker->board->steps_begun + 1, __ATOMIC_RELAXED);
    worker->board->step.number = step.number;
    __atomic_store_n(&worker->board->step.stage, step.stage, __ATOMIC_RELEASE);
    errno = 0; // A crash is put down to memory where this is ENOMEM.
}

struct task_step worker_enter(struct worker *worker, int stage)
{
    struct task_step left = worker->board->step;
    size_t at = (size_t)(stage - STAGE_EXPLAIN);
    while (worker->step_counts.count <= at)
        vector_push(&worker->step_counts, 0);
    worker_resume(worker, (struct task_step){stage, worker->step_counts.items[at]++});
    return left;
}

const struct crash *worker_next_crash(const struct worker *worker, int stage)
{
    size_t at = (size_t)(stage - STAGE_EXPLAIN);
    uint32_t next = at < worker->step_counts.count ? worker->step_counts.items[at] : 0;
    for (unsigned i = 0; i < worker->task.crash_count; i++)
        if (worker->task.crashes[i].stage == stage && worker->task.crashes[i].step_number <= next)
            return &worker->task.crashes[i];
    return NULL;
}

void worker_start_afresh(struct worker *worker)
{
    if (worker->board->history.count == 1)
        return;
    worker->board->starts_afresh = true;
    _exit(0);
}

void worker_take_printed(struct worker *worker, struct buffer *out)
{
    (void)fflush(NULL);
    off_t size = lseek(worker->printed, 0, SEEK_CUR);
    if (size <= 0)
        return;
    if (out && pread(worker->printed, buffer_extend(out, (size_t)size), (size_t)size, 0) != size)
        out->size -= (size_t)size;
    if (ftruncate(worker->printed, 0) == 0)
        lseek(worker->printed, 0, SEEK_SET);
}

void worker_shield(struct worker *worker, bool shielded)
{
    __atomic_store_n(&worker->board->shielded, shielded, __ATOMIC_SEQ_CST);
    prctl(PR_SET_PDEATHSIG, shielded ? 0 : SIGKILL);
    if (!shielded && getppid() != worker->parent)
        _exit(EXIT_FAILURE);
}

const struct history *worker_history(const struct worker *worker)
{
    return &worker->board->history;
}

bool worker_offer_least(struct worker *worker, uint64_t key, uint64_t value)
{
    for (uint64_t i = 0; i < MAX_OFFERS; i++) {
        struct offer *offer = &worker->queue->offers[(key + i) % MAX_OFFERS];
        uint64_t held = __sync_val_compare_and_swap(&offer->key, 0, key);
        if (held && held != key)
            continue;
        for (uint64_t best = 0; best < ~value;)
            best = __sync_val_compare_and_swap(&offer->inverted_least, best, ~value);
        return __atomic_load_n(&offer->inverted_least, __ATOMIC_RELAXED) == ~value;
    }
    return true;
}

static void send(struct worker *worker, uint32_t group, uint32_t item, struct buffer *reply)
{
    struct reply_header header = {reply->size - sizeof header, group, item};
    memcpy(reply->bytes, &header, sizeof header);
    for (size_t sent = 0; sent < reply->size;) {
        size_t written = ring_write(&worker->board->replies, reply->bytes + sent, reply->size - sent);
        sent += written;
        if (!written && write(worker->bell, "", 1) == 1)
            usleep(FULL_RING_WAIT_MICROSECONDS);
    }
    reply->size = sizeof header;
}

static bool claim_in(struct worker *worker, uint32_t group, struct task *task)
{
    uint32_t *next = &worker->queue->next_items[group], size = worker->job->group_sizes[group];
    if (__atomic_load_n(next, __ATOMIC_RELAXED) >= size)
        return false;
    *task = (struct task){.group = group, .item = __atomic_fetch_add(next, 1, __ATOMIC_RELAXED)};
    return task->item < size;
}

static uint32_t group_at(const struct pool_job *job, uint32_t place)
{
    return job->group_order ? job->group_order[place] : place;
}

static bool claim(struct worker *worker, bool has_group, struct task *task)
{
    uint32_t count = worker->job->group_count;
    if (has_group && claim_in(worker, task->group, task))
        return true;
    for (uint32_t place; (place = __atomic_fetch_add(&worker->queue->next_group, 1, __ATOMIC_RELAXED)) < count;)
        if (claim_in(worker, group_at(worker->job, place), task))
            return true;
    while (count--)
        if (claim_in(worker, group_at(worker->job, count), task))
            return true;
    return false;
}

static void lower_limit(int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){MIN(limit.rlim_cur, most), limit.rlim_max});
}

static void isolate(struct worker *worker)
{
    static const int reset[] = {SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(reset); i++)
        (void)signal(reset[i], SIG_DFL);
    (void)signal(SIGINT, SIG_IGN); // The parent decides what Ctrl-C means.
    worker_shield(worker, false);
    lower_limit(RLIMIT_FSIZE, MAX_FILE_BYTES);
    lower_limit(RLIMIT_STACK, MAX_STACK_BYTES);
    lower_limit(RLIMIT_CORE, 0);
    crash_state_watch(&worker->board->state);
    on_out_of_memory = abort; // A signal leaves a stack.
    memory_limit_start(worker->board, worker->job->memory_limit ? worker->job->memory_limit : options.memory_limit);
    dup2(worker->printed, STDOUT_FILENO);
    dup2(worker->printed, STDERR_FILENO);
}

void worker_main(struct worker *worker, struct task unfinished)
{
    struct pool_job *job = worker->job;
    struct worker_board *board = worker->board;
    isolate(worker);
    mallopt(M_MMAP_THRESHOLD, MAPPED_BLOCK_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
    struct buffer reply = {0};
    buffer_extend(&reply, sizeof(struct reply_header));
    struct task task = unfinished;
    for (bool has_task = task.is_resumed || claim(worker, false, &task); has_task;
         has_task = claim(worker, true, &task)) {
        board->history.tasks[board->history.count % MAX_HISTORY] = (struct past_task){task.group, task.item};
        __atomic_store_n(&board->history.count, board->history.count + 1, __ATOMIC_RELEASE);
        worker->task = task;
        worker->step_counts.count = 0;
        job->work(job->state, worker, task, &reply);
        send(worker, task.group, task.item, &reply);
        if (memory_has_leaked())
            _exit(0); // A new worker goes on from here.
    }
    board->finished = true;
    _exit(0);
}

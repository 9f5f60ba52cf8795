// The worker's half of the pool: takes tasks until there are none, and tells the parent which step it is in.
#include "support/process/internal.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 2000 << 20, // Ends a JIT that prints without end.
    MAX_STACK_BYTES = 64 << 20,  // And one that recurses without end, before memory runs out.
    FULL_RING_WAIT_MICROSECONDS = 100,
    MAPPED_BLOCK_BYTES = 4 << 20, // malloc would raise this by itself, and a growing table then leaves holes.
    KEPT_HEAP_BYTES = 32 << 20,
};

static struct worker self;                               // All zeroes outside a worker.
static VECTOR(struct task_step) task_steps, outer_steps; // The last of each key in this task; and those that are open.

static void publish_step(struct task_step step)
{
    __atomic_store_n(&self.shared->step_changes, self.shared->step_changes + 1, __ATOMIC_RELAXED);
    self.shared->step.key = step.key;
    self.shared->step.repeat = step.repeat;
    __atomic_store_n(&self.shared->step.kind, step.kind, __ATOMIC_RELEASE);
    errno = 0; // A crash with ENOMEM here is reported as out of memory.
}

static struct task_step next_step(enum step_kind kind, uint64_t key)
{
    for (size_t i = task_steps.count; i--;) {
        if (task_steps.items[i].key == key) {
            task_steps.items[i].repeat++;
            return task_steps.items[i];
        }
    }
    vector_push(&task_steps, (struct task_step){kind, 0, key});
    return task_steps.items[task_steps.count - 1];
}

const struct crash *step_begin(enum step_kind kind, uint64_t key)
{
    if (!self.shared)
        return NULL;
    struct task_step step = kind == STEP_UNLIMITED ? (struct task_step){0} : next_step(kind, key);
    vector_each (earlier, &self.crashes)
        if (kind != STEP_UNLIMITED && earlier->step.kind == kind && earlier->step.key == key &&
            earlier->step.repeat <= step.repeat)
            return &earlier->crash;
    vector_push(&outer_steps, self.shared->step);
    publish_step(step);
    return NULL;
}

void step_end(void)
{
    if (self.shared)
        publish_step(outer_steps.items[--outer_steps.count]);
}

void worker_restart(void)
{
    if (!self.shared || self.shared->tasks_begun == 1)
        return;
    self.shared->restarts = true;
    _exit(0);
}

void worker_take_printed(struct buffer *out)
{
    (void)fflush(NULL);
    off_t size = self.shared ? lseek(self.printed, 0, SEEK_CUR) : 0;
    if (size <= 0)
        return;
    if (out && pread(self.printed, buffer_extend(out, (size_t)size), (size_t)size, 0) != size)
        out->size -= (size_t)size;
    if (ftruncate(self.printed, 0) == 0)
        lseek(self.printed, 0, SEEK_SET);
}

void worker_defer_kill(bool defers)
{
    if (!self.shared)
        return;
    __atomic_store_n(&self.shared->defers_kill, defers, __ATOMIC_SEQ_CST);
    prctl(PR_SET_PDEATHSIG, defers ? 0 : SIGKILL);
    if (!defers && getppid() != self.parent)
        _exit(EXIT_FAILURE);
}

void worker_wake_parent(void)
{
    if (self.shared && write(self.wake_fd, "", 1) != 1)
        _exit(EXIT_FAILURE);
}

unsigned worker_number(void)
{
    return self.number;
}

void worker_note(uint64_t label)
{
    struct history *history = self.shared ? &self.shared->history : NULL;
    if (history && (!history->count || history->labels[(history->count - 1) % MAX_HISTORY] != label))
        history->labels[history->count++ % MAX_HISTORY] = label;
}

const struct history *worker_history(void)
{
    return self.shared ? &self.shared->history : NULL;
}

// NULL where the table is full.
static struct minimum *minimum_of(uint64_t key)
{
    for (uint64_t i = 0; self.queue && i < MAX_MINIMUMS; i++) {
        struct minimum *minimum = &self.queue->minimums[(key + i) % MAX_MINIMUMS];
        uint64_t held = __sync_val_compare_and_swap(&minimum->key, 0, key);
        if (!held || held == key)
            return minimum;
    }
    return NULL;
}

uint64_t shared_minimum(uint64_t key)
{
    const struct minimum *minimum = minimum_of(key);
    return minimum ? ~__atomic_load_n(&minimum->inverted_value, __ATOMIC_RELAXED) : UINT64_MAX;
}

bool shared_minimum_lower(uint64_t key, uint64_t value)
{
    struct minimum *minimum = minimum_of(key);
    for (uint64_t held = 0; minimum && held < ~value;)
        held = __sync_val_compare_and_swap(&minimum->inverted_value, held, ~value);
    return !minimum || shared_minimum(key) == value;
}

// Writes as much as fits, and returns how much that was.
static size_t ring_write(struct ring *ring, const uint8_t *bytes, size_t size)
{
    size_t at = ring->written % RING_BYTES, used = ring->written - __atomic_load_n(&ring->taken, __ATOMIC_ACQUIRE);
    size = MIN(size, MIN(RING_BYTES - used, RING_BYTES - at));
    copy_bytes(ring->bytes + at, bytes, size);
    __atomic_store_n(&ring->written, ring->written + size, __ATOMIC_RELEASE);
    return size;
}

// The reply starts with room for its header.
static void send_reply(struct task task, bool failed, struct buffer *reply)
{
    struct reply_header header = {reply->size - sizeof header, task.group, task.item, failed};
    memcpy(reply->bytes, &header, sizeof header);
    for (size_t sent = 0; sent < reply->size;) {
        size_t written = ring_write(&self.shared->replies, reply->bytes + sent, reply->size - sent);
        sent += written;
        if (!written) {
            worker_wake_parent();
            usleep(FULL_RING_WAIT_MICROSECONDS);
        }
    }
}

static bool claim_in(uint32_t group, struct task *task)
{
    uint32_t *next = &self.queue->next_items[group], size = self.job->group_sizes[group];
    if (__atomic_load_n(next, __ATOMIC_RELAXED) >= size)
        return false;
    *task = (struct task){.group = group, .item = __atomic_fetch_add(next, 1, __ATOMIC_RELAXED)};
    return task->item < size;
}

static uint32_t group_at(uint32_t position)
{
    return self.job->group_order ? self.job->group_order[position] : position;
}

static bool claim(bool has_group, struct task *task)
{
    uint32_t count = self.job->group_count;
    if (has_group && claim_in(task->group, task))
        return true;
    for (uint32_t next; (next = __atomic_fetch_add(&self.queue->next_group, 1, __ATOMIC_RELAXED)) < count;)
        if (claim_in(group_at(next), task))
            return true;
    while (count-- && !self.job->whole_groups)
        if (claim_in(group_at(count), task))
            return true;
    return false;
}

static void lower_limit(int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){MIN(limit.rlim_cur, most), limit.rlim_max});
}

static void isolate(void)
{
    static const int reset[] = {SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(reset); i++)
        (void)signal(reset[i], SIG_DFL);
    (void)signal(SIGINT, SIG_IGN); // The parent decides what Ctrl-C means.
    worker_defer_kill(false);
    lower_limit(RLIMIT_FSIZE, MAX_FILE_BYTES);
    lower_limit(RLIMIT_STACK, MAX_STACK_BYTES);
    lower_limit(RLIMIT_CORE, 0);
    crash_state_watch(&self.shared->crash_state);
    on_out_of_memory = abort; // A signal leaves a stack.
    memory_limit_start(self.shared, self.job->limits.megabytes);
    dup2(self.printed, STDOUT_FILENO);
    dup2(self.printed, STDERR_FILENO);
    mallopt(M_MMAP_THRESHOLD, MAPPED_BLOCK_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
}

static void do_task(struct task task, struct buffer *reply)
{
    self.shared->task = task;
    __atomic_store_n(&self.shared->tasks_begun, self.shared->tasks_begun + 1, __ATOMIC_RELEASE);
    task_steps.count = outer_steps.count = reply->size = 0;
    buffer_extend(reply, sizeof(struct reply_header));
    struct error error;
    bool failed = !self.job->work(self.job->state, task, reply, &error);
    if (failed) {
        reply->size = sizeof(struct reply_header);
        buffer_text(reply, error.message);
    }
    send_reply(task, failed, reply);
    self.crashes.count = 0;
}

void worker_main(const struct worker *worker)
{
    self = *worker;
    isolate();
    struct buffer reply = {0};
    struct task task = self.unfinished;
    for (bool has_task = task.is_resumed || claim(self.keeps_group, &task); has_task; has_task = claim(true, &task)) {
        do_task(task, &reply);
        if (memory_has_leaked())
            _exit(0); // A new worker goes on from here.
    }
    self.shared->finished = true;
    _exit(0);
}

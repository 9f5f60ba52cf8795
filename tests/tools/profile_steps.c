// Single-steps a child on x64, and prints its branches as the branch stacks of perf script. The section "traced" plays
// JIT code and the C library external code. Fails unless the profile has the true count of each instruction run.
// The standard error gets the profile's ranges, as "FIRST-LAST" in hexadecimal addresses.
// With -inside, every stack ends in traced code, as llvm-profgen 14 needs. That omits the last ranges, and the check.
#include "diff/profile/profile.h"
#include "support/buffer.h"
#include "tests/unit/helpers/memory_file.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <capstone.h>

#define TRACED __attribute__((section("traced"), noinline))

enum {
    DEPTH = 16,
};

extern const uint8_t __start_traced[], __stop_traced[];
static jmp_buf escape;
static int values[40];

TRACED static int compare(const void *a, const void *b)
{
    return *(const int *)a % 3 ? *(const int *)a - *(const int *)b : *(const int *)a / 2 - *(const int *)b / 2;
}

TRACED static void work(void)
{
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = (int)(i * 17 % 41);
    qsort(values, COUNT_OF(values), sizeof *values, compare);
    _longjmp(escape, 1);
}

struct execution {
    VECTOR(struct trace_branch) branches;
    struct map runs; // By address.
};

// The child is a fork, so its code can be read here.
static void step_through(pid_t child, struct execution *execution)
{
    csh decoder;
    cs_open(CS_ARCH_X86, CS_MODE_64, &decoder);
    cs_insn *instruction = cs_malloc(decoder);
    uint64_t last = 0, next = 0;
    for (int status; waitpid(child, &status, 0) == child && WIFSTOPPED(status);) {
        struct user_regs_struct registers;
        ptrace(PTRACE_GETREGS, child, NULL, &registers);
        if (last && registers.rip != next && registers.rip != last)
            vector_push(&execution->branches, (struct trace_branch){{.address = last}, {.address = registers.rip}});
        next = last = registers.rip;
        map_put(&execution->runs, last, map_get(&execution->runs, last) + 1);
        cs_disasm_iter(decoder, &(const uint8_t *){(const uint8_t *)last}, &(size_t){15}, &next, instruction);
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
    }
    cs_free(instruction, 1);
    cs_close(&decoder);
}

static bool is_traced(uint64_t address)
{
    return address >= (uint64_t)__start_traced && address < (uint64_t)__stop_traced;
}

// Neighbouring stacks share one branch, so that each range is in exactly one.
static void print_stacks(const struct execution *execution, bool inside, struct buffer *text)
{
    const struct trace_branch *branches = execution->branches.items;
    for (size_t oldest = 0, end; oldest + 1 < execution->branches.count; oldest = end - 1) {
        end = MIN(oldest + DEPTH, execution->branches.count);
        while (inside && !(is_traced(branches[end - 1].from.address) && is_traced(branches[end - 1].to.address)))
            if (end++ == execution->branches.count)
                return;
        buffer_printf(text, " %16lx", branches[end - 1].to.address);
        for (size_t i = end; i-- > oldest;)
            buffer_printf(text, " 0x%lx/0x%lx/P/-/-/0 ", branches[i].from.address, branches[i].to.address);
        buffer_byte(text, '\n');
    }
}

static void print_range(void *state, const struct executed_range *range)
{
    (void)state;
    fprintf(stderr, "%lx-%lx\n", range->method + range->first, range->method + range->last);
}

static void walk_branches(void *walker, const struct trace_sample *sample)
{
    branch_walker_add(walker, sample);
}

int main(int count, char **arguments)
{
    bool inside = count > 1 && strcmp(arguments[1], "-inside") == 0;
    static struct execution execution;
    static struct buffer text;
    static struct code_map code;
    static struct branch_walker walker = {.take = print_range};
    pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0 && !_setjmp(escape))
            work();
        _exit(0);
    }
    step_through(child, &execution);
    print_stacks(&execution, inside, &text);
    fputs(buffer_string(&text), stdout);
    uint64_t start = (uint64_t)__start_traced;
    uint32_t size = (uint32_t)((uint64_t)__stop_traced - start);
    code_map_add(&code, (struct placed_code){.address = start, .method = start, .size = size});
    struct error error;
    struct profile *profile = profile_read(memory_file(text.bytes, text.size), &code, &error);
    bool equal = profile && profile_totals(profile).branches.invalid_ranges == 0 &&
                 script_read(memory_file(text.bytes, text.size), &code, walk_branches, &walker, &error);
    for (uint32_t offset = 0; equal && !inside && offset < size; offset++) {
        uint64_t runs = map_get(&execution.runs, start + offset);
        equal = !runs || profile_weight(profile, start, offset, offset + 1).ranges == runs;
    }
    profile_free(profile);
    return !equal;
}

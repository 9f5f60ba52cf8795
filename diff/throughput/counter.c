// Diverts a library's code to its translation, and keeps the counts.
#include "diff/throughput/counter.h"

#include "diff/throughput/translator.h"
#include "support/file.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

struct counter {
    struct translator translator;
    char *path;
    uint64_t *stopped, *kept; // By function. Those kept are shared with all forks.
    bool is_diverted;
};

char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

static VECTOR(struct counter *) counters;
static struct sigaction earlier_action;

static struct translator *translator_at(uintptr_t address)
{
    vector_each (counter, &counters) {
        struct translator *translator = &(*counter)->translator;
        if (address - (uintptr_t)translator->library.code < translator->library.code_size)
            return translator;
    }
    return NULL;
}

// Translating allocates, which is safe here: the signal comes from entering the library, never from inside malloc.
static void divert(int signal, siginfo_t *fault, void *context)
{
    greg_t *rip = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    struct translator *translator = translator_at((uintptr_t)*rip);
    if (translator && fault->si_code == SEGV_ACCERR && (greg_t)fault->si_addr == *rip) {
        *rip = (greg_t)translator_enter(translator, (uint32_t)((uintptr_t)*rip - (uintptr_t)translator->library.code));
        return;
    }
    // A real fault happens again on return, and then goes to the earlier handler. A signal that was sent does not.
    sigaction(signal, &earlier_action, NULL);
    if (fault->si_code <= 0)
        raise(signal);
}

// Goes in front of any handler that has been installed since.
static void install_handler(void)
{
    struct sigaction action = {.sa_sigaction = divert, .sa_flags = SA_SIGINFO | SA_ONSTACK}, replaced;
    sigaction(SIGSEGV, &action, &replaced);
    if (replaced.sa_sigaction != divert)
        earlier_action = replaced;
}

static bool protect(const struct loaded_library *library, int protection)
{
    size_t slack = (uintptr_t)library->code % (size_t)getpagesize();
    return mprotect((void *)(library->code - slack), library->code_size + slack, protection) == 0;
}

// The translator is opened last, since it is never closed.
static bool take_over(struct translator *translator, const struct loaded_library *library, struct error *error)
{
    if (translator_at((uintptr_t)library->code))
        return fail(error, "it is already being counted");
    if (!protect(library, PROT_READ) || !protect(library, PROT_READ | PROT_EXEC))
        return fail_errno(error, "cannot change the protection of its code");
    return translator_open(translator, library, error);
}

static bool map_counts(uint64_t **counts, size_t count, struct error *error)
{
    *counts = mmap(NULL, count * sizeof **counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return *counts != MAP_FAILED || fail_errno(error, "cannot allocate its counts");
}

struct counter *counter_watch(const void *address, const char *path, struct error *error)
{
    struct loaded_library library;
    struct translator translator;
    uint64_t *kept;
    if (!loaded_library_find(address, &library, error) || !take_over(&translator, &library, error) ||
        !map_counts(&kept, library.functions.count, error)) {
        fail_within(error, "cannot count the instructions of %s", path);
        vector_free(&library.functions);
        return NULL;
    }
    struct counter *counter = allocate_zeroed(1, sizeof *counter);
    counter->translator = translator;
    counter->path = copy_string(path);
    counter->stopped = allocate_zeroed(library.functions.count, sizeof(uint64_t));
    counter->kept = kept;
    vector_push(&counters, counter);
    return counter;
}

void counter_start(struct counter *counter)
{
    install_handler();
    if (!counter->is_diverted) {
        // For good: changing the protection around each compile adds a quarter to the time.
        counter->is_diverted = protect(&counter->translator.library, PROT_READ);
        atexit(install_handler); // For the library's destructors.
    }
    memset(counter->translator.cache.data->counts, 0, counter->translator.library.functions.count * sizeof(uint64_t));
}

uint64_t counter_stop(struct counter *counter)
{
    size_t count = counter->translator.library.functions.count;
    memcpy(counter->stopped, counter->translator.cache.data->counts, count * sizeof(uint64_t));
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += counter->stopped[i];
    return total;
}

void counter_keep(struct counter *counter)
{
    for (size_t i = 0, count = counter->translator.library.functions.count; i < count; i++)
        if (counter->stopped[i])
            __atomic_fetch_add(&counter->kept[i], counter->stopped[i], __ATOMIC_RELAXED);
}

static const char *readable_name(struct arena *arena, const char *symbol)
{
    // A C function called `f` would demangle as the type "float".
    char *demangled = strncmp(symbol, "_Z", 2) == 0 ? demangle(symbol, NULL, NULL, NULL) : NULL;
    const char *name = demangled ? arena_string(arena, demangled) : symbol;
    free(demangled);
    return name;
}

struct function_counts counter_list(const struct counter *counter, struct arena *arena)
{
    const struct loaded_library *library = &counter->translator.library;
    const char **symbols = loaded_library_symbols(library, counter->path, arena);
    struct function_counts counts = {0};
    for (size_t i = 0; i < library->functions.count; i++) {
        if (!counter->kept[i])
            continue;
        ptrdiff_t address = library->code - library->base + library->functions.items[i];
        const char *name = symbols[i] ? readable_name(arena, symbols[i])
                                      : arena_printf(arena, "%s+0x%tx", file_name(counter->path), address);
        arena_push(arena, &counts, (struct function_count){name, counter->kept[i], symbols[i] != NULL});
    }
    return counts;
}

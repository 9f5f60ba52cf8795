// Redirects a library's code to its translation, and keeps the counts.
#include "diff/throughput/instruction_count.h"

#include "diff/throughput/internal.h"
#include "support/file.h"
#include "support/process/host_x64.h"
#include "support/symbols.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

struct instruction_counter {
    struct translator translator;
    char *path;
    uint64_t *stopped, *kept; // By function. Those kept are shared with all forks.
    bool is_redirected;
};

static VECTOR(struct instruction_counter *) counters;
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
static void redirect(int signal, siginfo_t *fault, void *context)
{
    uint64_t address = host_program_counter(host_registers(context));
    struct translator *translator = translator_at(address);
    if (translator && fault->si_code == SEGV_ACCERR && as_word(fault->si_addr) == address) {
        const uint8_t *entry = translator_enter(translator, (uint32_t)(address - as_word(translator->library.code)));
        host_set_program_counter(host_registers(context), as_word(entry));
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
    struct sigaction action = {.sa_sigaction = redirect, .sa_flags = SA_SIGINFO | SA_ONSTACK}, replaced;
    sigaction(SIGSEGV, &action, &replaced);
    if (replaced.sa_sigaction != redirect)
        earlier_action = replaced;
}

static bool protect(const struct loaded_library *library, int protection)
{
    size_t slack = (uintptr_t)library->code % (size_t)getpagesize();
    return mprotect((void *)(library->code - slack), library->code_size + slack, protection) == 0;
}

// The translator is opened last, since it is never closed.
static bool instrument(struct translator *translator, const struct loaded_library *library, struct error *error)
{
    if (HOST_ELF_MACHINE != EM_X86_64)
        return fail(error, "that works only on x64");
    if (translator_at((uintptr_t)library->code))
        return fail(error, "it is already being counted");
    if (!protect(library, PROT_READ) || !protect(library, PROT_READ | PROT_EXEC))
        return fail_errno(error, "cannot change the protection of its code");
    return translator_open(translator, library, error);
}

struct instruction_counter *instruction_counter_open(const void *address, const char *path, struct error *error)
{
    struct loaded_library library;
    struct translator translator;
    if (!loaded_library_find(address, &library, error) || !instrument(&translator, &library, error)) {
        fail_within(error, "cannot count the instructions of %s", path);
        vector_free(&library.functions);
        return NULL;
    }
    struct instruction_counter *counter = allocate_zeroed(1, sizeof *counter);
    counter->translator = translator;
    counter->path = copy_string(path);
    counter->stopped = allocate_zeroed(library.functions.count, sizeof(uint64_t));
    counter->kept = allocate_shared(library.functions.count * sizeof(uint64_t));
    vector_push(&counters, counter);
    return counter;
}

void instruction_counter_start(struct instruction_counter *counter)
{
    install_handler();
    if (!counter->is_redirected) {
        // It stays so: changing the protection around each compile adds a quarter to the time.
        counter->is_redirected = protect(&counter->translator.library, PROT_READ);
        atexit(install_handler); // For the library's destructors.
    }
    memset(counter->translator.cache.data->counts, 0, counter->translator.library.functions.count * sizeof(uint64_t));
}

uint64_t instruction_counter_stop(struct instruction_counter *counter)
{
    size_t count = counter->translator.library.functions.count;
    memcpy(counter->stopped, counter->translator.cache.data->counts, count * sizeof(uint64_t));
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += counter->stopped[i];
    return total;
}

void instruction_counter_keep(struct instruction_counter *counter)
{
    for (size_t i = 0, count = counter->translator.library.functions.count; i < count; i++)
        if (counter->stopped[i])
            __atomic_fetch_add(&counter->kept[i], counter->stopped[i], __ATOMIC_RELAXED);
}

// A mangled name or NULL for each function. The names last as long as the symbols.
static const char **name_functions(const struct loaded_library *library, const struct symbols *symbols,
                                   struct arena *arena)
{
    const char **names = arena_new(arena, const char *, library->functions.count);
    struct function_symbol symbol = {0};
    while (symbols_next_function(symbols, &symbol)) {
        uint64_t offset = symbol.address - (uint64_t)(library->code - library->base);
        size_t i = loaded_library_function(library, (uint32_t)offset);
        // Of several names for one function, any two builds must pick the same.
        if (library->functions.items[i] == offset && (!names[i] || strcmp(symbol.name, names[i]) < 0))
            names[i] = symbol.name;
    }
    return names;
}

function_count_list instruction_counter_list(const struct instruction_counter *counter, struct arena *arena)
{
    const struct loaded_library *library = &counter->translator.library;
    struct symbols symbols = symbols_open(counter->path);
    const char **names = name_functions(library, &symbols, arena);
    function_count_list counts = {0};
    for (size_t i = 0; i < library->functions.count; i++) {
        if (!counter->kept[i])
            continue;
        struct buffer name = {0};
        if (names[i])
            append_demangled(&name, names[i]);
        else
            buffer_printf(&name, "%s+0x%tx", file_name(counter->path),
                          library->code - library->base + library->functions.items[i]);
        arena_push(arena, &counts,
                   (struct function_count){arena_take(arena, &name), counter->kept[i], names[i] != NULL});
    }
    symbols_close(&symbols);
    return counts;
}

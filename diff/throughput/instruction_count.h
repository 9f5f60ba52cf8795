// Counts the instructions executed inside a loaded shared library, exactly, without hardware counters. This is the only
// header of the folder that other code uses. It works by binary translation, and only on x64.
//
// From the first start on, the library's code is not executable, and a translated copy that counts runs in its place.
// A SIGSEGV handler redirects calls into the library, and passes real faults to the handler before it. Each start
// installs that handler again. Only one thread at a time may run the library, with SIGSEGV not blocked.
#pragma once

#include "support/arena.h"

struct instruction_counter;

// Instruments the library that `address` lies in, for the rest of the process and in its forks. It must stay loaded.
// Its functions are named from the file `path`, of which the loaded one may be a copy. Call it soon after loading, as
// it needs free addresses near the library. Returns NULL on failure.
struct instruction_counter *instruction_counter_open(const void *address, const char *path, struct error *error);

void instruction_counter_start(struct instruction_counter *counter);
// The instructions executed since the start.
uint64_t instruction_counter_stop(struct instruction_counter *counter);
// Adds what the last stop counted to the counts by function. Leave it out for a compile that is not to be compared.
// Forks add to the same counts, so these outlive a fork that crashes.
void instruction_counter_keep(struct instruction_counter *counter);

struct function_count {
    const char *name; // Demangled, or else "library.so+0x1230".
    uint64_t instructions;
    bool has_symbol;
};

typedef VECTOR(struct function_count) function_count_list;

// The functions with kept counts, by address. Static functions of different files may share a name.
function_count_list instruction_counter_list(const struct instruction_counter *counter, struct arena *arena);

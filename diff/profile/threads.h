// The threads of a trace: their processes, and where those map their code. All zeroes is an empty set.
#pragma once

#include "diff/profile/code_map.h"
#include "support/error.h"

struct threads {
    struct map processes;        // By thread, where the trace said so.
    struct map likely_processes; // By thread, where it ran code that only one process had.
    VECTOR(struct file_bound) file_bounds;
};

// The thread that took a sample, and when. Any part may be unknown, which is 0.
struct sample_source {
    uint32_t process, thread;
    uint64_t time;
};

void threads_add_thread(struct threads *threads, uint32_t process, uint32_t thread);
// ANY_PROCESS where it is not known.
uint32_t threads_process_of(const struct threads *threads, const struct code_map *code, uint32_t thread);
struct code_location threads_locate(struct threads *threads, const struct code_map *code, struct sample_source at,
                                    uint64_t address);

// Under W^X, .NET maps its code from a file in memory, and perf gives a call chain's frames as offsets in that file.
void threads_add_mapping(struct threads *threads, uint32_t process, uint64_t address, uint64_t size, uint64_t offset);
// Turns such an offset into an address. Leaves a value that lies in no mapping as it is.
bool threads_translate(const struct threads *threads, uint32_t process, uint64_t *address, struct error *error);

void threads_free(struct threads *threads);

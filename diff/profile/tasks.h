// What a trace reveals about its threads and their address spaces. All zeroes knows nothing.
#pragma once

#include "diff/profile/code_map.h"
#include "support/error.h"

struct tasks {
    struct map processes;        // By thread, where the trace said so.
    struct map likely_processes; // By thread, where it ran code that only one process had.
    VECTOR(struct file_edge) file_edges;
};

// The thread that took a sample, and when. Any part may be unknown, which is 0.
struct moment {
    uint32_t process, thread;
    uint64_t time;
};

void tasks_add_thread(struct tasks *tasks, uint32_t process, uint32_t thread);
// ANY_PROCESS where it is not known.
uint32_t tasks_process_of(const struct tasks *tasks, const struct code_map *code, uint32_t thread);
struct code_location tasks_locate(struct tasks *tasks, const struct code_map *code, struct moment at, uint64_t address);

// Under W^X, .NET maps its code from a file in memory, and perf gives a call chain's frames as offsets in that file.
void tasks_add_mapping(struct tasks *tasks, uint32_t process, uint64_t address, uint64_t size, uint64_t offset);
// Turns such an offset into an address. Leaves a value that lies in no mapping as it is.
bool tasks_translate(const struct tasks *tasks, uint32_t process, uint64_t *address, struct error *error);

void tasks_free(struct tasks *tasks);

// Finds the process behind a thread, and the address behind an offset in the runtime's file of code.
#include "diff/profile/tasks.h"

enum {
    OFFSET_BITS = 42, // The runtime's file has 2 TB, and a process id has the other 22 bits.
    EDGE_LIMIT = 1 << 20,
};

// From this position to the next edge's, an address is the offset plus `distance`.
struct file_edge {
    uint64_t position; // The process and the offset.
    uint64_t distance; // 0 where nothing is mapped.
};

void tasks_add_thread(struct tasks *tasks, uint32_t process, uint32_t thread)
{
    if (process && thread)
        map_put(&tasks->processes, thread, process);
}

uint32_t tasks_process_of(const struct tasks *tasks, const struct code_map *code, uint32_t thread)
{
    uint32_t process = (uint32_t)map_get(&tasks->processes, thread);
    // A main thread has its process's id.
    return process == ANY_PROCESS && code_map_has_process(code, thread) ? thread : process;
}

struct code_location tasks_locate(struct tasks *tasks, const struct code_map *code, struct moment at, uint64_t address)
{
    struct code_location location = code_map_find(code, at.process, address, at.time);
    if (at.process != ANY_PROCESS || !at.thread || !location.code || code->processes.count == 1)
        return location;
    if (!location.guessed) {
        if (location.code->process != ANY_PROCESS)
            map_put(&tasks->likely_processes, at.thread, location.code->process);
        return location;
    }
    uint32_t likely = (uint32_t)map_get(&tasks->likely_processes, at.thread);
    struct code_location better = code_map_find(code, likely, address, at.time);
    return better.code ? better : location;
}

static size_t edges_before(const struct tasks *tasks, uint64_t position)
{
    size_t count = 0;
    for (size_t step = EDGE_LIMIT; step; step /= 2)
        if (count + step <= tasks->file_edges.count && tasks->file_edges.items[count + step - 1].position < position)
            count += step;
    return count;
}

static uint64_t distance_at(const struct tasks *tasks, uint64_t position)
{
    size_t count = edges_before(tasks, position + 1);
    return count ? tasks->file_edges.items[count - 1].distance : 0;
}

void tasks_add_mapping(struct tasks *tasks, uint32_t process, uint64_t address, uint64_t size, uint64_t offset)
{
    if (!size || (size | offset | (offset + size + 1)) >> OFFSET_BITS || tasks->file_edges.count >= EDGE_LIMIT)
        return;
    uint64_t start = (uint64_t)process << OFFSET_BITS | offset, end = start + size;
    struct file_edge added[] = {{start, address - offset}, {end, distance_at(tasks, end)}};
    size_t before = edges_before(tasks, start), after = edges_before(tasks, end + 1);
    size_t following = tasks->file_edges.count - after;
    vector_reserve(&tasks->file_edges, COUNT_OF(added));
    struct file_edge *edges = tasks->file_edges.items;
    memmove(edges + before + COUNT_OF(added), edges + after, following * sizeof *edges);
    memcpy(edges + before, added, sizeof added);
    tasks->file_edges.count = before + COUNT_OF(added) + following;
}

bool tasks_translate(const struct tasks *tasks, uint32_t process, uint64_t *address, struct error *error)
{
    if (*address >> OFFSET_BITS)
        return true;
    if (!tasks->file_edges.count)
        return fail(error, "this frame is an offset in /memfd:doublemapper, not an address; "
                           "run perf script with --show-mmap-events -F +pid");
    uint64_t first = tasks->file_edges.items[0].position >> OFFSET_BITS;
    uint64_t last = tasks->file_edges.items[tasks->file_edges.count - 1].position >> OFFSET_BITS;
    if (process == ANY_PROCESS && first != last)
        return fail(error, "this frame could be of several .NET processes; run perf script with -F +pid");
    *address += distance_at(tasks, (process == ANY_PROCESS ? first : process) << OFFSET_BITS | *address);
    return true;
}

void tasks_free(struct tasks *tasks)
{
    map_free(&tasks->processes);
    map_free(&tasks->likely_processes);
    vector_free(&tasks->file_edges);
}

// Finds the process behind a thread, and the address behind an offset in the runtime's file of code.
#include "diff/profile/internal.h"

#include "support/search.h"

enum {
    OFFSET_BITS = 42, // The runtime's file has 2 TB, and a process id has the other 22 bits.
    BOUND_LIMIT = 1 << 20,
};

// From this position to the next bound's, an address is the offset plus `distance`.
struct file_bound {
    uint64_t position; // The process and the offset.
    uint64_t distance; // 0 where nothing is mapped.
};

void threads_add_thread(struct threads *threads, uint32_t process, uint32_t thread)
{
    if (process && thread)
        map_put(&threads->processes, thread, process);
}

uint32_t threads_process_of(const struct threads *threads, const struct code_map *code, uint32_t thread)
{
    uint32_t process = (uint32_t)map_get(&threads->processes, thread);
    // A main thread has its process's id.
    return process == ANY_PROCESS && map_get(&code->processes, thread) ? thread : process;
}

struct code_location threads_locate(struct threads *threads, const struct code_map *code, struct sample_source at,
                                    uint64_t address)
{
    struct code_location location = code_map_find(code, at.process, address, at.time);
    if (at.process != ANY_PROCESS || !at.thread || !location.code || code->processes.count == 1)
        return location;
    if (!location.guessed) {
        if (location.code->process != ANY_PROCESS)
            map_put(&threads->likely_processes, at.thread, location.code->process);
        return location;
    }
    uint32_t likely = (uint32_t)map_get(&threads->likely_processes, at.thread);
    struct code_location better = code_map_find(code, likely, address, at.time);
    return better.code ? better : location;
}

static size_t bounds_before(const struct threads *threads, uint64_t position)
{
    return partition_point(i, threads->file_bounds.count, threads->file_bounds.items[i].position < position);
}

static uint64_t distance_at(const struct threads *threads, uint64_t position)
{
    size_t count = bounds_before(threads, position + 1);
    return count ? threads->file_bounds.items[count - 1].distance : 0;
}

void threads_add_mapping(struct threads *threads, uint32_t process, uint64_t address, uint64_t size, uint64_t offset)
{
    if (!size || (size | offset | (offset + size + 1)) >> OFFSET_BITS || threads->file_bounds.count >= BOUND_LIMIT)
        return;
    uint64_t start = (uint64_t)process << OFFSET_BITS | offset, end = start + size;
    struct file_bound added[] = {{start, address - offset}, {end, distance_at(threads, end)}};
    size_t before = bounds_before(threads, start), after = bounds_before(threads, end + 1);
    size_t following = threads->file_bounds.count - after;
    vector_reserve(&threads->file_bounds, COUNT_OF(added));
    struct file_bound *bounds = threads->file_bounds.items;
    memmove(bounds + before + COUNT_OF(added), bounds + after, following * sizeof *bounds);
    memcpy(bounds + before, added, sizeof added);
    threads->file_bounds.count = before + COUNT_OF(added) + following;
}

bool threads_translate(const struct threads *threads, uint32_t process, uint64_t *address, struct error *error)
{
    if (*address >> OFFSET_BITS)
        return true;
    if (!threads->file_bounds.count)
        return fail(error, "this frame is an offset in /memfd:doublemapper, not an address; "
                           "run perf script with --show-mmap-events -F +pid");
    uint64_t first = threads->file_bounds.items[0].position >> OFFSET_BITS;
    uint64_t last = threads->file_bounds.items[threads->file_bounds.count - 1].position >> OFFSET_BITS;
    if (process == ANY_PROCESS && first != last)
        return fail(error, "this frame could be of several .NET processes; run perf script with -F +pid");
    *address += distance_at(threads, (process == ANY_PROCESS ? first : process) << OFFSET_BITS | *address);
    return true;
}

void threads_free(struct threads *threads)
{
    map_free(&threads->processes);
    map_free(&threads->likely_processes);
    vector_free(&threads->file_bounds);
}

// The parts of the reader of `perf script`, which only script.c uses.
#pragma once

#include "diff/profile/script.h"
#include "support/text.h"

// Parses one line of `perf script`. The text does not say which fields it has, so they are recognized by their form.
enum script_line_kind {
    LINE_BLANK,
    LINE_REMARK,   // A comment, or a field that perf puts on a line of its own, such as the source line.
    LINE_EVENT,    // PERF_RECORD_...
    LINE_SAMPLE,   // The first line of a sample.
    LINE_FRAME,    // One frame of a call chain.
    LINE_BRANCHES, // A branch stack and nothing else.
};

struct script_line {
    enum script_line_kind kind;
    uint32_t process, thread; // 0 where not given. A lone id counts as a thread's.
    uint64_t time;            // In microseconds; 0 where not given.
    uint64_t address;         // Of the instruction, or of the mapping that an event reports.
    bool has_address;
    bool has_fields;       // It has an id, a time or an event's name, so it is more than stray text.
    bool double_mapped;    // The address lies in the file through which .NET maps its code under W^X.
    uint64_t size, offset; // Of a mapping, and of its start in that file.
    const char *branches;  // Where the branch stack begins, or NULL.
};

// `text` has a terminator at `end`, and no blanks before that. `in_chain` says that a frame may come next.
bool script_line_parse(const char *text, const char *end, bool in_chain, struct script_line *line, struct error *error);

// Reads one "0xFROM/0xTO/FLAGS" and moves `*text` to the next, or sets it to NULL after the last.
bool script_branch_parse(const char **text, uint64_t *from, uint64_t *to, struct error *error);

// The threads of a trace: their processes, and where those map their code. All zeroes is an empty set.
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

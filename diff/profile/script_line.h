// Parses one line of `perf script`. The text does not say which fields it has, so they are recognized by their form.
#pragma once

#include "support/error.h"
#include "support/memory.h"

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

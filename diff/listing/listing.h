// Listings: the disassembly of an output's code and data, with labels and names. A listing does not depend on where the
// blocks were placed or on whether they were relocated, and never decides a verdict. It lives in an arena.
#pragma once

#include "diff/relocation/site.h"
#include "support/hash.h"

#define NO_INSTRUCTION UINT32_MAX

// Gives the name of an address or handle, or NULL. The name is copied at once.
struct address_namer {
    const char *(*name_of)(void *state, uint64_t value);
    void *state;
};

enum instruction_kind {
    INSTRUCTION_DECODED,
    INSTRUCTION_UNDECODED,
    INSTRUCTION_DATA,
};

enum reference_kind {
    REFERENCE_NONE,
    REFERENCE_CODE,    // `position` is a native offset.
    REFERENCE_DATA,    // `position` is an offset in the listing's data.
    REFERENCE_OUTSIDE, // `position` is an address or a handle.
};

// The one thing that an instruction branches to, loads or takes the address of.
struct reference {
    enum reference_kind kind;
    bool branch;
    uint32_t load_size; // 0 where it is no load, or the size is not known.
    uint32_t origin;    // Of a jump table's entry: the native offset that it counts from.
    uint64_t position;
    uint64_t identity; // Identifies it apart from its offset: a target's address, or a constant's content.
    const char *name;
};

// Hashes of an instruction that each leave something out, so that similar instructions can be matched.
struct fuzzy_hashes {
    uint64_t exact;             // Leaves out only the offset of its label or data.
    uint64_t without_registers; // As `exact`, with only the class of each register.
    uint64_t without_values;    // As `exact`, without constants and targets.
    uint64_t shape;             // Without registers, values or the form of an address.
    uint64_t mnemonic;
    uint64_t surroundings; // Whether it has a label, and what it branches to.
};

// A line of code or of data.
struct instruction {
    enum instruction_kind kind;
    uint32_t offset, size;         // A native offset, or an offset in the data.
    uint32_t label;                // The N of its label "LN", or 0.
    uint32_t destination;          // The index in the code of what it refers to, or NO_INSTRUCTION.
    const char *text;              // One line, free of control characters.
    const char *note;              // NULL until a caller sets it. It is shown after the text.
    const uint8_t *bytes;          // With zeroes in relocation fields.
    const struct site *relocation; // Or NULL.
    const char *pattern;           // The text, with a placeholder in place of the reference.
    struct reference reference;
    struct fuzzy_hashes hashes;
};

struct instructions {
    struct instruction *items;
    size_t count, capacity;
};

struct listing {
    const struct output *output;
    struct instructions code; // Covers every byte of the code, in order.
    struct instructions data; // The data blocks, one after another. Leaves padding out.
    uint32_t hot_size, code_size, data_size;
    uint32_t undecoded_bytes;
};

// The output must outlast the listing. A namer of all zeroes knows no names.
struct listing *listing_of(const struct output *output, struct address_namer namer, struct arena *arena,
                           struct error *error);

// The index of the instruction that holds a native offset, or NO_INSTRUCTION.
uint32_t listing_find(const struct listing *listing, uint64_t offset);

// Needs no disassembler, and so is cheap enough for every context. Literals amid the code count as instructions.
uint32_t output_instruction_count(const struct output *output);

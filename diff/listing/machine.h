// The disassembly rules of a target. Each target's file in this folder fills in one `struct machine`.
#pragma once

#include "diff/listing/listing.h"
#include "support/text.h"

#include <capstone.h>

// Stands for the reference in an instruction's pattern.
#define PLACEHOLDER "\1"
// Stands for the label that a jump table's entries count from.
#define ORIGIN_PLACEHOLDER "\2"

// One instruction that capstone has decoded as if it lay at address 0.
struct decoding {
    char text[256];       // Capstone gives at most 192 bytes, and replacements add fewer than 64.
    const uint8_t *block; // With the machine's filler in relocation fields.
    uint32_t at, size, block_size;
    uint64_t block_address;
    const struct site *site; // The relocation that it overlaps, or NULL.
    bool after_site;         // The instruction before it has one.

    // The cache's slot for the hashes of these bytes when they refer to nothing; all zeroes at first. May be NULL.
    struct fuzzy_hashes *cached_hashes;

    // What `find_reference` learns.
    bool branch;
    uint32_t load_size;
    bool relative; // With no relocation, it refers to `position` bytes from the start of its block.
    int64_t position;
    int64_t bias;       // Added to the site's addend.
    uint64_t immediate; // A large number in the text, which may be a handle; otherwise 0.
    size_t immediate_start, immediate_end;
};

struct machine {
    const struct target_info *target;
    cs_arch architecture;
    cs_mode mode;
    cs_opt_value syntax;
    uint64_t filler; // Put in relocation fields, so that the text shows where they are.

    // At least 1 and at most `room`, also for an instruction that capstone lacks.
    uint32_t (*length)(const uint8_t *bytes, uint32_t room);
    // Puts PLACEHOLDER in the text in place of what the instruction refers to.
    void (*find_reference)(struct decoding *decoding);
    // A letter that registers of one kind and width share, or 0 where the word is no register.
    char (*register_class)(const char *word);
    // As debug information numbers them.
    const char *register_names;
    // Describes the unwind code that starts the bytes, and returns its size, which may be more than there are.
    uint32_t (*unwind_code)(const uint8_t *bytes, struct buffer *out);
};

extern const struct machine x64_machine, arm64_machine, arm32_machine;

// NULL for an unknown architecture.
const struct machine *machine_of(enum architecture architecture);

void decoding_replace(struct decoding *decoding, const char *start, const char *end, const char *replacement);
// Replaces the Arm immediate that starts at `hash`, and returns its value. Does nothing where `hash` is NULL.
int64_t decoding_replace_immediate(struct decoding *decoding, const char *hash, const char *replacement);

// Whether `word` is one of the words of `list`, which has a space before and after each.
bool word_in(const char *word, const char *list);
// Whether `word` is `prefix` followed by digits alone.
bool word_is_numbered(const char *word, const char *prefix);

// A row of a table of Arm unwind codes, which stands for the first bytes up to `last`.
struct unwind_code {
    uint8_t last, size;
    const char *name;
    uint32_t mask, scale; // Where the code holds an amount of stack.
};

// The table ends with a row for 0xff.
uint32_t describe_arm_unwind_code(const struct unwind_code *table, const uint8_t *bytes, struct buffer *out);

// A register as unwind and debug information number it.
void append_register_name(struct buffer *out, const struct machine *machine, uint32_t number);

// What the files of this folder share: probes, and the debug information that is read from them.
#pragma once

#include "support/arena.h"
#include "support/text.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

// The header that every probe starts with. It includes the JIT-EE headers.
#define PRELUDE_NAME "probe_prelude.h"

struct prelude_file {
    const char *name, *text;
};

// The prelude, and stand-ins for headers that would pull in the whole platform layer. The last has no name.
extern const struct prelude_file prelude_files[];

// A probe is a small C++ program that sees a checkout's JIT-EE headers, private members included.
struct probes {
    struct arena arena;
    const char *headers; // The folder of corjit.h.
    const char *folder;  // A temporary one, for the probes' files.
    unsigned count;
};

// Call `probes_close` whether or not this succeeds.
bool probes_open(struct probes *probes, const char *checkout, struct error *error);
void probes_close(struct probes *probes);

// Appends a #define line for each macro that the headers leave defined. `target` is such as "TARGET_AMD64".
bool probe_macros(struct probes *probes, const char *target, struct buffer *out, struct error *error);
// Gives the path of the program, which has debug information for every type.
const char *probe_build(struct probes *probes, const char *target, const char *source, struct error *error);
// Appends what the program prints.
bool probe_run(struct probes *probes, const char *program, const char *argument, struct buffer *out,
               struct error *error);

// The types in a program's DWARF. Close it with dwarf_end.
struct debug_info {
    Dwarf *dwarf;
    VECTOR(Dwarf_Die) definitions; // Of each struct, class and enum that has a name, nested or not.
};

bool debug_info_open(struct debug_info *info, const char *program, struct arena *arena, struct error *error);
// By its name without any enclosing class. NULL if there is none.
Dwarf_Die *debug_info_find(const struct debug_info *info, const char *name);

// "" for an entry that has none.
NEVER_NULL const char *die_name(Dwarf_Die *die);
// 0 where the attribute is absent.
uint64_t die_number(Dwarf_Die *die, unsigned attribute);
// The entry's type, without typedefs and qualifiers. False for void.
bool die_type(Dwarf_Die *die, Dwarf_Die *type);
// A struct, class or union.
bool die_is_record(Dwarf_Die *die);

// Moves `child` to the next child of `parent` that has the tag. A zeroed `child` is before the first.
bool die_next_child(Dwarf_Die *parent, int tag, Dwarf_Die *child);
#define die_each(child, parent, tag) for (Dwarf_Die child = {0}; die_next_child(parent, tag, &child);)

// The `interface` and `struct` sections of a description.
struct layout {
    const char *text;
    word_list enums; // Those that the methods and the fields use.
};

// What it gives lives in `arena` and in `info`.
bool layout_describe(const struct debug_info *info, struct arena *arena, struct layout *layout, struct error *error);

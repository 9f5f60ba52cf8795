// The types in a program's DWARF, and small accessors over libdw.
#pragma once

#include "support/error.h"
#include "support/memory.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

// All zeroes is a closed one.
struct debug_info {
    Dwarf *dwarf;
    VECTOR(Dwarf_Die) definitions; // Of each struct, class and enum that has a name, nested or not.
};

bool debug_info_open(struct debug_info *info, const char *program, struct error *error);
void debug_info_close(struct debug_info *info);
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

// Opens a program's DWARF and lists the types that it defines.
#include "jitiface/derive/internal.h"

#include <fcntl.h>
#include <unistd.h>

const char *die_name(Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    return name ? name : "";
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, attribute, &found), &value) == 0 ? value : 0;
}

bool die_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr(die, DW_AT_type, &found), type) && dwarf_peel_type(type, type) == 0;
}

bool die_is_record(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool die_next_child(Dwarf_Die *parent, int tag, Dwarf_Die *child)
{
    int status = child->addr ? dwarf_siblingof(child, child) : dwarf_child(parent, child);
    while (status == 0 && dwarf_tag(child) != tag)
        status = dwarf_siblingof(child, child);
    return status == 0;
}

static void list_definitions(struct debug_info *info, Dwarf_Die *scope, struct arena *arena)
{
    Dwarf_Die die;
    for (int status = dwarf_child(scope, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
        if (!die_is_record(&die) && dwarf_tag(&die) != DW_TAG_enumeration_type)
            continue;
        if (*die_name(&die) && !dwarf_hasattr(&die, DW_AT_declaration))
            arena_push(arena, &info->definitions, die);
        list_definitions(info, &die, arena);
    }
}

bool debug_info_open(struct debug_info *info, const char *program, struct arena *arena, struct error *error)
{
    int descriptor = open(program, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, "cannot read the compiler's output %s", program);
    // The file is mapped, so its descriptor is no longer needed.
    *info = (struct debug_info){.dwarf = dwarf_begin(descriptor, DWARF_C_READ)};
    close(descriptor);
    if (!info->dwarf)
        return fail(error, "cannot read the compiler's debug information: %s", dwarf_errmsg(-1));

    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        list_definitions(info, &root, arena);
    return true;
}

Dwarf_Die *debug_info_find(const struct debug_info *info, const char *name)
{
    return vector_find(die, &info->definitions, strcmp(die_name(die), name) == 0);
}

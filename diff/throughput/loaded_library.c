// Finds a library's functions in the search table of its .eh_frame, which stripping leaves.
#include "diff/throughput/internal.h"

#include "support/modules.h"
#include "support/search.h"

#include <dwarf.h>

enum {
    MOST_CODE = 128 << 20
};

// The form of .eh_frame_hdr that linkers write. Addresses are relative to its start.
struct frame_index {
    uint8_t version, frames_encoding, count_encoding, table_encoding;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function, frame;
    } table[];
};

bool loaded_library_find(const void *address, struct loaded_library *library, struct error *error)
{
    struct loaded_module module = module_at(as_word(address));
    *library = (struct loaded_library){.base = as_pointer(module.base)};
    if (!module.segment)
        return fail(error, "it is not loaded");
    const struct frame_index *index = NULL;
    unsigned code_segments = 0;
    vector_each (segment, &module) {
        if (segment->p_type == PT_GNU_EH_FRAME)
            index = as_pointer(module.base + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            code_segments++;
            library->code = as_pointer(module.base + segment->p_vaddr);
            library->code_size = (uint32_t)MIN(segment->p_memsz, MOST_CODE);
        }
    }
    if (code_segments != 1 || library->code_size == MOST_CODE)
        return fail(error, "its code is not one segment of under %d MB", MOST_CODE >> 20);
    if (!index || index->count_encoding != DW_EH_PE_udata4 ||
        index->table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return fail(error, "it has no table of functions; link it with --eh-frame-hdr");

    vector_push(&library->functions, 0);
    for (uint32_t i = 0; i < index->count; i++) {
        ptrdiff_t start = (const uint8_t *)index + index->table[i].function - library->code;
        if (start > library->functions.items[library->functions.count - 1] && start < library->code_size)
            vector_push(&library->functions, (uint32_t)start);
    }
    return true;
}

size_t loaded_library_function(const struct loaded_library *library, uint32_t offset)
{
    return partition_point(i, library->functions.count, library->functions.items[i] <= offset) - 1;
}

// Computes the lengths that the meaning gives as @gc-layout, @patchpoint and @pgo-data.
#include "jitiface/context/marshal.h"

static bool earlier_answer(const struct call *call, const struct query *query, uint32_t key_words, uint64_t *answer)
{
    const struct entry *entry =
        answers_find(call->earlier, key_of_words(query->index, &ARGUMENT(call, class), key_words))->entry;
    if (entry && entry->answer_words == 1)
        *answer = *entry_answer(entry);
    return entry && entry->answer_words == 1;
}

// One byte for each pointer-sized slot of the class. The recorder has asked for its size.
static uint64_t gc_layout_length(const struct call *call)
{
    const struct interface *interface = call->interface;
    uint64_t machine, size;
    if (!call->earlier || !earlier_answer(call, interface->known.getExpectedTargetArchitecture, 0, &machine) ||
        !(earlier_answer(call, interface->known.getHeapClassSize, 1, &size) ||
          earlier_answer(call, interface->known.getClassSize, 1, &size)))
        return UINT64_MAX;
    unsigned pointer_size = target_infos[interface_architecture(interface, machine)].pointer_size;
    return align_up(size, pointer_size) / pointer_size;
}

// The struct, and an offset for each local. Those may begin in the padding at the struct's end.
static uint64_t patchpoint_length(const struct interface *interface, const void *info)
{
    struct known_field locals = interface->fields.PatchpointInfo_m_numberOfLocals;
    struct known_field offsets = interface->fields.PatchpointInfo_m_offsetAndExposureData;
    return (offsets.width ? offsets.offset : locals.owner_size) + field_read(locals, info) * sizeof(int32_t);
}

// The table's element for the bits of `kind` that `mask` selects, or 0.
static uint64_t by_kind(const number_list *table, uint64_t kind, uint64_t mask)
{
    uint64_t index = mask ? (kind & mask) >> __builtin_ctzll(mask) : 0;
    return index < table->count ? table->items[index] : 0;
}

struct pgo_extent pgo_extent_of(const struct interface *interface, const void *item)
{
    uint64_t kind = field_read(interface->fields.PgoInstrumentationSchema_InstrumentationKind, item);
    uint64_t size = by_kind(&interface->pgo_item_sizes, kind, interface->constants.MarshalMask);
    uint64_t alignment = by_kind(&interface->pgo_item_alignments, kind, interface->constants.AlignMask);
    return (struct pgo_extent){size * field_read(interface->fields.PgoInstrumentationSchema_Count, item),
                               MAX(MAX(size, alignment), 1)};
}

// Up to the end of the schema's last item.
static uint64_t pgo_data_length(const struct call *call)
{
    struct known_field offset = call->interface->fields.PgoInstrumentationSchema_Offset;
    const uint8_t *item = *(const uint8_t **)POINTER_ARGUMENT(call, schema);
    if (item && !interface_supports(call->interface, FOR_PGO))
        return UINT64_MAX;
    uint64_t length = 0;
    for (uint32_t left = item ? *(const uint32_t *)POINTER_ARGUMENT(call, count) : 0; left; left--) {
        uint64_t size = pgo_extent_of(call->interface, item).size;
        if (size)
            length = MAX(length, field_read(offset, item) + size);
        item += offset.owner_size;
    }
    return length;
}

uint64_t length_by_rule(const struct call *call, const struct source *rule, const void *array)
{
    if (rule->from == SOURCE_GC_LAYOUT)
        return gc_layout_length(call);
    return rule->from == SOURCE_PATCHPOINT ? patchpoint_length(call->interface, array) : pgo_data_length(call);
}

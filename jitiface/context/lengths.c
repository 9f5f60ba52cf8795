// The rules behind @gc-layout, @patchpoint and @pgo-data.
#include "jitiface/context/lengths.h"

static bool earlier_answer(const struct call *call, const struct query *query, uint32_t key_words, uint64_t *answer)
{
    const struct entry *entry =
        answers_find(call->earlier, key_of_words(query->index, &call->frame[1], key_words))->entry;
    if (entry && entry->answer_words == 1)
        *answer = *entry_answer(entry);
    return entry && entry->answer_words == 1;
}

// One byte for each pointer-sized slot of the class in argument 1. The recorder has asked for its size.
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

// Up to the end of the last item of the schema, which argument 2 returns and argument 3 counts.
static uint64_t pgo_data_length(const struct call *call)
{
    // By the low bits of the kind: nothing, four bytes, eight bytes, a class, a method.
    static const uint8_t item_sizes[16] = {0, 4, 8, sizeof(void *), sizeof(void *)};
    const struct interface *interface = call->interface;
    const uint8_t *item = *(const uint8_t **)as_pointer(call->frame[2]);
    uint64_t length = 0;
    for (uint32_t left = item ? *(const uint32_t *)as_pointer(call->frame[3]) : 0; left; left--) {
        uint64_t kind = field_read(interface->fields.PgoInstrumentationSchema_InstrumentationKind, item);
        uint64_t size = item_sizes[kind % 16] * field_read(interface->fields.PgoInstrumentationSchema_Count, item);
        if (size)
            length = MAX(length, field_read(interface->fields.PgoInstrumentationSchema_Offset, item) + size);
        item += interface->fields.PgoInstrumentationSchema_Offset.owner_size;
    }
    return length;
}

uint64_t length_by_rule(const struct call *call, const struct source *rule, const void *array)
{
    if (rule->from == SOURCE_GC_LAYOUT)
        return gc_layout_length(call);
    return rule->from == SOURCE_PATCHPOINT ? patchpoint_length(call->interface, array) : pgo_data_length(call);
}

// A JIT that instruments a method differently asks for other counters. They are laid out as the runtime would, from
// where the recorded ones began.
#include "jitiface/replayer/synthesize.h"

#include "jitiface/context/walk.h"

// In bytes, by the two parts of an item's kind.
static const uint8_t item_sizes[16] = {0, 4, 8, sizeof(void *), sizeof(void *)};
static const uint8_t item_alignments[4] = {1, 4, 8, sizeof(void *)};

static void lay_out(const struct interface *interface, uint8_t *item, uint32_t count, uint64_t offset)
{
    for (; count; count--, item += interface->fields.PgoInstrumentationSchema_Offset.owner_size) {
        uint64_t kind = field_read(interface->fields.PgoInstrumentationSchema_InstrumentationKind, item);
        uint64_t size = item_sizes[kind % 16];
        offset = align_up(offset, MAX(size, item_alignments[kind / 16 % 4]));
        field_write(interface->fields.PgoInstrumentationSchema_Offset, item, offset);
        offset += size * field_read(interface->fields.PgoInstrumentationSchema_Count, item);
    }
}

bool improvise_answer(const struct context *context, const struct call *call)
{
    const struct interface *interface = call->interface;
    const struct entry *recorded =
        call->query == interface->known.allocPgoInstrumentationBySchema ? context_find(context, call->query) : NULL;
    uint64_t data = recorded ? entry_value(interface, recorded, PART_ANSWER, "data") : 0;
    if (!data || !call->frame[2] || !call->frame[4])
        return false;
    lay_out(interface, as_pointer(call->frame[2]), (uint32_t)call->frame[3],
            entry_value(interface, recorded, PART_ANSWER, "Offset"));
    *(uint64_t *)as_pointer(call->frame[4]) = data;
    call->frame[0] = 0;
    return true;
}

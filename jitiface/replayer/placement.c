// Places a replayed compile's blocks one after another, with a gap so that the end of one is never the start of the
// next. The gap is its guard.
#include "jitiface/replayer/heap.h"

#include "jitiface/capture/capture.h"
#include "support/process/host_x64.h"

enum {
    MEGABYTE = 1 << 20,
    ALIGNMENT = 64, // The most that a JIT asks for.
    // Handles begin at about 4 MB. From here, a Thumb BL still reaches the first of them.
    AHEAD_OF_TIME_MEGABYTES = 16,
};

static uint64_t first_address(const struct context *context, uint64_t rebase)
{
    if (!(context->flags & CONTEXT_AHEAD_OF_TIME))
        return HOST_UNUSED_ADDRESS + rebase; // No recorded address can be mistaken for one of the method's own.
    uint64_t span = target_info_of(context->process->target)->rebase_span;
    if (span)
        rebase %= span;
    return (uint64_t)MAX(context->handle_megabytes, AHEAD_OF_TIME_MEGABYTES) * MEGABYTE + rebase;
}

void layout_blocks(const struct context *context, uint64_t rebase, void *arguments, struct heap *heap)
{
    block_request_list requests = block_requests(context->process->interface, arguments, heap->arena);
    uint64_t address = first_address(context, rebase);
    // The JIT takes the distance from the executable to the writable address to be the same for all blocks.
    uint64_t size = 0;
    vector_each (request, &requests)
        size += align_up(request->size + 1, ALIGNMENT);
    uint8_t *writable =
        as_pointer(align_up(as_word(arena_allocate(heap->arena, size + ALIGNMENT + GUARD_BYTES, 1)), ALIGNMENT));
    vector_each (request, &requests) {
        field_write(request->address, request->owner, request->size ? address : 0);
        field_write(request->writable, request->owner, request->size ? as_word(writable) : 0);
        uint64_t room = align_up(request->size + 1, ALIGNMENT);
        heap_guard(heap, "allocMem", writable, request->size, room - request->size);
        address += room;
        writable += room;
    }
}

// The blocks follow one another, with a gap so that the end of one is never the start of the next.
#include "jitiface/capture/placement.h"

enum {
    MEGABYTE = 1 << 20,
    ALIGNMENT = 64, // The most that a JIT asks for.
    // Handles begin at about 4 MB. From here, a Thumb BL still reaches the first of them.
    AHEAD_OF_TIME_MEGABYTES = 16,
};

// Linux puts nothing here unless asked, so no recorded address can be mistaken for one of the method's own.
#define LIVE_START UINT64_C(0x300000000000)

// Arm32 code must lie above its handles and below 4 GB, so its rebase wraps at this.
#define ARM32_REBASE_SPAN (UINT64_C(3) << 30)

static uint64_t first_address(const struct context *context, uint64_t rebase)
{
    if (!(context->flags & CONTEXT_AHEAD_OF_TIME))
        return LIVE_START + rebase;
    if (context->process->target.architecture == ARCHITECTURE_ARM32)
        rebase %= ARM32_REBASE_SPAN;
    return (uint64_t)MAX(context->handle_megabytes, AHEAD_OF_TIME_MEGABYTES) * MEGABYTE + rebase;
}

void layout_blocks(const struct context *context, uint64_t rebase, void *arguments, struct arena *arena)
{
    struct block_requests requests = block_requests(context->process->interface, arguments, arena);
    uint64_t address = first_address(context, rebase);
    // The JIT takes the distance from the executable to the writable address to be the same for all blocks.
    uint64_t size = 0;
    vector_each (request, &requests)
        size += align_up(request->size + 1, ALIGNMENT);
    uint8_t *writable = as_pointer(align_up(as_word(arena_allocate(arena, size + ALIGNMENT, 1)), ALIGNMENT));
    vector_each (request, &requests) {
        field_write(request->address, request->owner, request->size ? address : 0);
        field_write(request->writable, request->owner, request->size ? as_word(writable) : 0);
        address += align_up(request->size + 1, ALIGNMENT);
        writable += align_up(request->size + 1, ALIGNMENT);
    }
}

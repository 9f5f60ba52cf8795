// Keeps a list of the blocks that the JIT was given, each with a guard after it.
#include "jitiface/replayer/heap.h"

enum {
    GUARD_BYTE = 0xfd,
};

void heap_guard(struct heap *heap, const char *allocator, uint8_t *bytes, uint64_t size, uint64_t guard_size)
{
    memset(bytes + size, GUARD_BYTE, guard_size);
    arena_push(heap->arena, &heap->blocks, (struct heap_block){bytes, size, guard_size, .allocator = allocator});
}

void *heap_allocate(struct heap *heap, const struct call *call)
{
    uint64_t size = ARGUMENT(call, size);
    uint8_t *bytes = arena_allocate(heap->arena, MAX(size, size + GUARD_BYTES), 1);
    heap_guard(heap, call->query->name, bytes, size, GUARD_BYTES);
    return bytes;
}

static void release(struct heap *heap, const struct call *call, const void *array)
{
    const char *name = call->query->name;
    if (!array || heap->misuse || !interface_supports(call->interface, FOR_HEAP_CHECKS))
        return;
    vector_each (block, &heap->blocks) {
        if (block->bytes != array || block->allocator != call->interface->known.allocateArray->name)
            continue;
        if (block->released_by)
            heap->misuse = arena_printf(heap->arena, "the JIT gave %s an array that it had already given to %s", name,
                                        block->released_by);
        block->released_by = name;
        return;
    }
    // The JIT also frees the arrays that come in answers.
    if (call->query != call->interface->known.freeArray)
        heap->misuse = arena_printf(heap->arena, "the JIT gave %s an array that is not from allocateArray", name);
}

void heap_release(struct heap *heap, const struct call *call)
{
    static const struct {
        size_t query;
        unsigned argument;
    } arrays[] = {
        {KNOWN(freeArray), 1},
        {KNOWN(setBoundaries), 3},
        {KNOWN(setVars), 3},
        {KNOWN(reportRichMappings), 1},
        {KNOWN(reportRichMappings), 3},
        {KNOWN(setPatchpointInfo), 1},
        {KNOWN(reportAsyncDebugInfo), 2},
        {KNOWN(reportAsyncDebugInfo), 3},
    };
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        if (call->query == known_query(call->interface, arrays[i].query))
            release(heap, call, as_pointer(call->frame[arrays[i].argument]));
}

const char *heap_damage(const struct heap *heap)
{
    vector_each (block, &heap->blocks) {
        const uint8_t *guard = block->bytes + block->size;
        if (*guard != GUARD_BYTE || !same_bytes(guard, guard + 1, block->guard_size - 1))
            return arena_printf(heap->arena, "the JIT wrote past the end of a block from %s", block->allocator);
    }
    return heap->misuse;
}

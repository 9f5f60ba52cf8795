// Copies the JIT's output from its calls, with one function for each hook.
#include "jitiface/capture/internal.h"

#define FIELD(owner, name, memory) field_read(capture->interface->fields.owner##_##name, memory)
#define FIELD32(owner, name, memory) ((uint32_t)FIELD(owner, name, memory))
#define SIZE(owner, any_field) (capture->interface->fields.owner##_##any_field.owner_size)

block_request_list block_requests(const struct interface *interface, void *arguments, struct arena *arena)
{
    block_request_list requests = {0};
    const struct known_fields *fields = &interface->fields;
    if (!fields->AllocMemArgs_chunks.width) {
        const struct known_field three[][3] = {
            [BLOCK_HOT_CODE] = {fields->AllocMemArgs_hotCodeSize, fields->AllocMemArgs_hotCodeBlock,
                                fields->AllocMemArgs_hotCodeBlockRW},
            [BLOCK_COLD_CODE] = {fields->AllocMemArgs_coldCodeSize, fields->AllocMemArgs_coldCodeBlock,
                                 fields->AllocMemArgs_coldCodeBlockRW},
            [BLOCK_DATA] = {fields->AllocMemArgs_roDataSize, fields->AllocMemArgs_roDataBlock,
                            fields->AllocMemArgs_roDataBlockRW},
        };
        for (enum block_role role = 0; role < COUNT_OF(three); role++)
            arena_push(arena, &requests,
                       (struct block_request){role, (uint32_t)field_read(three[role][0], arguments), arguments,
                                              three[role][1], three[role][2]});
        return requests;
    }
    uint8_t *chunk = as_pointer(field_read(fields->AllocMemArgs_chunks, arguments));
    for (uint64_t left = field_read(fields->AllocMemArgs_chunksCount, arguments); left; left--) {
        uint64_t flags = field_read(fields->AllocMemChunk_flags, chunk);
        enum block_role role = flags & interface->constants.CORJIT_ALLOCMEM_HOT_CODE    ? BLOCK_HOT_CODE
                               : flags & interface->constants.CORJIT_ALLOCMEM_COLD_CODE ? BLOCK_COLD_CODE
                                                                                        : BLOCK_DATA;
        arena_push(arena, &requests,
                   (struct block_request){role, (uint32_t)field_read(fields->AllocMemChunk_size, chunk), chunk,
                                          fields->AllocMemChunk_block, fields->AllocMemChunk_blockRW});
        chunk += fields->AllocMemChunk_size.owner_size;
    }
    return requests;
}

static void take_blocks(struct capture *capture, const struct call *call)
{
    block_request_list requests = block_requests(capture->interface, POINTER_ARGUMENT(call, arguments), capture->arena);
    capture->output.blocks.count = 0;
    for (enum block_role role = BLOCK_HOT_CODE; role <= BLOCK_DATA; role++)
        vector_each (request, &requests)
            if (request->role == role && request->size)
                arena_push(capture->arena, &capture->output.blocks,
                           (struct block){role, request->size, request->size,
                                          field_read(request->address, request->owner),
                                          as_pointer(field_read(request->writable, request->owner))});
}

static void take_gc_info(struct capture *capture, const struct call *call)
{
    capture->output.gc_info = as_pointer(call->frame[0]);
    capture->output.gc_info_size = (uint32_t)ARGUMENT(call, size);
}

// Some arguments can only repeat what is known. They are kept where they are not as they must be.
static void expect(struct capture *capture, const char *what, enum output_part part, uint64_t given, uint64_t expected)
{
    if (given != expected)
        notify_number(&capture->output, what, part, given - expected, capture->arena);
}

static uint64_t address_of(const struct output *output, enum block_role role)
{
    vector_each (block, &output->blocks)
        if (block->role == role)
            return block->address;
    return 0;
}

static void take_unwind_info(struct capture *capture, const struct call *call)
{
    uint32_t size = ARGUMENT(call, bytes) ? (uint32_t)ARGUMENT(call, size) : 0;
    expect(capture, "allocUnwindInfo's hot code is off by", OUTPUT_UNWIND, ARGUMENT(call, hot),
           address_of(&capture->output, BLOCK_HOT_CODE));
    if (ARGUMENT(call, cold))
        expect(capture, "allocUnwindInfo's cold code is off by", OUTPUT_UNWIND, ARGUMENT(call, cold),
               address_of(&capture->output, BLOCK_COLD_CODE));
    expect(capture, "allocUnwindInfo has no bytes, but the size", OUTPUT_UNWIND, (uint32_t)ARGUMENT(call, size), size);
    arena_push(capture->arena, &capture->output.unwind_infos,
               (struct unwind_info){ARGUMENT(call, cold) != 0, (uint32_t)ARGUMENT(call, start),
                                    (uint32_t)ARGUMENT(call, end), (uint32_t)ARGUMENT(call, kind), size,
                                    arena_copy(capture->arena, POINTER_ARGUMENT(call, bytes), size)});
}

// The JIT gives the ends of the regions in the fields that are named for their lengths.
static void take_eh_clause(struct capture *capture, const struct call *call)
{
    const void *clause = POINTER_ARGUMENT(call, clause);
    arena_push(capture->arena, &capture->output.eh_clauses,
               (struct eh_clause){
                   FIELD32(CORINFO_EH_CLAUSE, Flags, clause), FIELD32(CORINFO_EH_CLAUSE, TryOffset, clause),
                   FIELD32(CORINFO_EH_CLAUSE, TryLength, clause), FIELD32(CORINFO_EH_CLAUSE, HandlerOffset, clause),
                   FIELD32(CORINFO_EH_CLAUSE, HandlerLength, clause), FIELD32(CORINFO_EH_CLAUSE, ClassToken, clause)});
}

// The length of an array that the JIT hands over.
static uint32_t length_of(const void *array, uint64_t count)
{
    return array ? (uint32_t)count : 0;
}

static void take_boundaries(struct capture *capture, const struct call *call)
{
    const uint8_t *item = POINTER_ARGUMENT(call, mappings);
    for (uint32_t left = length_of(item, ARGUMENT(call, count)); left; left--, item += SIZE(OffsetMapping, source))
        arena_push(capture->arena, &capture->output.boundaries,
                   (struct boundary){FIELD32(OffsetMapping, nativeOffset, item), FIELD32(OffsetMapping, ilOffset, item),
                                     FIELD32(OffsetMapping, source, item)});
}

static uint32_t fold_fields(const field_list *fields, const void *owner)
{
    uint32_t folded = 0;
    vector_each (field, fields)
        folded = folded * 0x01000193U + (uint32_t)field_read(*field, owner);
    return folded;
}

static void take_variables(struct capture *capture, const struct call *call)
{
    const struct interface *interface = capture->interface;
    const uint8_t *item = POINTER_ARGUMENT(call, variables);
    for (uint32_t left = length_of(item, ARGUMENT(call, count)); left; left--, item += SIZE(NativeVarInfo, loc)) {
        const uint8_t *location = item + interface->fields.NativeVarInfo_loc.offset;
        struct variable_range range = {FIELD32(NativeVarInfo, startOffset, item),
                                       FIELD32(NativeVarInfo, endOffset, item), FIELD32(NativeVarInfo, varNumber, item),
                                       FIELD32(VarLoc, vlType, location),
                                       .other = fold_fields(&interface->other_variable_fields, item)};
        uint64_t words = range.location_kind < interface->location_words.count
                             ? MIN(interface->location_words.items[range.location_kind], LOCATION_WORDS)
                             : LOCATION_WORDS;
        for (unsigned i = 0; i < words; i++)
            range.location[i] =
                (uint32_t)read_number(location + interface->fields.VarLoc_location.offset + 4 * (size_t)i, 4);
        arena_push(capture->arena, &capture->output.variables, range);
    }
}

static void take_rich_mappings(struct capture *capture, const struct call *call)
{
    bool has_offsets = capture->interface->has_call_offsets;
    const uint8_t *item = POINTER_ARGUMENT(call, nodes);
    for (uint32_t left = length_of(item, ARGUMENT(call, nodeCount)); left; left--, item += SIZE(InlineTreeNode, Method))
        arena_push(capture->arena, &capture->output.inline_tree,
                   (struct inline_node){FIELD(InlineTreeNode, Method, item),
                                        has_offsets ? FIELD32(InlineTreeNode, ILOffset, item) : IL_NO_MAPPING,
                                        FIELD32(InlineTreeNode, Child, item), FIELD32(InlineTreeNode, Sibling, item),
                                        fold_fields(&capture->interface->other_inline_node_fields, item)});
    item = POINTER_ARGUMENT(call, mappings);
    for (uint32_t left = length_of(item, ARGUMENT(call, mappingCount)); left;
         left--, item += SIZE(RichOffsetMapping, Source))
        arena_push(capture->arena, &capture->output.rich_mappings,
                   (struct rich_mapping){
                       FIELD32(RichOffsetMapping, NativeOffset, item), FIELD32(RichOffsetMapping, Inlinee, item),
                       FIELD32(RichOffsetMapping, ILOffset, item), FIELD32(RichOffsetMapping, Source, item)});
}

// A metric is a 4-byte integer, or 8 bytes that are an integer or a double. No metric is a denormal, which tells them
// apart.
static void take_metric(struct capture *capture, const struct call *call)
{
    const char *name = POINTER_ARGUMENT(call, key);
    uint64_t size = ARGUMENT(call, size);
    if (ends_with(name, "Name") || (size != sizeof(int32_t) && size != sizeof(double)))
        return;
    uint64_t bits = read_number(POINTER_ARGUMENT(call, value), (unsigned)size);
    struct reported_metric metric = {arena_string(capture->arena, name),
                                     size == sizeof(int32_t) ? (int32_t)bits : (double)bits};
    if (bits >> 52)
        memcpy(&metric.value, &bits, sizeof bits);
    arena_push(capture->arena, &capture->output.reported_metrics, metric);
}

static void begin_inlining(struct capture *capture, const struct call *call)
{
    capture->inlinee = ARGUMENT(call, inlinee);
    capture->notifications_before_inlinee = capture->output.notifications.count;
}

static void take_inlining(struct capture *capture, const struct call *call)
{
    const struct interface *interface = capture->interface;
    uint64_t inliner = ARGUMENT(call, inliner), inlinee = ARGUMENT(call, inlinee);
    uint32_t decision = (uint32_t)ARGUMENT(call, decision);
    if (decision == interface->constants.INLINE_PASS && inliner && inlinee)
        arena_push(capture->arena, &capture->output.inlined_calls, (struct inlined_call){inliner, inlinee});
    else if (decision == interface->constants.INLINE_NEVER)
        forget_last_mark(&capture->output, interface, inlinee);
    if ((int32_t)decision < 0 && capture->inlinee == inlinee)
        forget_failed_inline(&capture->output, interface, capture->notifications_before_inlinee);
    capture->inlinee = 0;
}

// The JIT may now start again without optimizing, and nothing that it has made counts.
static void give_up(struct capture *capture, UNUSED const struct call *call)
{
    capture->output = (struct output){.target = capture->output.target, .ahead_of_time = capture->output.ahead_of_time};
    capture->sites.count = 0;
    capture->inlinee = 0;
}

static uint32_t field_at(const struct output *output, uint64_t address)
{
    const struct block *block = output_block_at(output, address, sizeof(uint32_t));
    return block ? (uint32_t)read_number(block->bytes + (address - block->address), sizeof(uint32_t)) : 0;
}

static void take_relocation(struct capture *capture, const struct call *call)
{
    // For an entry of a jump table, the JIT gives the writable address in place of the executable one.
    uint64_t given = ARGUMENT(call, site), site = given;
    vector_each (block, &capture->output.blocks)
        if (given - as_word(block->bytes) < block->allocated)
            site = block->address + (given - as_word(block->bytes));
    const struct block *owner = output_block_at(&capture->output, site, 1);
    if (owner)
        expect(capture, "recordRelocation's writable site is off by", OUTPUT_ALLOC, ARGUMENT(call, writableSite),
               given + as_word(owner->bytes) - owner->address);
    arena_push(capture->arena, &capture->sites, (struct relocation_site){site, field_at(&capture->output, site)});
    arena_push(capture->arena, &capture->output.relocations,
               (struct relocation){.number = (uint32_t)ARGUMENT(call, kind) & capture->interface->relocation_kind_mask,
                                   .target = ARGUMENT(call, target),
                                   .addend = (int32_t)ARGUMENT(call, addend)});
}

typedef void taker(struct capture *capture, const struct call *call);

void capture_before(struct capture *capture, const struct call *call)
{
    static taker *const takers[HOOK_COUNT] = {
        [HOOK_UNWIND] = take_unwind_info,
        [HOOK_EH_CLAUSE] = take_eh_clause,
        [HOOK_BOUNDARIES] = take_boundaries,
        [HOOK_VARIABLES] = take_variables,
        [HOOK_METRIC] = take_metric,
        [HOOK_BEGIN_INLINING] = begin_inlining,
        [HOOK_INLINING] = take_inlining,
        [HOOK_RICH_MAPPINGS] = take_rich_mappings,
        [HOOK_GIVE_UP] = give_up,
    };
    enum hook hook = call->query->traits.hook;
    if (takers[hook])
        takers[hook](capture, call);
    if (call->query->traits.comparison.compared)
        notify_call(&capture->output, call, capture->arena);
}

void capture_after(struct capture *capture, const struct call *call)
{
    static taker *const takers[HOOK_COUNT] = {
        [HOOK_CODE] = take_blocks, [HOOK_GC_INFO] = take_gc_info, [HOOK_RELOCATION] = take_relocation};
    if (takers[call->query->traits.hook])
        takers[call->query->traits.hook](capture, call);
}

// compileMethod gives one size for the hot and the cold code together. The arm64 JIT puts
// its data in the hot block, after the code; only the unwind info then tells where the hot code ends.
static bool size_code(struct capture *capture, uint32_t native_size, struct error *error)
{
    struct output *output = &capture->output;
    struct block *hot = &output->blocks.items[0];
    struct block *cold = output->blocks.count > 1 && hot[1].role == BLOCK_COLD_CODE ? &hot[1] : NULL;
    bool holds_data = target_info_of(output->target)->data_in_hot_block;
    uint32_t hot_size = !cold ? native_size : holds_data ? 0 : hot->allocated;
    vector_each (unwind, &output->unwind_infos)
        hot_size = cold && holds_data && !unwind->cold ? MAX(hot_size, unwind->end) : hot_size;
    if (hot_size > hot->allocated || hot_size > native_size || (cold && native_size - hot_size > cold->allocated))
        return fail(error, "the JIT reported %u bytes of code, which do not fit the blocks that it asked for",
                    native_size);
    hot->size = hot_size;
    if (cold)
        cold->size = native_size - hot_size;
    if (holds_data && hot->allocated > hot_size) {
        uint32_t size = hot->allocated - hot_size;
        struct block data = {BLOCK_DATA, size, size, hot->address + hot_size, hot->bytes + hot_size};
        hot->allocated = hot_size;
        arena_push(capture->arena, &output->blocks, data);
    }
    return true;
}

// Where two kinds share a number, a site in data has the first and a site in code the last.
static enum relocation_kind kind_of(const struct capture *capture, uint32_t number, bool in_data)
{
    enum relocation_kind kind = RELOCATION_UNKNOWN;
    vector_each (known, &capture->interface->relocation_numbers)
        if (known->number == number && known->architecture == capture->output.target.architecture && !(kind && in_data))
            kind = known->kind;
    return kind;
}

bool capture_finish(struct capture *capture, uint32_t native_size, struct error *error)
{
    struct output *output = &capture->output;
    if (!output->blocks.count || output->blocks.items[0].role != BLOCK_HOT_CODE)
        return fail(error, "the JIT reported success, but never asked for memory for its code");
    if (!size_code(capture, native_size, error))
        return false;
    for (size_t i = 0; i < output->relocations.count; i++) {
        struct relocation *relocation = &output->relocations.items[i];
        struct relocation_site site = capture->sites.items[i];
        const struct block *block = output_block_at(output, site.address, 1);
        relocation->block = block ? (uint32_t)(block - output->blocks.items) : UINT32_MAX;
        relocation->offset = block ? (uint32_t)(site.address - block->address) : 0;
        relocation->kind = kind_of(capture, relocation->number, block && block->role == BLOCK_DATA);
        if (relocation->kind == RELOCATION_RELATIVE32 && target_info_of(output->target)->corrects_jumps &&
            output_block_at(output, relocation->target, 0))
            relocation->addend += (int32_t)(field_at(output, site.address) - site.field);
    }
    expect(capture, "the entry point is off by", OUTPUT_ALLOC, *capture->entry_point, output->blocks.items[0].address);
    add_implied_relocations(output, capture->jit, capture->replayed, capture->arena);
    if (!output->ahead_of_time)
        forget_ahead_of_time_notifications(output);
    return true;
}

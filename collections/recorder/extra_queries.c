// Makes the recorder's extra queries. docs/architecture.md says why each is needed.
#include "collections/recorder/internal.h"

enum {
    MAX_TYPE_DEPTH = 16,
    LAYOUT_NODES = 32,
};

// Both give 0 where the release lacks the query. Only ASK adds the answer to the context.
#define PEEK(recording, query, ...) \
    recording_peek(recording, (recording)->interface->known.query, ARGUMENTS(__VA_ARGS__))
#define ASK(recording, query, ...) ask(recording, (recording)->interface->known.query, ARGUMENTS(__VA_ARGS__))

static uint64_t ask(struct recording *recording, const struct query *query, uint64_t *frame)
{
    return recording_ask(recording, query, frame) ? frame[0] : 0;
}

static bool has_answer(const struct recording *recording, const struct query *query, uint64_t class)
{
    return answers_find(&recording->answers, key_of_words(query->index, &class, 1))->entry;
}

void ask_before_gc_layout(struct recording *recording, uint64_t class)
{
    const struct interface *interface = recording->interface;
    ASK(recording, getExpectedTargetArchitecture, 0);
    if (!interface_supports(interface, FOR_GC_LAYOUTS) || has_answer(recording, interface->known.getClassSize, class) ||
        has_answer(recording, interface->known.getHeapClassSize, class))
        return;
    if (PEEK(recording, isValueClass, class))
        ASK(recording, getClassSize, class);
    else
        ASK(recording, getHeapClassSize, class);
}

// A class's RuntimeType object is frozen unless the class is collectible. A shared generic class has none, so its type
// arguments and its definition decide. The null answer for a collectible class is added to the context.
static bool is_collectible(struct recording *recording, uint64_t class, unsigned depth)
{
    if (!class || depth > MAX_TYPE_DEPTH || map_get(&recording->state.non_collectible_classes, class))
        return false;
    if (PEEK(recording, getClassAttribs, class) & recording->interface->constants.CORINFO_FLG_SHAREDINST) {
        uint64_t count = 0;
        for (uint64_t part; (part = PEEK(recording, getTypeInstantiationArgument, class, count)); count++)
            if (is_collectible(recording, part, depth + 1))
                return true;
        if (count && is_collectible(recording, PEEK(recording, getTypeDefinition, class), depth + 1))
            return true;
    } else if (!PEEK(recording, getRuntimeTypePointer, class)) {
        ASK(recording, getRuntimeTypePointer, class);
        return true;
    }
    map_put(&recording->state.non_collectible_classes, class, true);
    return false;
}

static bool method_is_collectible(struct recording *recording)
{
    const struct interface *interface = recording->interface;
    struct instantiation arguments = method_instantiation(
        interface, (const uint8_t *)recording->method_info + interface->fields.CORINFO_METHOD_INFO_args.offset);
    bool collectible = is_collectible(recording, PEEK(recording, getMethodClass, recording->method), 0);
    vector_each (class, &arguments)
        collectible = collectible || is_collectible(recording, *class, 0);
    return collectible;
}

// A JIT with fewer instruction sets takes a vector for an ordinary struct. Once for each class is enough.
static void ask_vector_layouts(struct recording *recording)
{
    const struct interface *interface = recording->interface;
    uint32_t node_size = interface->fields.CORINFO_TYPE_LAYOUT_NODE_size.owner_size;
    for (size_t i = 0, asked = recording->entries.count; i < asked; i++) {
        const struct entry *entry = recording->entries.items[i];
        if (entry->query != interface->known.isIntrinsicType->index || entry->answer_words != 1 ||
            !*entry_answer(entry) || !map_add(&recording->state.laid_out_classes, entry->words[0], true))
            continue;
        uint64_t count = LAYOUT_NODES;
        void *nodes = arena_allocate(&recording->arena, count, node_size);
        if (node_size && PEEK(recording, isValueClass, entry->words[0]))
            ASK(recording, getTypeLayout, entry->words[0], as_word(nodes), as_word(&count));
    }
}

// A JIT needs the assembly's name to match a list such as JitDisasm=assembly!*, and to head a listing.
static void ask_assembly_name(void *state)
{
    struct recording *recording = state;
    uint64_t class = ASK(recording, getMethodClass, recording->method);
    if (class && !recording->interface->known.getClassAssemblyName->problem) {
        ASK(recording, getClassAssemblyName, class);
    } else if (class) {
        uint64_t module = ASK(recording, getClassModule, class);
        uint64_t assembly = module ? ASK(recording, getModuleAssembly, module) : 0;
        if (assembly)
            ASK(recording, getAssemblyName, assembly);
    }
}

static void ask_for_borrowing(void *state)
{
    struct recording *recording = state;
    marks_add_to_context(recording);
    vector_each (callee, &recording->state.marks.made) {
        ASK(recording, canInline, recording->method, *callee);
        recording->text.size = 0;
        name_method(&recording->namer, *callee, false, &recording->text);
    }
    bool is_dynamic = recording->state.marks.module & 1;
    if (!interface_supports(recording->interface, FOR_BORROWING) || is_dynamic || method_is_collectible(recording))
        return;
    ask_vector_layouts(recording);
    marks_offer_probe(recording);
}

void ask_extra_queries(struct recording *recording)
{
    if (!recording->state.ahead_of_time)
        recording_run_trapped(recording, ask_for_borrowing, recording);
    recording_run_trapped(recording, ask_assembly_name, recording);
}

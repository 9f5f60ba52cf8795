// Makes the recorder's extra queries. docs/architecture.md says why each is needed.
#include "collections/recorder/extra_queries.h"

#include "collections/recorder/queries.h"

enum {
    MAX_TYPE_DEPTH = 16,
    LAYOUT_NODES = 32,
};

struct asking {
    struct recording *recording;
    const struct interface *interface;
    const void *info;
    uint64_t method;
};

static uint64_t peek(const struct asking *asking, const struct query *query, uint64_t *frame)
{
    return recording_peek(asking->recording, query, frame);
}

static uint64_t ask(const struct asking *asking, const struct query *query, uint64_t *frame)
{
    return recording_ask(asking->recording, query, frame) ? frame[0] : 0;
}

static struct asking asking_for(struct recording *recording, const void *info, uint64_t method)
{
    return (struct asking){recording, recording->interface, info, method};
}

static bool has_answer(const struct recording *recording, const struct query *query, uint64_t class)
{
    return answers_find(&recording->answers, key_of_words(query->index, &class, 1))->entry;
}

void ask_before_gc_layout(struct recording *recording, uint64_t class)
{
    struct asking asking = asking_for(recording, NULL, 0);
    const struct interface *interface = recording->interface;
    ask(&asking, interface->known.getExpectedTargetArchitecture, ARGUMENTS(0));
    if (!interface_supports(interface, FOR_GC_LAYOUTS) || has_answer(recording, interface->known.getClassSize, class) ||
        has_answer(recording, interface->known.getHeapClassSize, class))
        return;
    bool is_value = peek(&asking, interface->known.isValueClass, ARGUMENTS(class));
    ask(&asking, is_value ? interface->known.getClassSize : interface->known.getHeapClassSize, ARGUMENTS(class));
}

// A class's RuntimeType object is frozen unless the class is collectible. A shared generic class has none, so its type
// arguments and its definition decide. The null answer for a collectible class is added to the context.
static bool is_collectible(const struct asking *asking, uint64_t class, unsigned depth)
{
    const struct known_queries *queries = &asking->interface->known;
    struct map *non_collectible = &asking->recording->state.non_collectible_classes;
    if (!class || depth > MAX_TYPE_DEPTH || map_get(non_collectible, class))
        return false;
    bool collectible = false;
    if (!(peek(asking, queries->getClassAttribs, ARGUMENTS(class)) &
          asking->interface->constants.CORINFO_FLG_SHAREDINST)) {
        collectible = !peek(asking, queries->getRuntimeTypePointer, ARGUMENTS(class));
        if (collectible)
            ask(asking, queries->getRuntimeTypePointer, ARGUMENTS(class));
    } else {
        uint64_t count = 0;
        for (uint64_t part; !collectible && (part = peek(asking, asking->interface->known.getTypeInstantiationArgument,
                                                         ARGUMENTS(class, count)));
             count++)
            collectible = is_collectible(asking, part, depth + 1);
        if (count && !collectible)
            collectible = is_collectible(asking, peek(asking, queries->getTypeDefinition, ARGUMENTS(class)), depth + 1);
    }
    if (!collectible)
        map_put(non_collectible, class, true);
    return collectible;
}

static bool method_is_collectible(const struct asking *asking)
{
    const struct interface *interface = asking->interface;
    const uint8_t *instantiation = (const uint8_t *)asking->info + interface->fields.CORINFO_METHOD_INFO_args.offset +
                                   interface->fields.CORINFO_SIG_INFO_sigInst.offset;
    const uint64_t *arguments = as_pointer(field_read(interface->fields.CORINFO_SIG_INST_methInst, instantiation));
    uint64_t count = arguments ? field_read(interface->fields.CORINFO_SIG_INST_methInstCount, instantiation) : 0;
    bool collectible =
        is_collectible(asking, peek(asking, interface->known.getMethodClass, ARGUMENTS(asking->method)), 0);
    for (uint64_t i = 0; i < count && !collectible; i++)
        collectible = is_collectible(asking, arguments[i], 0);
    return collectible;
}

// A JIT with fewer instruction sets takes a vector for an ordinary struct. Once for each class is enough.
static void ask_vector_layouts(const struct asking *asking)
{
    const struct known_queries *queries = &asking->interface->known;
    struct recording *recording = asking->recording;
    uint32_t node_size = asking->interface->fields.CORINFO_TYPE_LAYOUT_NODE_size.owner_size;
    for (size_t i = 0, asked = recording->entries.count; i < asked; i++) {
        const struct entry *entry = recording->entries.items[i];
        if (entry->query != queries->isIntrinsicType->index || entry->answer_words != 1 || !*entry_answer(entry) ||
            map_get(&recording->state.laid_out_classes, entry->words[0]))
            continue;
        map_put(&recording->state.laid_out_classes, entry->words[0], true);
        uint64_t count = LAYOUT_NODES;
        void *nodes = arena_allocate(&recording->arena, count, node_size);
        if (node_size && peek(asking, queries->isValueClass, ARGUMENTS(entry->words[0])))
            ask(asking, queries->getTypeLayout, ARGUMENTS(entry->words[0], as_word(nodes), as_word(&count)));
    }
}

// A JIT needs the assembly's name to match a list such as JitDisasm=assembly!*, and to head a listing.
static void ask_assembly_name(void *state)
{
    const struct asking *asking = state;
    const struct known_queries *queries = &asking->interface->known;
    uint64_t class = ask(asking, asking->interface->known.getMethodClass, ARGUMENTS(asking->method));
    if (class && !queries->getClassAssemblyName->problem) {
        ask(asking, queries->getClassAssemblyName, ARGUMENTS(class));
    } else if (class) {
        uint64_t module = ask(asking, queries->getClassModule, ARGUMENTS(class));
        uint64_t assembly = module ? ask(asking, queries->getModuleAssembly, ARGUMENTS(module)) : 0;
        if (assembly)
            ask(asking, queries->getAssemblyName, ARGUMENTS(assembly));
    }
}

static void ask_for_borrowing(void *state)
{
    const struct asking *asking = state;
    struct recording *recording = asking->recording;
    marks_add_to_context(recording);
    vector_each (callee, &recording->state.marks.made) {
        ask(asking, asking->interface->known.canInline, ARGUMENTS(asking->method, callee->method));
        recording->text.size = 0;
        name_method(&recording->namer, callee->method, false, &recording->text);
    }
    if (interface_supports(asking->interface, FOR_BORROWING) && !(recording->state.marks.module & 1) &&
        !method_is_collectible(asking))
        ask_vector_layouts(asking);
}

void ask_extra_queries(struct recording *recording, const void *info)
{
    struct asking asking = asking_for(recording, info, recording->method);
    if (!recording->state.ahead_of_time)
        recording_run_trapped(recording, ask_for_borrowing, &asking);
    recording_run_trapped(recording, ask_assembly_name, &asking);
}

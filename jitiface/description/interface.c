// Loads a description: parses its ABI and its meaning, plans each method, and builds the vtables.
#include "jitiface/description/interface.h"

#include "jitiface/description/catalog.h"

#include <ctype.h>

const struct query *interface_query(const struct interface *interface, const char *name)
{
    return vector_find(query, &interface->queries, strcmp(query->name, name) == 0);
}

// A method that takes and gives only scalars and handles needs no line of meaning.
static bool infer_meaning(const struct abi_method *signature, struct method_meaning *method, struct arena *arena)
{
    bool is_void = strcmp(signature->result.name, "void") == 0;
    *method = (struct method_meaning){.name = signature->name, .traits = {.acts = true}};
    method->result = (struct declaration){.type = is_void ? NULL : signature->result.name, .name = "return"};
    method->traits.role = is_void ? ROLE_NOTIFICATION : ROLE_QUERY;
    method->traits.comparison = (struct comparison){.compared = is_void, .part = OUTPUT_NOTIFY};
    bool plain = !signature->result.pointers;
    vector_each (type, &signature->parameters) {
        const char *name = arena_printf(arena, "argument%zu", method->parameters.count + 1);
        arena_push(arena, &method->parameters, (struct declaration){.type = type->name, .name = name});
        plain &= !type->pointers;
    }
    return plain;
}

static struct query plan_method(struct interface *interface, const char *name, const struct abi_method *signature)
{
    struct arena *arena = &interface->arena;
    struct query query;
    struct error problem;
    bool has_meaning = false;
    vector_each (method, &interface->meaning.methods) {
        if (strcmp(method->name, name) != 0)
            continue;
        struct error later_problem;
        if (query_plan(&query, method, signature, &interface->meaning, &interface->abi, arena,
                       has_meaning ? &later_problem : &problem)) {
            query.line = method;
            return query;
        }
        has_meaning = true;
    }
    struct method_meaning inferred;
    if (!has_meaning && signature && infer_meaning(signature, &inferred, arena) &&
        query_plan(&query, &inferred, signature, &interface->meaning, &interface->abi, arena, &problem)) {
        query.compared = query.key;
        return query;
    }
    return (struct query){.name = name,
                          .traits = {.role = ROLE_UNDESCRIBED, .acts = true},
                          .problem = arena_string(arena, has_meaning ? problem.message : "no line gives its meaning")};
}

// Takes the first line of meaning that fits, and that says of every argument whether it is compared. In an older
// stored description, that can be a later line than the one that gave the key.
static void plan_comparison(struct interface *interface, struct query *query, const struct abi_method *signature)
{
    const struct meaning *meaning = &interface->current_meaning;
    struct error problem = {""}, later_problem;
    vector_each (method, &meaning->methods) {
        if (query->problem || strcmp(method->name, query->name) != 0)
            continue;
        query->traits.comparison = (struct comparison){0};
        if (query_plan_comparison(query, method, signature, meaning, &interface->abi, &interface->arena,
                                  *problem.message ? &later_problem : &problem))
            return;
    }
    if (!*problem.message || query->traits.role != ROLE_NOTIFICATION)
        return;
    query->not_accounted = arena_string(&interface->arena, problem.message);
    size_t described = 0;
    for (size_t i = 0; i < query->key.count; i += 1 + query->key.items[i].body)
        described++;
    // Until its line says otherwise, all of it is compared, if the line describes all of it.
    query->traits.comparison =
        (struct comparison){.compared = described == query->parameter_count, .part = OUTPUT_NOTIFY};
    query->compared = query->key;
}

static bool plan_methods(struct interface *interface, struct error *error)
{
    const struct abi_class *info = abi_class(&interface->abi, "ICorJitInfo");
    const struct abi_class *compiler = abi_class(&interface->abi, "ICorJitCompiler");
    const struct abi_method *compile = abi_method(compiler, "compileMethod");
    const struct abi_method *set_target_os = abi_method(compiler, "setTargetOS");
    if (!info || !compile || compile->parameters.count != COMPILE_NATIVE_SIZE || !set_target_os)
        return fail(error, "ICorJitInfo, or ICorJitCompiler's compileMethod or setTargetOS, is missing or has changed");
    interface->compile_slot = (unsigned)(compile - compiler->methods.items);
    interface->set_target_os_slot = (unsigned)(set_target_os - compiler->methods.items);

    vector_each (signature, &info->methods) {
        struct query query = plan_method(interface, signature->name, signature);
        plan_comparison(interface, &query, signature);
        arena_push(&interface->arena, &interface->queries, query);
    }
    arena_push(&interface->arena, &interface->queries, plan_method(interface, "request", NULL));
    struct query marked = plan_method(interface, "markedEarlier", NULL);
    if (!marked.problem)
        arena_push(&interface->arena, &interface->queries, marked);
    for (size_t i = 0; i < interface->queries.count; i++)
        interface->queries.items[i].index = (uint16_t)i;
    interface->request = &interface->queries.items[info->methods.count];
    interface->marked_earlier = marked.problem ? NULL : interface->request + 1;
    return vtable_build(&interface->info_vtable, info, &interface->arena, error) &&
           vtable_build(&interface->compiler_vtable, compiler, &interface->arena, error);
}

// The host is called before the JIT's GUID is known, so it is the one class that no description can change.
static bool check_host(const struct interface *interface, struct error *error)
{
    static const char *const expected[] = {
        "allocateMemory",        "freeMemory",   "getIntConfigValue", "getStringConfigValue",
        "freeStringConfigValue", "allocateSlab", "freeSlab"};
    const struct abi_class *host = abi_class(&interface->abi, "ICorJitHost");
    bool same = host && host->methods.count == COUNT_OF(expected);
    for (size_t i = 0; same && i < COUNT_OF(expected); i++)
        same = strcmp(host->methods.items[i].name, expected[i]) == 0;
    return same || fail(error, "ICorJitHost is missing, or does not have the seven methods that replay provides");
}

static void find_relocations(struct interface *interface)
{
    const struct abi_class *info = abi_class(&interface->abi, "ICorJitInfo");
    interface->relocation_kind_mask = UINT16_MAX;
    vector_each (query, &interface->queries) {
        if (query->traits.hook != HOOK_RELOCATION || query->index >= info->methods.count)
            continue;
        struct abi_type kind = info->methods.items[query->index].parameters.items[query->position.kind - 1];
        if (abi_type_size(&interface->abi, kind) > sizeof(uint16_t))
            interface->relocation_kind_mask = UINT32_MAX;
    }
    vector_each (relocation, &interface->meaning.relocations) {
        const struct abi_constant *constant = NULL;
        vector_each (name, &relocation->constants)
            constant = constant ? constant : abi_constant(&interface->abi, NULL, *name);
        if (constant)
            arena_push(
                &interface->arena, &interface->relocation_numbers,
                (struct relocation_number){relocation->architecture, (uint32_t)constant->value, relocation->kind});
    }
}

static void find_machines(struct interface *interface)
{
    for (enum architecture i = 0; i < ARCHITECTURE_COUNT; i++) {
        const struct abi_constant *constant = abi_constant(&interface->abi, NULL, target_infos[i].constant);
        interface->machines[i] = constant ? (uint32_t)constant->value : target_infos[i].pe_machine;
    }
}

enum architecture interface_architecture(const struct interface *interface, uint64_t machine)
{
    for (enum architecture i = 0; i < ARCHITECTURE_COUNT; i++)
        if (interface->machines[i] == machine)
            return i;
    return ARCHITECTURE_UNKNOWN;
}

static void find_type_names(struct interface *interface)
{
    static const char *const respelled[][2] = {{"byte", "sbyte"},        {"ubyte", "byte"},
                                               {"nativeint", "nint"},    {"nativeuint", "nuint"},
                                               {"valueclass", "struct"}, {"refany", "typedbyref"}};
    for (size_t type = 0; type < COUNT_OF(interface->type_names); type++) {
        const char *constant = abi_constant_name(&interface->abi, "CorInfoType", type);
        char *name =
            arena_string(&interface->arena, constant && strchr(constant, '_') ? strrchr(constant, '_') + 1 : "?");
        for (char *at = name; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        interface->type_names[type] = name;
        for (size_t i = 0; i < COUNT_OF(respelled); i++)
            if (strcmp(name, respelled[i][0]) == 0)
                interface->type_names[type] = respelled[i][1];
    }
}

// A stored description always defines the keys and answers of its contexts. But the constants, and what is compared,
// come from this version's built-in meaning.
static bool parse_current_meaning(struct interface *interface, struct error *error)
{
    if (ends_with(interface->text, builtin_meaning)) {
        interface->current_meaning = interface->meaning;
        return true;
    }
    const char *abi = builtin_abi_for(interface->abi.guid);
    const char *own_lines = abi ? strstr(abi, "\nmeaning\n") : NULL;
    const char *text =
        arena_printf(&interface->arena, "%s\n%s\n%s", interface->text, own_lines ? own_lines : "", builtin_meaning);
    struct scanner scanner = scanner_of(text, &interface->arena, error);
    struct abi unused;
    return abi_parse(&unused, &scanner) && meaning_parse(&interface->current_meaning, &scanner);
}

struct interface *interface_load(const char *text, struct error *error)
{
    if (strlen(text) > MAX_DESCRIPTION_BYTES) {
        fail(error, "the description is larger than the limit of %d bytes", MAX_DESCRIPTION_BYTES);
        return NULL;
    }
    struct interface *interface = allocate_zeroed(1, sizeof *interface);
    interface->text = arena_string(&interface->arena, text);
    interface->hash = hash_bytes(text, strlen(text));
    struct scanner scanner = scanner_of(text, &interface->arena, error);
    if (!abi_parse(&interface->abi, &scanner) || !meaning_parse(&interface->meaning, &scanner) ||
        !parse_current_meaning(interface, error) || !plan_methods(interface, error) || !check_host(interface, error) ||
        !known_resolve(interface, error)) {
        interface_free(interface);
        return NULL;
    }
    const struct meaning *meaning = &interface->current_meaning;
    interface->location_words = *meaning_constant(meaning, "location-words");
    interface->pgo_item_sizes = *meaning_constant(meaning, "pgo-item-sizes");
    interface->pgo_item_alignments = *meaning_constant(meaning, "pgo-item-alignments");
    interface->other_variable_fields = unknown_fields(interface, "NativeVarInfo");
    interface->other_inline_node_fields = unknown_fields(interface, "InlineTreeNode");
    interface->has_call_offsets = meaning_lists(meaning, "InlineTreeNode", FIELDS_COMPARED, "ILOffset");
    find_relocations(interface);
    find_machines(interface);
    find_type_names(interface);
    return interface;
}

void interface_free(struct interface *interface)
{
    if (!interface)
        return;
    vtable_free(&interface->info_vtable);
    vtable_free(&interface->compiler_vtable);
    arena_free(&interface->arena);
    free(interface);
}

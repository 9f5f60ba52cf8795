// Loads a description: parses both halves, plans each method, and finds what our own code refers to.
#include "jitiface/description/interface.h"

#include "jitiface/description/catalog.h"

#include <ctype.h>

const struct query *interface_query(const struct interface *interface, const char *name)
{
    vector_each (query, &interface->queries)
        if (strcmp(query->name, name) == 0)
            return query;
    return NULL;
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
                       has_meaning ? &later_problem : &problem))
            return query;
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

// The first line that fits and accounts for every argument applies. It may come after the line that gave the key, as
// in a description that was stored before its notifications were accounted for.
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
    if (!info || !compile || compile->parameters.count != 5 || !set_target_os)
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

static bool find_query(const struct interface *interface, const char *name, const struct query **query,
                       struct error *error)
{
    *query = interface_query(interface, name);
    if (*query && !(*query)->problem)
        return true;
    return fail(error, "replay cannot work without %s, but %s", name, *query ? (*query)->problem : "it is missing");
}

static struct known_field known_field(const struct abi *abi, const struct abi_struct *owner,
                                      const struct abi_field *field)
{
    if (!field || field->offset == owner->size)
        return (struct known_field){0};
    uint32_t width = abi_type_size(abi, field->type) * MAX(field->type.length, 1);
    return (struct known_field){field->offset, width, owner->size};
}

static bool find_known(struct interface *interface, struct error *error)
{
    static const struct {
        const char *name;
        size_t member;
    } queries[] = {
#define X(name) {#name, offsetof(struct interface, known.name)},
        KNOWN_QUERIES(X)
#undef X
    };
    static const struct {
        const char *owner, *name; // No owner, for a constant.
        size_t member;
        bool required;
    } items[] = {
#define REQUIRED(owner, name) {#owner, #name, offsetof(struct interface, fields.owner##_##name), true},
#define OPTIONAL(owner, name) {#owner, #name, offsetof(struct interface, fields.owner##_##name), false},
#define REQUIRED_CONSTANT(name) {NULL, #name, offsetof(struct interface, constants.name), true},
#define OPTIONAL_CONSTANT(name) {NULL, #name, offsetof(struct interface, constants.name), false},
        KNOWN_FIELDS(REQUIRED, OPTIONAL) KNOWN_CONSTANTS(REQUIRED_CONSTANT, OPTIONAL_CONSTANT)};

    for (size_t i = 0; i < COUNT_OF(queries); i++)
        if (!find_query(interface, queries[i].name, (void *)((char *)interface + queries[i].member), error))
            return false;
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        void *member = (char *)interface + items[i].member;
        const struct abi_struct *owner = items[i].owner ? abi_struct(&interface->abi, items[i].owner) : NULL;
        const struct abi_field *field = abi_field(owner, items[i].name);
        const struct abi_constant *constant =
            items[i].owner ? NULL : abi_constant(&interface->abi, NULL, items[i].name);
        if (field)
            *(struct known_field *)member = known_field(&interface->abi, owner, field);
        else if (constant)
            *(uint64_t *)member = constant->value;
        else if (items[i].required)
            return fail(error, "replay cannot work without %s%s%s, but it is missing",
                        items[i].owner ? items[i].owner : "", items[i].owner ? "." : "", items[i].name);
    }
    if (!interface->fields.AllocMemArgs_hotCodeBlockRW.width && !interface->fields.AllocMemChunk_blockRW.width)
        return fail(error, "AllocMemArgs has neither of the two forms that replay knows");
    interface->can_inline = interface_query(interface, "canInline");
    interface->marked_earlier = interface_query(interface, "markedEarlier");
    return find_query(interface, "request", &interface->request, error);
}

// `list` is the offset of a `name_list` in `struct struct_meaning`.
static bool is_listed(const struct interface *interface, size_t list, const char *owner, const char *field)
{
    vector_each (meaning, &interface->current_meaning.structs)
        if (strcmp(meaning->name, owner) == 0 && name_list_has((const void *)((const char *)meaning + list), field))
            return true;
    return false;
}

static void find_other_fields(struct interface *interface, const char *name, field_list *others)
{
    static const char *const known[] = {
#define X(owner, name) #owner "." #name,
        KNOWN_FIELDS(X, X)
#undef X
    };
    const struct abi_struct *owner = abi_struct(&interface->abi, name);
    vector_each (field, &owner->fields) {
        const char *full_name = arena_printf(&interface->arena, "%s.%s", name, field->name);
        bool other = !field->type.pointers && !field->type.length && value_type(field->type.name) &&
                     !is_listed(interface, offsetof(struct struct_meaning, ignored), name, field->name);
        for (size_t i = 0; i < COUNT_OF(known); i++)
            other &= strcmp(known[i], full_name) != 0;
        if (other)
            arena_push(&interface->arena, others, known_field(&interface->abi, owner, field));
    }
}

static void find_relocations(struct interface *interface)
{
    const struct abi_method *record = abi_method(abi_class(&interface->abi, "ICorJitInfo"), "recordRelocation");
    bool is_wide = record && record->parameters.count > 3 &&
                   abi_type_size(&interface->abi, record->parameters.items[3]) > sizeof(uint16_t);
    interface->relocation_kind_mask = is_wide ? UINT32_MAX : UINT16_MAX;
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

// A stored description gives the keys and answers of its contexts for ever, but what is compared is today's choice.
static bool parse_current_meaning(struct interface *interface, struct error *error)
{
    if (interface->meaning.digest_version == DIGEST_VERSION) {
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
        !find_known(interface, error)) {
        interface_free(interface);
        return NULL;
    }
    find_other_fields(interface, "NativeVarInfo", &interface->other_variable_fields);
    find_other_fields(interface, "InlineTreeNode", &interface->other_inline_node_fields);
    interface->has_call_offsets =
        is_listed(interface, offsetof(struct struct_meaning, compared), "InlineTreeNode", "ILOffset");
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

// Looks up the names of the registry in one description, and notes the features that each missing name turns off.
#include "jitiface/description/interface.h"

#include "support/print.h"

// `problem` completes a sentence about the name.
static bool note_missing(struct interface *interface, const char *name, const char *problem, unsigned features,
                         struct error *error)
{
    static const char *const texts[] = {FEATURES(AS_NAME)};
    if (features & REQUIRED)
        return fail(error, "replay cannot work without %s, but it %s", name, problem);
    for (unsigned i = 0; i < FEATURE_COUNT; i++) {
        if (!(features >> i & 1))
            continue;
        const char *warning = arena_printf(&interface->arena, "%s %s, which turns off %s", name, problem, texts[i]);
        arena_push(&interface->arena, &interface->missing, (struct missing_name){1U << i, warning});
    }
    interface->features_off |= features;
    return true;
}

// `names` has a space between each two.
static bool has_parameters(const struct method_meaning *line, const char *names)
{
    vector_each (parameter, &line->parameters) {
        size_t length = strcspn(names, " ");
        if (strlen(parameter->name) != length || memcmp(parameter->name, names, length) != 0)
            return false;
        names += length + (names[length] == ' ');
    }
    return !*names;
}

// NULL where our code can use the query.
static const char *query_problem(const struct query *query, const char *parameters, struct arena *arena)
{
    if (!query)
        return "is missing";
    if (query->problem)
        return arena_printf(arena, "is undescribed (%s)", query->problem);
    if (parameters && !(query->line && has_parameters(query->line, parameters)))
        return arena_printf(arena, "does not take (%s)", parameters);
    return NULL;
}

static bool resolve_queries(struct interface *interface, struct error *error)
{
    static const struct query absent = {
        .traits.role = ROLE_UNDESCRIBED, .index = UINT16_MAX, .name = "", .problem = "it is missing"};
    static const struct {
        const char *name, *parameters;
        unsigned features;
        size_t member;
    } rows[] = {
#define X(name, parameters, features) {#name, parameters, features, KNOWN(name)},
        KNOWN_QUERIES(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct query *query = interface_query(interface, rows[i].name);
        const char *problem = query_problem(query, rows[i].parameters, &interface->arena);
        *(const struct query **)((char *)&interface->known + rows[i].member) = problem ? &absent : query;
        if (problem && !note_missing(interface, rows[i].name, problem, rows[i].features, error))
            return false;
    }
    // .NET 8 reaches an assembly's name by way of the module.
    return !interface->known.getClassAssemblyName->problem || !interface->known.getClassModule->problem ||
           note_missing(interface, "getClassAssemblyName", "is missing or has changed", FOR_EXTRA_QUERIES, error);
}

static const struct field_row {
    const char *owner, *name;
    unsigned features;
    size_t member;
} field_rows[] = {
#define X(owner, name, features) {#owner, #name, features, offsetof(struct known_fields, owner##_##name)},
    KNOWN_FIELDS(X)
#undef X
};

static struct known_field locate(const struct abi *abi, const struct abi_struct *owner, const struct abi_field *field)
{
    if (!field || field->offset == owner->size)
        return (struct known_field){.owner_size = owner ? owner->size : 0};
    uint32_t width = abi_type_size(abi, field->type) * MAX(field->type.length, 1);
    return (struct known_field){field->offset, width, owner->size};
}

static bool resolve_fields(struct interface *interface, struct error *error)
{
    for (const struct field_row *row = field_rows; row < field_rows + COUNT_OF(field_rows); row++) {
        const struct abi_struct *owner = abi_struct(&interface->abi, row->owner);
        const struct abi_field *field = abi_field(owner, row->name);
        *(struct known_field *)((char *)&interface->fields + row->member) = locate(&interface->abi, owner, field);
        if (!field && !note_missing(interface, arena_printf(&interface->arena, "%s.%s", row->owner, row->name),
                                    "is missing", row->features, error))
            return false;
    }
    return interface->fields.AllocMemArgs_hotCodeBlockRW.width || interface->fields.AllocMemChunk_blockRW.width ||
           fail(error, "AllocMemArgs has neither of the two forms that replay knows");
}

static bool find_constant(const struct interface *interface, const char *name, uint64_t *value)
{
    const struct abi_constant *constant = abi_constant(&interface->abi, NULL, name);
    const number_list *given = meaning_constant(&interface->current_meaning, name);
    *value = constant ? constant->value : given->count ? given->items[0] : starts_with(name, "CORJIT_FLAG_") ? 64 : 0;
    return constant || given->count;
}

static bool resolve_constants(struct interface *interface, struct error *error)
{
    static const struct {
        const char *name;
        unsigned features;
        size_t member;
    } rows[] = {
#define X(name, features) {#name, features, offsetof(struct known_constants, name)},
        KNOWN_CONSTANTS(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (!find_constant(interface, rows[i].name, (uint64_t *)((char *)&interface->constants + rows[i].member)) &&
            !note_missing(interface, rows[i].name, "is missing", rows[i].features, error))
            return false;
    return true;
}

bool known_resolve(struct interface *interface, struct error *error)
{
    const char *problem = query_problem(interface->request, NULL, &interface->arena);
    return (!problem || note_missing(interface, "request", problem, REQUIRED, error)) &&
           resolve_queries(interface, error) && resolve_fields(interface, error) && resolve_constants(interface, error);
}

void interface_warn(const struct interface *interface, unsigned features, const char *source)
{
    vector_each (missing, &interface->missing)
        if (missing->feature & features)
            print_warning("%s: %s", source, missing->warning);
}

field_list unknown_fields(struct interface *interface, const char *owner)
{
    field_list unknown = {0};
    const struct abi_struct *layout = abi_struct(&interface->abi, owner);
    for (size_t i = 0; layout && i < layout->fields.count; i++) {
        const struct abi_field *field = &layout->fields.items[i];
        bool wanted = !field->type.pointers && !field->type.length && value_type(field->type.name) &&
                      !meaning_lists(&interface->current_meaning, owner, FIELDS_IGNORED, field->name);
        for (size_t row = 0; row < COUNT_OF(field_rows); row++)
            wanted &= strcmp(field_rows[row].owner, owner) != 0 || strcmp(field_rows[row].name, field->name) != 0;
        if (wanted)
            arena_push(&interface->arena, &unknown, locate(&interface->abi, layout, field));
    }
    return unknown;
}

// Builds a method's plans. Wherever the meaning and the ABI disagree, or a pointer has no meaning, there is no plan:
// the method is undescribed, which is safe, where a guess would not be.
#include "jitiface/description/plan.h"

enum {
    MAX_DEPTH = 12,
    MAX_STEPS = 2000,
    MAX_VISITS = 20000,
};

struct planner {
    const struct meaning *meaning;
    const struct abi *abi;
    const struct method_meaning *method;
    bool for_key;
    bool for_comparison; // With `for_key`: leaves out the fields that are hooked or ignored.
    unsigned depth, visits;
    // A narrow value may be copied as 8 bytes if those end within this many bytes of the frame, pointee or element.
    // That overwrites the next fields, so an answer does it only in memory that it fills completely and in order.
    uint32_t extent;
    VECTOR(struct step) steps;
    struct arena *arena;
    struct error *error;
};

// Where a declaration stands: in the frame, or in a struct that starts at `base`.
struct scope {
    const struct abi_struct *layout;
    uint32_t base;
    const char *prefix;
};

// Which fields of a struct to take. With neither list, a key takes all but the unkeyed ones, and an answer all.
struct selection {
    const word_list *only, *except;
};

static size_t add_step(struct planner *planner, struct step step)
{
    vector_push(&planner->steps, step);
    return planner->steps.count - 1;
}

static void close_step(struct planner *planner, size_t index)
{
    planner->steps.items[index].body = (uint16_t)(planner->steps.count - index - 1);
}

static const char *joined(struct planner *planner, const char *prefix, const char *name)
{
    return *prefix ? arena_printf(planner->arena, "%s.%s", prefix, name) : name;
}

static bool typed_source(struct planner *planner, const char *type, const char *name, struct source *source)
{
    // A struct that holds just one number stands for it.
    const struct abi_struct *wrapper = type ? abi_struct(planner->abi, type) : NULL;
    if (wrapper && wrapper->fields.count == 1 && !wrapper->fields.items[0].offset)
        type = wrapper->fields.items[0].type.name;
    const struct value_type *value = type ? value_type(type) : NULL;
    if (!value)
        return fail(planner->error, "%s is not a number", name);
    source->width = value->width;
    source->is_signed = value->kind == VALUE_SIGNED;
    return true;
}

static bool field_source(struct planner *planner, struct scope scope, const char *path, struct source *source)
{
    *source = (struct source){.from = SOURCE_FIELD, .offset = scope.base};
    char *rest = arena_string(planner->arena, path);
    for (const struct abi_struct *layout = scope.layout;;) {
        const struct abi_field *field = abi_field(layout, strsep(&rest, "."));
        if (!layout || !field || field->type.pointers || field->offset >= layout->size)
            return fail(planner->error, "its struct has no number %s", path);
        source->offset += field->offset;
        if (!rest)
            return typed_source(planner, field->type.name, path, source);
        layout = abi_struct(planner->abi, field->type.name);
    }
}

static bool argument_source(struct planner *planner, const char *text, struct source *source)
{
    bool pointee = *text == '*';
    const char *name = text + pointee;
    *source = (struct source){.from = pointee ? SOURCE_ARGUMENT_POINTEE : SOURCE_ARGUMENT};
    if (strcmp(text, "return") == 0)
        return typed_source(planner, planner->method->result.type, text, source);
    vector_each (parameter, &planner->method->parameters) {
        source->offset += sizeof(uint64_t);
        if (strcmp(parameter->name, name) == 0 && parameter->hooked)
            return typed_source(planner, "u32", name, source);
        if (strcmp(parameter->name, name) == 0 && !parameter->count &&
            pointee == (parameter->direction != DIRECTION_NONE))
            return typed_source(planner, parameter->type, name, source);
    }
    return fail(planner->error, "no parameter gives the number %s", text);
}

static bool find_source(struct planner *planner, struct scope scope, const char *text, struct source *source)
{
    static const char *const rules[] = {
        [SOURCE_GC_LAYOUT] = "@gc-layout", [SOURCE_PATCHPOINT] = "@patchpoint", [SOURCE_PGO_DATA] = "@pgo-data"};
    *source = (struct source){0};
    if (!text)
        return true;
    for (unsigned i = SOURCE_GC_LAYOUT; i < COUNT_OF(rules); i++)
        if (strcmp(text, rules[i]) == 0)
            source->from = i;
    if (source->from)
        return true;
    return scope.layout ? field_source(planner, scope, text, source) : argument_source(planner, text, source);
}

static bool plan_struct(struct planner *planner, struct scope scope, struct selection selection);

// A value, a string or a struct that lies at `offset`.
static bool plan_inline(struct planner *planner, const char *type, uint32_t offset, const char *name,
                        struct selection selection)
{
    if (planner->steps.count > MAX_STEPS || planner->depth > MAX_DEPTH || planner->visits++ > MAX_VISITS)
        return fail(planner->error, "its structs nest deeper than %d or hold more than %d values", MAX_DEPTH,
                    MAX_STEPS);
    const struct value_type *value = value_type(type);
    struct step step = {.offset = offset, .name = name};
    if (value) {
        step.code = (enum step_code)(STEP_VALUE1 + __builtin_ctz(value->width));
        step.size = value->width;
        step.kind = value->kind;
        step.run = value->width == sizeof(uint64_t) || offset + sizeof(uint64_t) <= planner->extent;
    } else if (strcmp(type, "string") == 0) {
        step = (struct step){STEP_ARRAY,  .offset = offset, .size = 1, VALUE_TEXT, .source.from = SOURCE_TERMINATOR,
                             .name = name};
    } else {
        struct scope scope = {abi_struct(planner->abi, type), offset, name};
        return scope.layout ? plan_struct(planner, scope, selection)
                            : fail(planner->error, "the layout of %s is not known", type);
    }
    add_step(planner, step);
    return true;
}

static uint32_t size_of(const struct planner *planner, const char *type)
{
    return abi_type_size(planner->abi, (struct abi_type){.name = type, .pointers = strcmp(type, "string") == 0});
}

static struct selection selection_of(const struct planner *planner, const struct declaration *declaration)
{
    const word_list *key = declaration->key_fields.count ? &declaration->key_fields : NULL;
    if (planner->for_key)
        return (struct selection){.only = key};
    if (declaration->answer_fields.count)
        return (struct selection){.only = &declaration->answer_fields};
    return (struct selection){.except = key};
}

static bool plan_array(struct planner *planner, const struct declaration *declaration, struct scope scope,
                       struct step step)
{
    const struct value_type *value = value_type(declaration->type);
    step.size = size_of(planner, declaration->type);
    step.kind = value ? value->kind : VALUE_UNSIGNED;
    if (!find_source(planner, scope, declaration->count, &step.source) ||
        !find_source(planner, scope, declaration->limit, &step.limit))
        return false;
    size_t array = add_step(planner, step);
    if (value && value->width < sizeof(uint64_t))
        return true;
    uint32_t outer_extent = planner->extent;
    planner->extent = planner->for_key || step.code == STEP_ARRAY ? step.size : 0;
    if (!plan_inline(planner, declaration->type, 0, "", selection_of(planner, declaration)))
        return false;
    planner->extent = outer_extent;
    close_step(planner, array);
    if (planner->for_comparison && !planner->steps.items[array].body) {
        planner->steps.count = array;
        return true;
    }
    return planner->steps.items[array].body ||
           fail(planner->error, "the elements of %s hold nothing", declaration->name);
}

// What a declaration stands for, once any pointer that its direction implies has been followed.
static bool plan_content(struct planner *planner, const struct declaration *declaration, struct scope scope,
                         uint32_t offset, const char *name)
{
    if (declaration->count)
        return plan_array(planner, declaration, scope, (struct step){STEP_ARRAY, .offset = offset, .name = name});
    return plan_inline(planner, declaration->type, offset, name, selection_of(planner, declaration));
}

static bool plan_pointer(struct planner *planner, const struct declaration *declaration, struct scope scope,
                         uint32_t offset, const char *name)
{
    enum direction direction = declaration->direction;
    bool written_only = direction == DIRECTION_OUT || direction == DIRECTION_FILL;
    if (declaration->count && direction != DIRECTION_OUT && !(planner->for_key && written_only))
        return plan_array(planner, declaration, scope,
                          (struct step){planner->for_key ? STEP_ARRAY : STEP_FILL, .offset = offset, .name = name});
    size_t pointee = add_step(planner, (struct step){STEP_POINTEE, .offset = offset, .name = name});
    if (planner->for_key && written_only)
        return true; // Whether the JIT wants it is part of the key.
    if (direction == DIRECTION_OUT && !declaration->count && abi_struct(planner->abi, declaration->type))
        planner->steps.items[pointee].size = size_of(planner, declaration->type);
    planner->steps.items[pointee].written_only = declaration->key_fields.count != 0;
    vector_each (field, &declaration->answer_fields)
        planner->steps.items[pointee].written_only &= !word_list_has(&declaration->key_fields, *field);
    uint32_t outer_extent = planner->extent;
    planner->extent = planner->for_key ? size_of(planner, declaration->type) : planner->steps.items[pointee].size;
    if (!plan_content(planner, declaration, scope, 0, ""))
        return false;
    planner->extent = outer_extent;
    close_step(planner, pointee);
    return true;
}

static bool plan_declaration(struct planner *planner, const struct declaration *declaration, struct scope scope,
                             uint32_t offset)
{
    if (declaration->direction == DIRECTION_SKIP || (declaration->direction == DIRECTION_IN && !planner->for_key))
        return true;
    const char *name = joined(planner, scope.prefix, declaration->name);
    // A parameter's condition is about the result, which the key cannot know.
    bool conditional = declaration->condition.subject && (scope.layout || !planner->for_key);
    size_t condition = planner->steps.count;
    if (conditional) {
        struct step step = {STEP_CONDITION, .equal = declaration->condition.equal,
                            .value = declaration->condition.value, .name = name};
        if (!find_source(planner, scope, declaration->condition.subject, &step.source))
            return false;
        add_step(planner, step);
    }
    if (!(declaration->direction ? plan_pointer : plan_content)(planner, declaration, scope, offset, name))
        return false;
    if (conditional)
        close_step(planner, condition);
    return true;
}

// Whether a declaration can describe what the ABI says is there.
static bool fits(const struct planner *planner, const struct declaration *declaration, struct abi_type actual)
{
    if (declaration->direction == DIRECTION_SKIP)
        return true;
    unsigned pointers = (declaration->count || declaration->direction) +
                        (declaration->count && declaration->direction == DIRECTION_OUT);
    if (actual.pointers < pointers)
        return false;
    actual.pointers -= pointers;
    bool raw_bytes = strcmp(actual.name, "void") == 0 || (declaration->count && *declaration->count == '@');
    if (pointers && !actual.pointers && raw_bytes)
        return true;
    const struct value_type *meant = value_type(declaration->type);
    if (!meant)
        return strcmp(declaration->type, "string") == 0
                   ? actual.pointers == 1 && strcmp(actual.name, "char") == 0
                   : actual.pointers == 0 && strcmp(actual.name, declaration->type) == 0;
    const struct value_type *found = actual.pointers ? NULL : value_type(actual.name);
    bool other_handle =
        found && value_is_handle(found->kind) && found->kind != meant->kind && meant->kind < VALUE_HANDLE;
    return (found || actual.pointers) && !other_handle && abi_type_size(planner->abi, actual) == meant->width;
}

static const struct declaration *declared_field(const struct planner *planner, const char *owner,
                                                const struct abi_field *field, bool *unkeyed)
{
    const struct declaration *found = NULL;
    *unkeyed = false;
    vector_each (meaning, &planner->meaning->structs) {
        if (strcmp(meaning->name, owner) != 0)
            continue;
        *unkeyed |= word_list_has(&meaning->lists[FIELDS_UNKEYED], field->name) ||
                    (planner->for_comparison && (word_list_has(&meaning->lists[FIELDS_HOOKED], field->name) ||
                                                 word_list_has(&meaning->lists[FIELDS_IGNORED], field->name)));
        vector_each (declaration, &meaning->fields)
            if (!found && strcmp(declaration->name, field->name) == 0 && fits(planner, declaration, field->type))
                found = declaration;
    }
    return found;
}

// A later member of a union that covers the same bytes as an earlier one adds nothing.
static bool is_alias(const struct planner *planner, const struct abi_struct *layout, const struct abi_field *field)
{
    for (const struct abi_field *other = layout->fields.items; other < field; other++)
        if (other->offset == field->offset && other->type.length == field->type.length &&
            abi_type_size(planner->abi, other->type) == abi_type_size(planner->abi, field->type))
            return true;
    return false;
}

static bool plan_field(struct planner *planner, struct scope scope, const struct abi_field *field,
                       struct selection selection)
{
    bool unkeyed;
    const struct declaration *declared = declared_field(planner, scope.layout->name, field, &unkeyed);
    bool wanted = selection.only ? word_list_has(selection.only, field->name)
                                 : !(planner->for_key && unkeyed) &&
                                       !(selection.except && word_list_has(selection.except, field->name));
    if (!wanted || field->offset == scope.layout->size || (!declared && is_alias(planner, scope.layout, field)))
        return true;
    if (!declared && field->type.pointers)
        return fail(planner->error, "the pointer %s.%s has no meaning", scope.layout->name, field->name);

    struct declaration element = declared ? *declared : (struct declaration){.type = field->type.name};
    for (unsigned i = 0; i < MAX(field->type.length, 1); i++) {
        element.name = field->type.length ? arena_printf(planner->arena, "%s[%u]", field->name, i) : field->name;
        uint32_t offset = scope.base + field->offset + i * abi_type_size(planner->abi, field->type);
        if (!plan_declaration(planner, &element, scope, offset))
            return false;
    }
    return true;
}

static bool plan_struct(struct planner *planner, struct scope scope, struct selection selection)
{
    planner->depth++;
    vector_each (field, &scope.layout->fields)
        if (!plan_field(planner, scope, field, selection))
            return false;
    planner->depth--;
    return true;
}

// Each value's `run` is 0 or 1 so far.
static void join_runs(struct step *steps, size_t count)
{
    for (size_t i = 0, start = 0; i < count; i += 1 + steps[i].body) {
        join_runs(&steps[i + 1], steps[i].body);
        if (steps[i].run && steps[start].run && start + steps[start].run == i && steps[start].run < UINT8_MAX)
            steps[start].run++;
        else
            start = i;
    }
}

static bool plan_frame(struct planner *planner, bool for_key, struct plan *plan)
{
    const struct method_meaning *method = planner->method;
    struct scope frame = {.prefix = ""};
    planner->for_key = for_key;
    planner->steps.count = 0;
    planner->extent = UINT32_MAX;
    if (!for_key && method->result.type) {
        if (!plan_declaration(planner, &method->result, frame, 0))
            return false;
        if (planner->steps.count && planner->steps.items[0].code < STEP_VALUE8)
            planner->steps.items[0].code = STEP_VALUE8; // The frame holds the result zero-extended.
    }
    uint32_t offset = 0;
    vector_each (parameter, &method->parameters) {
        offset += sizeof(uint64_t);
        if ((for_key || parameter->direction) && !plan_declaration(planner, parameter, frame, offset))
            return false;
    }
    join_runs(planner->steps.items, planner->steps.count);
    plan->count = planner->steps.count;
    plan->items = arena_copy(planner->arena, planner->steps.items, plan->count * sizeof *plan->items);
    return true;
}

static bool check_signature(struct planner *planner, const struct abi_method *signature)
{
    const struct method_meaning *method = planner->method;
    if (method->parameters.count != signature->parameters.count)
        return fail(planner->error, "it has %zu parameters, but its meaning has %zu", signature->parameters.count,
                    method->parameters.count);
    for (size_t i = 0; i < method->parameters.count; i++)
        if (!fits(planner, &method->parameters.items[i], signature->parameters.items[i]))
            return fail(planner->error, "the type of parameter %zu (%s) differs from its meaning", i + 1,
                        method->parameters.items[i].name);
    bool is_void = abi_type_size(planner->abi, signature->result) == 0;
    if (method->result.type ? !fits(planner, &method->result, signature->result) : !is_void)
        return fail(planner->error, "the type of its result differs from its meaning");
    return true;
}

static bool plan_fallback(struct planner *planner, struct query *query)
{
    struct source source;
    if (!query->traits.fallback || parse_unsigned(query->traits.fallback, 0, &query->fallback_value))
        return true;
    if (!argument_source(planner, query->traits.fallback, &source))
        return false;
    query->fallback_argument = source.offset / sizeof(uint64_t);
    return true;
}

static void find_shortcuts(struct query *query)
{
    query->plain_key = query->key.count == query->parameter_count && query->key.count <= MAX_PLAIN_KEY;
    for (size_t i = 0; query->plain_key && i < query->key.count; i++) {
        const struct step *step = &query->key.items[i];
        query->plain_key = step->code <= STEP_VALUE8 && step->offset == (i + 1) * sizeof(uint64_t);
        query->masks[i] = query->plain_key ? UINT64_MAX >> (64 - 8 * step->size) : 0;
    }
    for (size_t i = 0; i < query->answer.count; i++)
        query->has_gc_layout |= query->answer.items[i].source.from == SOURCE_GC_LAYOUT;
    query->plain_answer = query->answer.count == 1 && query->answer.items[0].code == STEP_VALUE8;
    query->plain = query->plain_key && query->plain_answer && query->traits.role == ROLE_QUERY && !query->traits.hook &&
                   !query->traits.comparison.compared;
}

bool query_plan(struct query *query, const struct method_meaning *method, const struct abi_method *signature,
                const struct meaning *meaning, const struct abi *abi, struct arena *arena, struct error *error)
{
    struct planner planner = {.meaning = meaning, .abi = abi, .method = method, .arena = arena, .error = error};
    planner.for_comparison = method->traits.role == ROLE_NOTIFICATION;
    *query = (struct query){.name = method->name, .traits = method->traits};
    query->parameter_count = (uint8_t)MIN(method->parameters.count, MAX_PARAMETERS);
    bool planned = (method->parameters.count <= MAX_PARAMETERS || fail(error, "it has too many parameters")) &&
                   (!signature || check_signature(&planner, signature)) && plan_frame(&planner, true, &query->key) &&
                   (planner.for_comparison || plan_frame(&planner, false, &query->answer)) &&
                   plan_fallback(&planner, query) && parameters_find(&query->position, method, meaning, error);
    vector_free(&planner.steps);
    find_shortcuts(query);
    return planned;
}

static bool check_accounted_for(const struct method_meaning *method, struct error *error)
{
    const struct comparison *comparison = &method->traits.comparison;
    if (comparison->compared == (comparison->ignored != NULL))
        return fail(error, "its line must say either compared=PART or ignored \"REASON\"");
    vector_each (parameter, &method->parameters) {
        if (parameter->hooked && !method->traits.hook)
            return fail(error, "%s is hooked, but the method has no hook", parameter->name);
        if (comparison->compared && parameter->direction == DIRECTION_SKIP && !parameter->hooked && !parameter->ignored)
            return fail(error, "%s is skipped, with no reason why it is not compared", parameter->name);
    }
    return true;
}

bool query_plan_comparison(struct query *query, const struct method_meaning *method, const struct abi_method *signature,
                           const struct meaning *meaning, const struct abi *abi, struct arena *arena,
                           struct error *error)
{
    struct planner planner = {
        .meaning = meaning, .abi = abi, .method = method, .for_comparison = true, .arena = arena, .error = error};
    bool planned = check_signature(&planner, signature) && check_accounted_for(method, error) &&
                   (!method->traits.comparison.compared || plan_frame(&planner, true, &query->compared)) &&
                   parameters_find(&query->position, method, meaning, error);
    vector_free(&planner.steps);
    if (planned) {
        query->traits.comparison = method->traits.comparison;
        query->traits.hook = method->traits.hook;
        find_shortcuts(query);
    }
    return planned;
}

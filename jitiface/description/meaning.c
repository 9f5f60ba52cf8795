// Parses the meaning of methods and structs.
#include "jitiface/description/meaning.h"

bool meaning_lists(const struct meaning *meaning, const char *owner, enum field_list_kind list, const char *field)
{
    return vector_find(item, &meaning->structs,
                       strcmp(item->name, owner) == 0 && word_list_has(&item->lists[list], field));
}

const number_list *meaning_constant(const struct meaning *meaning, const char *name)
{
    static const number_list none;
    vector_each (constant, &meaning->constants)
        if (strcmp(constant->name, name) == 0)
            return &constant->values;
    return &none;
}

// The index of the word that comes next, or -1.
static int accept_one_of(struct scanner *scanner, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] && scan_accept(scanner, words[i]))
            return (int)i;
    return -1;
}

static void parse_names_to_end(struct scanner *scanner, word_list *list)
{
    while (!scan_at_end(scanner))
        arena_push(scanner->arena, list, scan_word(scanner, "a name"));
}

static void parse_field_list(struct scanner *scanner, word_list *list)
{
    if (!scan_accept(scanner, "{"))
        return;
    do
        arena_push(scanner->arena, list, scan_word(scanner, "a field's name"));
    while (!scanner->failed && !scan_accept(scanner, "}"));
}

static const char *parse_count(struct scanner *scanner)
{
    const char *sigil = scan_accept(scanner, "*") ? "*" : scan_accept(scanner, "@") ? "@" : "";
    return arena_printf(scanner->arena, "%s%s", sigil, scan_word(scanner, "a count"));
}

static void parse_type(struct scanner *scanner, struct declaration *declaration)
{
    declaration->type = scan_word(scanner, "a type");
    if (scan_accept(scanner, "[")) {
        declaration->count = parse_count(scanner);
        declaration->limit = scan_accept(scanner, "<") ? parse_count(scanner) : NULL;
        scan_expect(scanner, "]");
    }
    parse_field_list(scanner, &declaration->key_fields);
    parse_field_list(scanner, &declaration->answer_fields);
}

static void parse_condition(struct scanner *scanner, struct declaration *declaration)
{
    declaration->condition.equal = scan_accept(scanner, "!");
    declaration->condition.subject = scan_word(scanner, "what the condition tests");
    bool equal = scan_accept(scanner, "=");
    if (equal || scan_accept(scanner, "!=")) {
        declaration->condition.equal = equal;
        declaration->condition.value = scan_number(scanner, UINT64_MAX);
    }
}

static struct declaration parse_declaration(struct scanner *scanner)
{
    static const char *const directions[] = {[DIRECTION_IN] = "in",
                                             [DIRECTION_OUT] = "out",
                                             [DIRECTION_INOUT] = "inout",
                                             [DIRECTION_FILL] = "fill",
                                             [DIRECTION_SKIP] = "skip"};
    bool hooked = scan_accept(scanner, "hooked");
    int direction = hooked ? DIRECTION_SKIP : accept_one_of(scanner, directions, COUNT_OF(directions));
    struct declaration declaration = {.direction = direction < 0 ? DIRECTION_NONE : (enum direction)direction,
                                      .hooked = hooked};
    if (declaration.direction != DIRECTION_SKIP)
        parse_type(scanner, &declaration);
    declaration.name = scan_word(scanner, "a name");
    if (declaration.direction == DIRECTION_SKIP)
        declaration.ignored = scan_quoted(scanner);
    if (scan_accept(scanner, "if"))
        parse_condition(scanner, &declaration);
    return declaration;
}

static enum hook parse_hook(struct scanner *scanner)
{
    static const char *const names[] = {HOOKS(AS_NAME)};
    int hook = accept_one_of(scanner, names, COUNT_OF(names));
    if (hook < 0)
        scan_fail(scanner, "there is no hook \"%.40s\"", scanner->at);
    return hook < 0 ? HOOK_NONE : (enum hook)hook;
}

static bool accept_valued(struct scanner *scanner, const char *trait)
{
    bool found = scan_accept(scanner, trait);
    if (found)
        scan_expect(scanner, "=");
    return found;
}

static const char *parse_reason(struct scanner *scanner)
{
    const char *reason = scan_quoted(scanner);
    if (!reason)
        scan_fail(scanner, "expected the reason why it is not compared, in double quotes");
    return reason;
}

static void parse_compared(struct scanner *scanner, struct comparison *comparison)
{
    const char *name = scan_word(scanner, "a part of the output");
    comparison->part = 0;
    while (comparison->part < OUTPUT_OUTCOME && strcmp(name, output_part_name(comparison->part)) != 0)
        comparison->part++;
    if (comparison->part <= OUTPUT_DATA || comparison->part == OUTPUT_OUTCOME)
        scan_fail(scanner, "expected gc, eh, unwind, debug, alloc or notify, not \"%.40s\"", name);
    comparison->compared = true;
}

static void parse_trait(struct scanner *scanner, struct traits *traits)
{
    static const char *const lifetimes[] = {"moment", "local", "stable"};
    int lifetime = accept_one_of(scanner, lifetimes, COUNT_OF(lifetimes));
    if (lifetime >= 0)
        traits->lifetime = (enum lifetime)lifetime;
    else if (scan_accept(scanner, "notice"))
        traits->role = ROLE_NOTIFICATION;
    else if (scan_accept(scanner, "acts"))
        traits->acts = true;
    else if (scan_accept(scanner, "ahead"))
        traits->only_ahead_of_time = true;
    else if (scan_accept(scanner, "keeps"))
        traits->keeps_signature = true;
    else if (scan_accept(scanner, "snapshot"))
        traits->snapshot = true;
    else if (accept_valued(scanner, "compared"))
        parse_compared(scanner, &traits->comparison);
    else if (scan_accept(scanner, "unordered"))
        traits->comparison.unordered = true;
    else if (scan_accept(scanner, "in-images"))
        traits->comparison.ahead_of_time = true;
    else if (scan_accept(scanner, "ignored"))
        traits->comparison.ignored = parse_reason(scanner);
    else if (accept_valued(scanner, "hook"))
        traits->hook = parse_hook(scanner);
    else if (accept_valued(scanner, "else"))
        traits->fallback = scan_word(scanner, "a number or a parameter");
    else if (accept_valued(scanner, "names"))
        traits->subject = scan_word(scanner, "a parameter");
    else
        scan_fail(scanner, "there is no trait \"%.40s\"", scanner->at);
}

static struct method_meaning parse_method(struct scanner *scanner)
{
    struct method_meaning method = {.name = scan_word(scanner, "a method's name"), .result = {.name = "return"}};
    scan_expect(scanner, "(");
    if (!scan_accept(scanner, ")")) {
        do
            arena_push(scanner->arena, &method.parameters, parse_declaration(scanner));
        while (scan_accept(scanner, ","));
        scan_expect(scanner, ")");
    }
    if (scan_accept(scanner, "->"))
        parse_type(scanner, &method.result);
    while (!scan_at_end(scanner))
        parse_trait(scanner, &method.traits);
    return method;
}

static struct relocation_meaning parse_relocation(struct scanner *scanner)
{
    struct relocation_meaning relocation = {.architecture = architecture_named(scan_word(scanner, "an architecture"))};
    const char *name = scan_word(scanner, "a relocation kind");
    for (enum relocation_kind kind = 0; kind < RELOCATION_KIND_COUNT; kind++)
        if (strcmp(name, relocation_kind_name(kind)) == 0)
            relocation.kind = kind;
    if (!relocation.kind || !relocation.architecture)
        scan_fail(scanner, "expected an architecture and one of its relocation kinds");
    parse_names_to_end(scanner, &relocation.constants);
    return relocation;
}

static void parse_struct_line(struct scanner *scanner, struct struct_meaning *owner)
{
    static const char *const lists[] = {[FIELDS_UNKEYED] = "unkeyed",
                                        [FIELDS_HOOKED] = "hooked",
                                        [FIELDS_IGNORED] = "ignored",
                                        [FIELDS_COMPARED] = "compared"};
    int list = accept_one_of(scanner, lists, COUNT_OF(lists));
    if (list == FIELDS_IGNORED)
        parse_reason(scanner);
    if (list >= 0)
        parse_names_to_end(scanner, &owner->lists[list]);
    else
        arena_push(scanner->arena, &owner->fields, parse_declaration(scanner));
}

static struct constant_meaning parse_constant(struct scanner *scanner, const char *name, uint64_t limit)
{
    struct constant_meaning constant = {.name = name};
    do
        arena_push(scanner->arena, &constant.values, scan_number(scanner, limit));
    while (!scan_at_end(scanner));
    return constant;
}

bool meaning_parse(struct meaning *meaning, struct scanner *scanner)
{
    struct arena *arena = scanner->arena;
    struct struct_meaning *open_struct = NULL;
    while (scan_line(scanner)) {
        if (open_struct && scanner->indented) {
            parse_struct_line(scanner, open_struct);
            continue;
        }
        open_struct = NULL;
        if (scan_accept(scanner, "struct")) {
            arena_push(arena, &meaning->structs, (struct struct_meaning){.name = scan_word(scanner, "a name")});
            open_struct = &meaning->structs.items[meaning->structs.count - 1];
        } else if (scan_accept(scanner, "relocation")) {
            arena_push(arena, &meaning->relocations, parse_relocation(scanner));
        } else if (scan_accept(scanner, "setting")) {
            struct instruction_set_setting setting = {.name = scan_word(scanner, "a setting's name")};
            parse_names_to_end(scanner, &setting.sets);
            arena_push(arena, &meaning->instruction_set_settings, setting);
        } else if (scan_accept(scanner, "constant")) {
            arena_push(arena, &meaning->constants, parse_constant(scanner, scan_word(scanner, "a name"), UINT64_MAX));
        } else if (scan_accept(scanner, "location-words")) {
            arena_push(arena, &meaning->constants, parse_constant(scanner, "location-words", LOCATION_WORDS));
        } else if (scan_accept(scanner, "digest")) {
            meaning->digest_version = (unsigned)scan_number(scanner, DIGEST_VERSION);
        } else if (!scan_accept(scanner, "meaning")) {
            arena_push(arena, &meaning->methods, parse_method(scanner));
        }
    }
    return !scanner->failed;
}

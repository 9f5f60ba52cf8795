// A token's meaning is taken from whatever the JIT asked about it. Where instantiations disagree on a type, or the JIT
// never imported the token, it counts as unknown, which only means fewer cuts.
#include "replay/minimize/method.h"

#include "jitiface/context/walk.h"
#include "jitiface/il/print.h"
#include "support/escape.h"

enum {
    PRINT_BUFFER = 256,
};

struct token_facts {
    bool is_callable, has_this, is_of_struct;
    uint32_t arguments;
    bool has_type;
    enum il_type type; // Of a call's result, a field or a type.
    uint64_t class, method, field;
};

struct method_source {
    struct methods *methods;
    uint64_t module;
    VECTOR(enum il_type) arguments, locals;
};

static const struct interface *interface_of(const struct methods *methods)
{
    return methods->names.namer.interface;
}

// `query` is KNOWN(name).
static bool ask(struct methods *methods, size_t query, uint64_t *frame)
{
    return methods->names.namer.ask(&methods->names.namer, known_query(interface_of(methods), query), frame);
}

static enum il_type type_on_stack(const struct interface *interface, uint64_t type)
{
    static const struct {
        const char *names;
        enum il_type type;
    } types[] = {
        {" VOID ", IL_VOID},           {" BOOL CHAR BYTE UBYTE SHORT USHORT INT UINT ", IL_INT32},
        {" LONG ULONG ", IL_INT64},    {" NATIVEINT NATIVEUINT PTR ", IL_NATIVE_INT},
        {" FLOAT ", IL_FLOAT32},       {" DOUBLE ", IL_FLOAT64},
        {" STRING CLASS ", IL_OBJECT}, {" BYREF ", IL_BYREF},
    };
    const char *name = abi_constant_name(&interface->abi, "CorInfoType", type & interface->constants.CORINFO_TYPE_MASK);
    name = name ? strrchr(name, '_') : NULL;
    for (size_t i = 0; name && i < COUNT_OF(types); i++)
        for (const char *at = types[i].names; (at = strstr(at + 1, name + 1));)
            if (at[-1] == ' ' && at[strlen(name + 1)] == ' ')
                return types[i].type;
    return IL_OTHER;
}

static uint64_t token_key(uint64_t module, uint64_t token)
{
    return hash_bytes((const uint64_t[]){module, token}, 2 * sizeof(uint64_t)).low;
}

static uint64_t answer_value(const struct methods *methods, const struct entry *entry, const char *name)
{
    return entry_value(interface_of(methods), entry, PART_ANSWER, name);
}

static void note_type(const struct methods *methods, struct token_facts *facts, uint64_t runtime_type)
{
    enum il_type type = type_on_stack(interface_of(methods), runtime_type);
    facts->type = !facts->has_type || facts->type == type ? type : IL_OTHER;
    facts->has_type = true;
}

static void note_signature(struct methods *methods, struct token_facts *facts, const struct entry *entry,
                           const char *prefix)
{
    uint64_t convention = answer_value(methods, entry, arena_printf(&methods->arena, "%scallConv", prefix));
    const struct known_constants *constants = &interface_of(methods)->constants;
    facts->is_callable = (convention & constants->CORINFO_CALLCONV_MASK) != constants->CORINFO_CALLCONV_VARARG;
    facts->has_this = has_implicit_this(interface_of(methods), convention);
    facts->arguments = (uint32_t)answer_value(methods, entry, arena_printf(&methods->arena, "%snumArgs", prefix));
    note_type(methods, facts, answer_value(methods, entry, arena_printf(&methods->arena, "%sretType", prefix)));
}

static void note_call(struct methods *methods, struct token_facts *facts, const struct entry *entry)
{
    uint64_t flag = interface_of(methods)->constants.CORINFO_FLG_VALUECLASS;
    facts->is_of_struct |= !flag || answer_value(methods, entry, "classFlags") & flag;
    note_signature(methods, facts, entry, "sig.");
}

static void note_indirect_call(struct methods *methods, struct token_facts *facts, const struct entry *entry)
{
    note_signature(methods, facts, entry, "");
}

static void note_field(struct methods *methods, struct token_facts *facts, const struct entry *entry)
{
    note_type(methods, facts, answer_value(methods, entry, "fieldType"));
}

static void note_handles(struct methods *methods, struct token_facts *facts, const struct entry *entry)
{
    facts->class = answer_value(methods, entry, "hClass");
    facts->method = answer_value(methods, entry, "hMethod");
    facts->field = answer_value(methods, entry, "hField");
    uint64_t frame[FRAME_WORDS] = {0, facts->class};
    if (!facts->method && !facts->field)
        note_type(methods, facts, ask(methods, KNOWN(asCorInfoType), frame) ? frame[0] : 0);
}

static void note_token(struct methods *methods, const struct entry *entry)
{
    static const struct {
        size_t query;
        const char *module;
        void (*note)(struct methods *methods, struct token_facts *facts, const struct entry *entry);
    } sources[] = {
        {KNOWN(resolveToken), "tokenScope", note_handles},
        {KNOWN(getCallInfo), "tokenScope", note_call},
        {KNOWN(getFieldInfo), "tokenScope", note_field},
        {KNOWN(findSig), "module", note_indirect_call},
    };
    const struct interface *interface = interface_of(methods);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (entry->query != known_query(interface, sources[i].query)->index)
            continue;
        uint64_t key = token_key(entry_value(interface, entry, PART_KEY, sources[i].module),
                                 entry_value(interface, entry, PART_KEY, "token"));
        if (!map_get(&methods->tokens, key))
            map_put(&methods->tokens, key, as_word(arena_new(&methods->arena, struct token_facts, 1)));
        sources[i].note(methods, as_pointer(map_get(&methods->tokens, key)), entry);
    }
}

// The method whose IL the entry holds, or 0.
static uint64_t method_of_info(const struct interface *interface, const struct entry *entry)
{
    bool is_info = entry->query == interface->request->index || entry->query == interface->known.getMethodInfo->index;
    return is_info ? entry_value(interface, entry, PART_ANSWER, "ftn") : 0;
}

void methods_load(struct methods *methods, const struct context *context)
{
    const struct interface *interface = context->process->interface;
    context_names_load(&methods->names, context);
    map_clear(&methods->infos);
    map_clear(&methods->tokens);
    arena_reset(&methods->arena);
    for (uint32_t i = 0; i < context->count; i++) {
        const struct entry *entry = context->entries[i];
        uint64_t method = method_of_info(interface, entry);
        if (method)
            map_add(&methods->infos, method, as_word(entry));
        if (entry->status == ENTRY_ANSWERED)
            note_token(methods, entry);
    }
}

void methods_free(struct methods *methods)
{
    context_names_free(&methods->names);
    map_free(&methods->infos);
    map_free(&methods->tokens);
    arena_free(&methods->arena);
}

static const struct token_facts *facts_of(const struct method_source *source, uint64_t token)
{
    static const struct token_facts unknown;
    const struct token_facts *facts = as_pointer(map_get(&source->methods->tokens, token_key(source->module, token)));
    return facts ? facts : &unknown;
}

static bool call_effect(void *source, const struct il_instruction *call, struct il_effect *effect)
{
    const struct token_facts *facts = facts_of(source, (uint32_t)call->operand);
    if (call->code == IL_NEWOBJ)
        *effect = (struct il_effect){facts->arguments, facts->is_of_struct ? IL_OTHER : IL_OBJECT};
    else
        *effect = (struct il_effect){facts->arguments + facts->has_this + (call->code == IL_CALLI), facts->type};
    return facts->is_callable;
}

static enum il_type type_of(void *context, enum il_type kind, uint32_t index)
{
    const struct method_source *source = context;
    if (kind == IL_OF_ARGUMENT)
        return index < source->arguments.count ? source->arguments.items[index] : IL_OTHER;
    if (kind == IL_OF_LOCAL)
        return index < source->locals.count ? source->locals.items[index] : IL_OTHER;
    enum il_type type = facts_of(source, index)->type;
    return type == IL_VOID ? IL_OTHER : type;
}

// Adds the types in a CORINFO_SIG_INFO to the arguments or the locals, as far as the context has them.
static void read_variables(struct method_source *source, const void *signature, __typeof__(source->locals) *types)
{
    struct methods *methods = source->methods;
    const struct interface *interface = interface_of(methods);
    uint64_t cursor = field_read(interface->fields.CORINFO_SIG_INFO_args, signature);
    for (uint64_t left = field_read(interface->fields.CORINFO_SIG_INFO_numArgs, signature); left; left--) {
        uint64_t class = 0, type[FRAME_WORDS] = {0, as_word(signature), cursor, as_word(&class)};
        uint64_t next[FRAME_WORDS] = {0, cursor};
        arena_push(&methods->arena, types,
                   ask(methods, KNOWN(getArgType), type) ? type_on_stack(interface, type[0]) : IL_OTHER);
        if (!ask(methods, KNOWN(getArgNext), next))
            return;
        cursor = next[0];
    }
}

static enum il_type type_of_this(struct methods *methods, uint64_t method)
{
    uint64_t flag = interface_of(methods)->constants.CORINFO_FLG_VALUECLASS;
    uint64_t class[FRAME_WORDS] = {0, method};
    bool has_class = flag && ask(methods, KNOWN(getMethodClass), class);
    uint64_t attributes[FRAME_WORDS] = {0, class[0]};
    if (!has_class || !ask(methods, KNOWN(getClassAttribs), attributes))
        return IL_OTHER;
    return attributes[0] & flag ? IL_BYREF : IL_OBJECT;
}

static void read_signatures(struct method_source *source, uint64_t method, const struct entry *entry)
{
    struct methods *methods = source->methods;
    const struct interface *interface = interface_of(methods);
    struct known_field locals = interface->fields.CORINFO_METHOD_INFO_locals;
    char *info = arena_new(&methods->arena, char, interface->fields.CORINFO_METHOD_INFO_ftn.owner_size);
    uint64_t flags, request[FRAME_WORDS] = {0, as_word(info), as_word(&flags)};
    uint64_t inlinee[FRAME_WORDS] = {0, method, as_word(info)};
    struct call call = {interface, &interface->queries.items[entry->query],
                        entry->query == interface->request->index ? request : inlinee, NULL};
    if (!locals.width || !call_answer(&call, entry, &methods->arena))
        return;
    const char *arguments = info + interface->fields.CORINFO_METHOD_INFO_args.offset;
    if (has_implicit_this(interface, field_read(interface->fields.CORINFO_SIG_INFO_callConv, arguments)))
        arena_push(&methods->arena, &source->arguments, type_of_this(methods, method));
    read_variables(source, arguments, &source->arguments);
    read_variables(source, info + locals.offset, &source->locals);
}

static struct il_body code_of(const struct interface *interface, const struct entry *info)
{
    struct visit code = entry_find(interface, info, PART_ANSWER, "ILCode");
    return (struct il_body){.bytes = code.bytes, .size = (uint32_t)code.size};
}

static bool read_clauses(struct methods *methods, uint64_t method, uint64_t count, struct il_body *body)
{
    VECTOR(struct il_clause) clauses = {0};
    while (clauses.count < count) {
        struct il_clause clause;
        if (!ask(methods, KNOWN(getEHinfo), (uint64_t[FRAME_WORDS]){0, method, clauses.count, as_word(&clause)}))
            return false;
        arena_push(&methods->arena, &clauses, clause);
    }
    body->clauses = clauses.items;
    body->clause_count = (uint32_t)count;
    return true;
}

bool methods_find(struct methods *methods, uint64_t method, struct il_method *found)
{
    const struct interface *interface = interface_of(methods);
    const struct entry *info = as_pointer(map_get(&methods->infos, method));
    if (!info)
        return false;
    struct method_source *source = arena_new(&methods->arena, struct method_source, 1);
    *source = (struct method_source){methods, .module = answer_value(methods, info, "scope")};
    read_signatures(source, method, info);
    *found = (struct il_method){code_of(interface, info),
                                type_on_stack(interface, answer_value(methods, info, "args.retType")),
                                .call_effect = call_effect, type_of, source};
    if (info->query == interface->request->index)
        ask(methods, KNOWN(getOSRInfo), (uint64_t[FRAME_WORDS]){0, as_word(&found->osr_entry)});
    return found->body.size && read_clauses(methods, method, answer_value(methods, info, "EHcount"), &found->body);
}

static bool print_handle(struct methods *methods, size_t query, uint64_t handle, struct buffer *out)
{
    char text[PRINT_BUFFER];
    uint64_t needed, frame[FRAME_WORDS] = {0, handle, as_word(text), sizeof text, as_word(&needed)};
    bool known = ask(methods, query, frame);
    buffer_append(out, text, known ? MIN(frame[0], sizeof text - 1) : 0);
    return known;
}

static void name_token(void *context, uint32_t token, struct buffer *out)
{
    const struct method_source *source = context;
    const struct token_facts *facts = facts_of(source, token);
    LOCAL_BUFFER(name);
    if (facts->method)
        name_method(&source->methods->names.namer, facts->method, false, &name);
    else if (facts->field)
        print_handle(source->methods, KNOWN(printFieldName), facts->field, &name);
    else
        print_handle(source->methods, KNOWN(printClassName), facts->class, &name);
    escape_line(out, buffer_string(&name));
}

void method_print(struct buffer *out, const struct il_method *method)
{
    il_print(out, &method->body, &(struct il_names){name_token, method->context});
}

uint32_t method_size(const struct context *context, uint64_t method)
{
    const struct interface *interface = context->process->interface;
    for (uint32_t i = 0; i < context->count; i++) {
        const struct entry *entry = context->entries[i];
        bool may_be_its = i == 0 || (entry->key_words && entry->words[0] == method);
        if (may_be_its && method_of_info(interface, entry) == method) {
            struct il_body body = code_of(interface, entry);
            return il_size_without_nops(&body);
        }
    }
    return 0;
}

static const struct entry *edited_info(const struct interface *interface, const struct entry *info,
                                       const struct il_body *body, struct arena *arena)
{
    struct entry *entry = entry_copy(info, arena);
    struct visit code = entry_find(interface, entry, PART_ANSWER, "ILCode");
    uint64_t *clause_count = entry_find(interface, entry, PART_ANSWER, "EHcount").word;
    if (code.size != body->size || !clause_count)
        return info;
    copy_bytes(code.bytes, body->bytes, body->size);
    *clause_count = body->clause_count;
    return entry;
}

void method_replace(struct repro *repro, uint64_t method, const struct il_body *body, struct arena *arena)
{
    const struct interface *interface = repro->context.process->interface;
    const struct query *clauses = interface->known.getEHinfo;
    const struct entry **entries = repro_edit(repro, arena);
    for (uint32_t i = 0; i < repro->context.count; i++) {
        const struct entry *entry = entries[i];
        if (i && (!entry->key_words || entry->words[0] != method))
            continue;
        if (method_of_info(interface, entry) == method) {
            entries[i] = edited_info(interface, entry, body, arena);
        } else if (entry->query == clauses->index && !entry->from_ask && entry->words[1] < body->clause_count) {
            uint64_t frame[FRAME_WORDS] = {0, method, entry->words[1], as_word(&body->clauses[entry->words[1]])};
            entries[i] = entry_of_call(&(struct call){interface, clauses, frame, NULL}, arena);
        }
    }
}

// Builds names from the same queries as the JIT's own printer, with the same buffer sizes, so that JitDisasm finds the
// answers too.
#include "jitiface/context/names.h"

#include "jitiface/context/marshal.h"
#include "jitiface/context/walk.h"

#include <inttypes.h>

enum {
    PRINT_BUFFER = 256,
    MAX_NAME_BYTES = 1 << 16,
    MAX_TYPE_DEPTH = 64,
    MAX_SIGNATURE_BYTES = 512,
    LITERAL_UNITS = 256,
    SHOWN_LITERAL_UNITS = 48,
};

// Once a query fails, the later ones are not asked and answer 0.
struct naming {
    struct namer *namer;
    const struct interface *interface;
    struct buffer *out;
    unsigned depth;
    bool failed;
};

static uint64_t ask(struct naming *naming, const struct query *query, uint64_t *frame)
{
    naming->failed = naming->failed || query->problem || naming->out->size > MAX_NAME_BYTES ||
                     !naming->namer->ask(naming->namer, query, frame);
    return naming->failed ? 0 : frame[0];
}

#define ASK(naming, method, ...) \
    ask(naming, (naming)->interface->known.method, (uint64_t[1 + REGISTER_ARGUMENTS]){0, __VA_ARGS__})

static void print_by(struct naming *naming, const struct query *query, uint64_t handle)
{
    char text[PRINT_BUFFER] = "";
    uint64_t needed = 0;
    uint64_t length =
        ask(naming, query, (uint64_t[1 + REGISTER_ARGUMENTS]){0, handle, as_word(text), sizeof text, as_word(&needed)});
    if (needed <= sizeof text || needed > MAX_NAME_BYTES) {
        buffer_append(naming->out, text, MIN(length, sizeof text - 1));
        return;
    }
    char *long_text = allocate_zeroed(needed, 1);
    length = ask(naming, query, (uint64_t[1 + REGISTER_ARGUMENTS]){0, handle, as_word(long_text), needed});
    buffer_append(naming->out, long_text, MIN(length, needed - 1));
    free(long_text);
}

static void print_class(struct naming *naming, uint64_t class);

static bool has_class(const struct interface *interface, uint64_t type)
{
    return type == interface->constants.CORINFO_TYPE_CLASS || type == interface->constants.CORINFO_TYPE_VALUECLASS;
}

static void print_type(struct naming *naming, uint64_t type, uint64_t class)
{
    if (has_class(naming->interface, type) && class)
        print_class(naming, class);
    else
        buffer_text(naming->out, naming->interface->type_names[type % COUNT_OF(naming->interface->type_names)]);
}

static void print_type_argument(struct naming *naming, uint64_t class, uint64_t index)
{
    buffer_byte(naming->out, index ? ',' : '[');
    print_type(naming, ASK(naming, asCorInfoType, class), class);
}

static void print_class(struct naming *naming, uint64_t class)
{
    naming->failed |= ++naming->depth > MAX_TYPE_DEPTH;
    uint64_t rank = ASK(naming, getArrayRank, class), count = 0;
    if (rank) {
        uint64_t element = 0, type = ASK(naming, getChildType, class, as_word(&element));
        print_type(naming, type, element);
        for (; count < MIN(rank, UINT8_MAX); count++)
            buffer_byte(naming->out, count ? ',' : '[');
    } else {
        print_by(naming, naming->interface->known.printClassName, class);
        for (uint64_t argument; (argument = ASK(naming, getTypeInstantiationArgument, class, count));)
            print_type_argument(naming, argument, count++);
    }
    buffer_text(naming->out, count ? "]" : "");
    naming->depth--;
}

struct instantiation method_instantiation(const struct interface *interface, const void *signature)
{
    const void *owner = (const char *)signature + interface->fields.CORINFO_SIG_INFO_sigInst.offset;
    const uint64_t *classes = as_pointer(field_read(interface->fields.CORINFO_SIG_INST_methInst, owner));
    return (struct instantiation){classes,
                                  classes ? field_read(interface->fields.CORINFO_SIG_INST_methInstCount, owner) : 0};
}

static void print_signature(struct naming *naming, uint64_t method)
{
    const struct interface *interface = naming->interface;
    uint64_t sig[MAX_SIGNATURE_BYTES / sizeof(uint64_t)] = {0};
    naming->failed |= !interface_supports(interface, FOR_SIGNATURES) ||
                      interface->fields.CORINFO_SIG_INFO_args.owner_size > sizeof sig;
    ASK(naming, getMethodSig, method, as_word(sig));
    if (naming->failed)
        return;
    struct instantiation arguments = method_instantiation(interface, sig);
    for (uint64_t i = 0; i < arguments.count && !naming->failed; i++)
        print_type_argument(naming, arguments.items[i], i);
    buffer_text(naming->out, arguments.count ? "](" : "(");

    uint64_t cursor = field_read(interface->fields.CORINFO_SIG_INFO_args, sig);
    for (uint64_t i = 0; i < field_read(interface->fields.CORINFO_SIG_INFO_numArgs, sig) && !naming->failed; i++) {
        buffer_text(naming->out, i ? "," : "");
        uint64_t unused = 0, type = ASK(naming, getArgType, as_word(sig), cursor, as_word(&unused)) &
                                    interface->constants.CORINFO_TYPE_MASK;
        print_type(naming, type, has_class(interface, type) ? ASK(naming, getArgClass, as_word(sig), cursor) : 0);
        cursor = ASK(naming, getArgNext, cursor);
    }
    buffer_byte(naming->out, ')');

    uint64_t result = field_read(interface->fields.CORINFO_SIG_INFO_retType, sig);
    if (result != interface->constants.CORINFO_TYPE_VOID) {
        buffer_byte(naming->out, ':');
        print_type(naming, result, field_read(interface->fields.CORINFO_SIG_INFO_retTypeClass, sig));
    }
    if (has_implicit_this(interface, field_read(interface->fields.CORINFO_SIG_INFO_callConv, sig)))
        buffer_text(naming->out, ":this");
}

static void print_member(struct naming *naming, uint64_t class, const struct query *print, uint64_t member)
{
    if (class) {
        print_class(naming, class);
        buffer_byte(naming->out, ':');
    }
    print_by(naming, print, member);
}

bool name_method(struct namer *namer, uint64_t method, bool whole, struct buffer *out)
{
    struct naming naming = {.namer = namer, .interface = namer->interface, .out = out};
    size_t start = out->size;
    print_member(&naming, ASK(&naming, getMethodClass, method), namer->interface->known.printMethodName, method);
    if (whole)
        print_signature(&naming, method);
    out->size = naming.failed ? start : out->size;
    return !naming.failed;
}

static void print_literal(struct naming *naming, uint64_t module, uint64_t token)
{
    uint16_t units[LITERAL_UNITS] = {0};
    int32_t length = (int32_t)ASK(naming, getStringLiteral, module, token, as_word(units), LITERAL_UNITS);
    naming->failed |= length < 0;
    buffer_byte(naming->out, '"');
    append_utf16_as_utf8(naming->out, units, naming->failed ? 0 : (size_t)MIN(length, SHOWN_LITERAL_UNITS));
    buffer_text(naming->out, length > SHOWN_LITERAL_UNITS ? "...\"" : "\"");
}

// What a query is about: the last handle in the parameter that its meaning names, which is the most specific one.
struct subject {
    const char *parameter;
    enum value_kind kind;
    uint64_t value, module, class, helper;
    bool of_parent, of_delegate; // It asks for the class around the member, or for a delegate's constructor.
    uint64_t addresses[4];
    size_t address_count;
};

static void find_subject(void *state, const struct visit *visit)
{
    struct subject *subject = state;
    enum value_kind kind = visit->step->kind;
    if (visit->event != VISIT_VALUE || !*visit->word)
        return;
    subject->module = kind == VALUE_MODULE ? *visit->word : subject->module;
    subject->helper = kind == VALUE_HELPER ? *visit->word : subject->helper;
    if (strcmp(visit->parameter, subject->parameter) != 0) {
        subject->of_parent |= strcmp(visit->parameter, "parent") == 0;
        subject->of_delegate |= strcmp(visit->parameter, "delegate") == 0;
    } else if (kind >= VALUE_TOKEN && kind <= VALUE_FIELD) {
        subject->kind = kind;
        subject->value = *visit->word;
        subject->class = kind == VALUE_CLASS ? *visit->word : subject->class;
    }
}

static void find_addresses(void *state, const struct visit *visit)
{
    struct subject *subject = state;
    bool is_address = visit->step->kind == VALUE_ADDRESS || visit->step->kind == VALUE_OBJECT;
    if (visit->event == VISIT_VALUE && is_address && *visit->word &&
        subject->address_count < COUNT_OF(subject->addresses))
        subject->addresses[subject->address_count++] = *visit->word;
}

static void print_handle(struct naming *naming, const struct subject *subject)
{
    enum {
        STRING_TOKEN = 0x70
    };
    if (subject->class && (subject->kind == VALUE_CLASS || subject->of_parent))
        print_class(naming, subject->class);
    else if (subject->kind == VALUE_METHOD)
        naming->failed = !name_method(naming->namer, subject->value, false, naming->out);
    else if (subject->kind == VALUE_FIELD)
        print_member(naming, ASK(naming, getFieldClass, subject->value), naming->interface->known.printFieldName,
                     subject->value);
    else if (subject->kind == VALUE_TOKEN && subject->value >> 24 == STRING_TOKEN)
        print_literal(naming, subject->module, subject->value);
    else
        naming->failed = true;
}

// A ReadyToRun helper has a stub of its own for each class, or for each method.
static void print_subject(struct naming *naming, struct subject *subject)
{
    const char *helper =
        subject->helper ? abi_constant_name(&naming->interface->abi, "CorInfoHelpFunc", subject->helper) : NULL;
    const char *wrapper = helper ? helper : subject->of_delegate ? "delegate" : NULL;
    subject->of_parent |= helper && !strstr(helper, "FUNC_PTR") && !strstr(helper, "GENERIC_HANDLE");
    buffer_text(naming->out, wrapper ? wrapper : "");
    if (helper && subject->kind <= VALUE_HELPER)
        return;
    buffer_text(naming->out, wrapper ? "(" : "");
    print_handle(naming, subject);
    buffer_text(naming->out, wrapper ? ")" : "");
}

void name_addresses(struct namer *namer, const struct entry *entry, struct buffer *text,
                    void (*found)(void *state, uint64_t address, const char *name), void *state)
{
    const struct interface *interface = namer->interface;
    text->size = 0;
    // A virtual call has no address, but the JIT's own disassembly names its method.
    if (!found && entry->query == interface->known.getMethodVTableOffset->index && entry->key_words)
        name_method(namer, entry->words[0], false, text);
    struct subject subject = {.parameter = interface->queries.items[entry->query].traits.subject};
    if (!subject.parameter || !entry_walk(interface, entry, PART_ANSWER, find_addresses, &subject) ||
        !subject.address_count)
        return;
    entry_walk(interface, entry, PART_KEY, find_subject, &subject);
    if (subject.kind == VALUE_HELPER && !found)
        return;
    struct naming naming = {.namer = namer, .interface = interface, .out = text};
    print_subject(&naming, &subject);
    for (size_t i = 0; found && !naming.failed && i < subject.address_count; i++)
        found(state, subject.addresses[i], buffer_string(text));
}

static bool ask_context(struct namer *namer, const struct query *query, uint64_t *frame)
{
    struct context_names *names = (struct context_names *)namer;
    struct call call = {namer->interface, query, frame, NULL};
    struct key key;
    const struct entry *entry = call_key(&call, &names->key, &key) ? answers_find(&names->answers, key)->entry : NULL;
    return entry && entry->status == ENTRY_ANSWERED && call_answer(&call, entry, &names->arena);
}

void context_names_load(struct context_names *names, const struct context *context)
{
    names->namer = (struct namer){context->process->interface, ask_context};
    names->context = context;
    names->has_addresses = false;
    answers_load(&names->answers, context);
    arena_reset(&names->arena);
}

const char *context_names_method(struct context_names *names, uint64_t method)
{
    names->text.size = 0;
    if (!name_method(&names->namer, method, true, &names->text) &&
        !name_method(&names->namer, method, false, &names->text))
        buffer_printf(&names->text, "<method 0x%" PRIx64 ">", method);
    return arena_string(&names->arena, buffer_string(&names->text));
}

static void keep_address(void *state, uint64_t address, const char *name)
{
    struct context_names *names = state;
    if (!map_get(&names->addresses, address))
        map_put(&names->addresses, address, as_word(arena_string(&names->arena, name)));
}

// An address that is about nothing in particular takes the name of one in the key, or else that of its query.
static void name_by_query(struct context_names *names, const struct entry *entry)
{
    const struct interface *interface = names->namer.interface;
    const struct query *query = &interface->queries.items[entry->query];
    struct subject given = {0}, asked = {0};
    if (query->traits.subject || !entry_walk(interface, entry, PART_ANSWER, find_addresses, &given) ||
        !given.address_count)
        return;
    entry_walk(interface, entry, PART_KEY, find_addresses, &asked);
    const char *name = as_pointer(map_get(&names->addresses, asked.addresses[0]));
    for (size_t i = 0; i < given.address_count; i++)
        keep_address(names, given.addresses[i], name ? name : arena_printf(&names->arena, "<%s>", query->name));
}

const char *context_names_address(void *names, uint64_t address)
{
    struct context_names *self = names;
    if (!self->has_addresses) {
        map_clear(&self->addresses);
        for (uint32_t i = 0; i < self->context->count; i++)
            name_addresses(&self->namer, self->context->entries[i], &self->text, keep_address, self);
        for (uint32_t i = 0; i < self->context->count; i++)
            name_by_query(self, self->context->entries[i]);
        self->has_addresses = true;
    }
    return as_pointer(map_get(&self->addresses, address));
}

void context_names_free(struct context_names *names)
{
    answers_free(&names->answers);
    buffer_free(&names->key);
    buffer_free(&names->text);
    arena_free(&names->arena);
    map_free(&names->addresses);
}

// Finds the bodies in a context, with their EH clauses and the names of their tokens.
#include "collections/tools/dump.h"

#include "jitiface/context/walk.h"
#include "jitiface/il/print.h"
#include "support/escape.h"

#include <inttypes.h>

struct body_dump {
    struct dump *dump;
    const struct interface *interface;
    struct map tokens;  // By `token_key`: the entry that resolves it.
    struct map clauses; // Likewise, for a method and a clause's number.
    uint64_t method, module;
};

// A token of a generic method means one thing in each instantiation. A `user` of 0 stands for any.
static uint64_t token_key(uint64_t module, uint64_t token, uint64_t user)
{
    const uint64_t words[] = {module, token, user};
    return hash_bytes(words, sizeof words).low;
}

static bool answers(const struct entry *entry, const struct query *query)
{
    return entry->query == query->index && entry->status == ENTRY_ANSWERED;
}

static void index_entry(struct body_dump *body, const struct entry *entry)
{
    const struct interface *interface = body->interface;
    if (answers(entry, interface->known.getEHinfo) && entry->key_words >= 2)
        map_put(&body->clauses, token_key(entry->words[0], entry->words[1], 0), as_word(entry));
    bool is_literal = answers(entry, interface->known.getStringLiteral);
    if (!is_literal && !answers(entry, interface->known.resolveToken))
        return;
    uint64_t module = entry_value(interface, entry, PART_KEY, is_literal ? "module" : "tokenScope");
    uint64_t user = entry_value(interface, entry, PART_KEY, "tokenContext");
    struct visit token = entry_find(interface, entry, PART_KEY, "token");
    bool has_only_length = is_literal && entry_value(interface, entry, PART_ANSWER, "return") &&
                           !entry_find(interface, entry, PART_ANSWER, "buffer").size;
    if (!token.word || has_only_length)
        return;
    user = user == 1 ? context_method(body->dump->own.context) : user;
    map_put(&body->tokens, token_key(module, *token.word, user), as_word(entry));
    map_put(&body->tokens, token_key(module, *token.word, 0), as_word(entry));
}

static void append_literal(const struct interface *interface, const struct entry *entry, struct buffer *out)
{
    struct visit units = entry_find(interface, entry, PART_ANSWER, "buffer");
    LOCAL_BUFFER(text);
    append_utf16_as_utf8(&text, (const uint16_t *)units.bytes, units.size / 2);
    buffer_byte(out, '"');
    escape_line(out, buffer_string(&text));
    buffer_text(out, entry_value(interface, entry, PART_ANSWER, "return") > units.size / 2 ? "...\"" : "\"");
}

static void append_token(void *state, uint32_t token, struct buffer *out)
{
    static const struct {
        const char *name;
        enum value_kind kind;
    } members[] = {{"hMethod", VALUE_METHOD}, {"hField", VALUE_FIELD}, {"hClass", VALUE_CLASS}};
    struct body_dump *body = state;
    uint64_t found = map_get(&body->tokens, token_key(body->module, token, body->method));
    const struct entry *entry = as_pointer(found ? found : map_get(&body->tokens, token_key(body->module, token, 0)));
    if (entry && answers(entry, body->interface->known.getStringLiteral)) {
        append_literal(body->interface, entry, out);
        return;
    }
    for (size_t i = 0; entry && i < COUNT_OF(members); i++) {
        uint64_t handle = entry_value(body->interface, entry, PART_ANSWER, members[i].name);
        if (handle) {
            dump_handle_name(body->dump, members[i].kind, handle, out);
            return;
        }
    }
}

static bool find_clause(const struct body_dump *body, uint32_t number, struct il_clause *clause)
{
    static const char *const fields[] = {"Flags",         "TryOffset",     "TryLength",
                                         "HandlerOffset", "HandlerLength", "ClassToken"};
    const struct entry *entry = as_pointer(map_get(&body->clauses, token_key(body->method, number, 0)));
    if (!entry)
        return false;
    uint32_t values[COUNT_OF(fields)];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        values[i] = (uint32_t)entry_value(body->interface, entry, PART_ANSWER, fields[i]);
    memcpy(clause, values, sizeof *clause);
    return true;
}

// `entry` answers with a CORINFO_METHOD_INFO.
static void dump_body(struct body_dump *body, const struct entry *entry, struct visit code)
{
    struct buffer *out = body->dump->out;
    body->module = entry_value(body->interface, entry, PART_ANSWER, "scope");
    uint64_t clause_count = entry_value(body->interface, entry, PART_ANSWER, "EHcount");
    VECTOR(struct il_clause) clauses = {0};
    for (struct il_clause clause; clauses.count < clause_count && find_clause(body, (uint32_t)clauses.count, &clause);)
        vector_push(&clauses, clause);
    buffer_printf(out, ", %zu bytes", code.size);
    if (clauses.count < clause_count)
        buffer_printf(out, ", without %" PRIu64 " EH clauses that the JIT did not ask for",
                      clause_count - clauses.count);
    buffer_text(out, ":\n");
    il_print(out, &(struct il_body){code.bytes, (uint32_t)code.size, clauses.items, (uint32_t)clauses.count},
             &(struct il_names){append_token, body});
    vector_free(&clauses);
}

void dump_il(struct dump *dump)
{
    const struct context *context = dump->own.context;
    const struct interface *interface = context->process->interface;
    struct body_dump body = {.dump = dump, .interface = interface};
    for (uint32_t i = 0; i < context->count; i++)
        index_entry(&body, context->entries[i]);
    LOCAL_MAP(shown);
    for (uint32_t i = 0; i < context->count; i++) {
        const struct entry *entry = context->entries[i];
        if (i && !answers(entry, interface->known.getMethodInfo))
            continue;
        struct visit code = entry_find(interface, entry, PART_ANSWER, "ILCode");
        body.method = entry_value(interface, entry, PART_ANSWER, "ftn");
        if (!code.bytes || !map_add(&shown, body.method, 1))
            continue;
        buffer_text(dump->out, i ? "\nIL of the inline candidate " : "\nIL");
        if (i && !dump_handle_name(dump, VALUE_METHOD, body.method, dump->out))
            buffer_printf(dump->out, "0x%" PRIx64, body.method);
        dump_body(&body, entry, code);
    }
    map_free(&body.tokens);
    map_free(&body.clauses);
}

// A count of EH clauses, six bytes for each, and then IL. Any cut of a valid body must leave a valid one.
#include "jitiface/il/print.h"
#include "replay/minimize/il/reduce.h"
#include "tests/fuzz/fuzz.h"

enum {
    MAX_CLAUSES = 8,
    TRIED_CUTS = 8,
};

static bool call_effect(void *context, const struct il_instruction *call, struct il_effect *effect)
{
    (void)context;
    *effect = (struct il_effect){(uint32_t)call->operand & 3, call->operand & 4 ? IL_VOID : IL_OTHER};
    return true;
}

static enum il_type type_of(void *context, enum il_type source, uint32_t index)
{
    (void)context, (void)source, (void)index;
    return IL_OTHER;
}

static void try_cuts(const struct il_method *method, struct arena *arena)
{
    struct error error;
    struct il_cuts cuts = {0};
    bool valid = il_check(method, &error);
    fuzz_require(il_list_cuts(arena, method, &cuts, &error) == valid, "cuts are listed for just the valid bodies");
    for (size_t i = 0; valid && i < cuts.count; i += 1 + cuts.count / TRIED_CUTS) {
        struct il_method cut = *method;
        cut.body = il_apply_cuts(arena, method, cuts.items + i, i % 2 ? cuts.count - i : 1);
        fuzz_require(il_check(&cut, &error), error.message);
    }
}

FUZZ(data, size)
{
    struct reader reader = reader_of(data, size);
    struct il_clause clauses[MAX_CLAUSES];
    uint32_t count = reader_byte(&reader) % MAX_CLAUSES;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t fields[sizeof *clauses / sizeof(uint32_t)];
        for (size_t field = 0; field < COUNT_OF(fields); field++)
            fields[field] = (uint32_t)(int8_t)reader_byte(&reader);
        memcpy(&clauses[i], fields, sizeof fields);
    }
    struct il_method method = {{reader.next, (uint32_t)reader_left(&reader), clauses, count},
                               size % 2 ? IL_VOID : IL_OTHER,
                               .call_effect = call_effect,
                               .type_of = type_of};
    struct buffer out = {0};
    struct arena arena = {0};
    il_print(&out, &method.body, NULL);
    try_cuts(&method, &arena);
    arena_free(&arena);
    buffer_free(&out);
    return 0;
}

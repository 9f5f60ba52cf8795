// Cuts generated methods, which have what compilers emit: nested EH, loops, switches, and values carried over branches.
#include "jitiface/il/print.h"
#include "replay/minimize/il/reduce.h"
#include "support/random.h"
#include "tests/unit/helpers/testing.h"

// A call's token is its count of operands, with these flags.
enum {
    OPERANDS = 3,
    RETURNS = 4,
    NEVER_IMPORTED = 8
};
enum {
    BRFALSE = 0x39,
    BRTRUE = 0x3a,
    SWITCH = 0x45
};

struct generator {
    uint64_t seed;
    struct buffer code;
    VECTOR(struct il_clause) clauses;
    bool hides_calls;
    unsigned open_regions;
};

#define EMIT(generator, text) buffer_append(&(generator)->code, text, sizeof(text) - 1)

static uint32_t choose(struct generator *generator, uint32_t bound)
{
    return (uint32_t)random_below(&generator->seed, bound);
}

static uint32_t here(const struct generator *generator)
{
    return (uint32_t)generator->code.size;
}

// Returns the offset after it.
static uint32_t emit_wide(struct generator *generator, uint8_t opcode, uint32_t operand)
{
    buffer_byte(&generator->code, opcode);
    buffer_append(&generator->code, &operand, sizeof operand);
    return here(generator);
}

static void land(struct generator *generator, uint32_t branch_end)
{
    uint32_t displacement = here(generator) - branch_end;
    memcpy(generator->code.bytes + branch_end - sizeof displacement, &displacement, sizeof displacement);
}

static void expression(struct generator *generator, unsigned depth);
static void statements(struct generator *generator, unsigned depth);

static void call(struct generator *generator, unsigned depth, uint32_t flags)
{
    uint32_t operands = choose(generator, OPERANDS + 1);
    for (uint32_t i = 0; i < operands; i++)
        expression(generator, depth);
    emit_wide(generator, IL_CALL, operands | flags | (choose(generator, 12) ? 0 : NEVER_IMPORTED));
}

static void either(struct generator *generator, unsigned depth, void (*arm)(struct generator *, unsigned))
{
    expression(generator, depth / 2);
    uint32_t test = emit_wide(generator, BRFALSE, 0);
    arm(generator, depth);
    uint32_t skip = emit_wide(generator, IL_BR, 0);
    land(generator, test);
    arm(generator, depth);
    land(generator, skip);
}

static void expression(struct generator *generator, unsigned depth)
{
    uint32_t kind = depth-- ? choose(generator, 8) : 0;
    if (kind >= 3)
        expression(generator, depth);
    switch (kind) {
    case 0:
        EMIT(generator, "\x02"); // ldarg.0
        break;
    case 1:
        call(generator, depth, RETURNS);
        break;
    case 2:
        either(generator, depth, expression);
        break;
    case 3:
        expression(generator, depth);
        EMIT(generator, "\x58"); // add
        break;
    case 4:
        EMIT(generator, "\x25\x0a"); // dup; stloc.0
        break;
    case 5:
        EMIT(generator, "\x25\x5a"); // dup; mul
        break;
    case 6:
        EMIT(generator, "\x25\x2d\2\x26\x03"); // dup; brtrue.s over; pop; ldarg.1
        break;
    default:
        EMIT(generator, "\xe0\xfe\x13\x4a"); // conv.u; volatile. ldind.i4
    }
}

static void protected_statements(struct generator *generator, unsigned depth)
{
    struct il_clause clause = {(1U << choose(generator, 4)) / 2, .try_offset = here(generator)};
    generator->open_regions++;
    statements(generator, depth);
    uint32_t leave = emit_wide(generator, IL_LEAVE, 0);
    clause.try_length = leave - clause.try_offset;
    if (clause.flags == IL_CLAUSE_FILTER) {
        clause.token_or_filter_offset = leave;
        EMIT(generator, "\x26");
        expression(generator, 2);
        EMIT(generator, "\xfe\x11");
    }
    clause.handler_offset = here(generator);
    bool catches = clause.flags <= IL_CLAUSE_FILTER;
    buffer_byte(&generator->code, catches ? IL_POP : IL_NOP);
    statements(generator, depth);
    if (catches)
        land(generator, emit_wide(generator, IL_LEAVE, 0));
    else
        buffer_byte(&generator->code, IL_ENDFINALLY);
    land(generator, leave);
    clause.handler_length = here(generator) - clause.handler_offset;
    vector_push(&generator->clauses, clause);
    generator->open_regions--;
}

// Leaves the method if a value is not zero, by a tail call where that is allowed.
static void exit_if(struct generator *generator)
{
    expression(generator, 1);
    uint32_t test = emit_wide(generator, BRFALSE, 0);
    if (generator->open_regions)
        EMIT(generator, "\x14\x7a");
    else
        EMIT(generator, "\xfe\x14\x28\0\0\0\0\x2a");
    land(generator, test);
}

static void statement(struct generator *generator, unsigned depth)
{
    uint32_t start = here(generator);
    switch (choose(generator, depth-- ? 7 : 3)) {
    case 0:
        call(generator, 2, 0);
        break;
    case 1:
        expression(generator, 3);
        EMIT(generator, "\x0b"); // stloc.1
        break;
    case 2:
        exit_if(generator);
        break;
    case 3:
        either(generator, depth, statements);
        break;
    case 4:
        statements(generator, depth);
        expression(generator, 1);
        emit_wide(generator, BRTRUE, start - here(generator) - 5);
        break;
    case 5:
        expression(generator, 1);
        start = emit_wide(generator, SWITCH, 2) + 8;
        EMIT(generator, "\0\0\0\0\0\0\0\0");
        statements(generator, depth);
        land(generator, start);
        break;
    default:
        protected_statements(generator, depth);
    }
}

static void statements(struct generator *generator, unsigned depth)
{
    for (uint32_t count = 1 + choose(generator, 3); count; count--)
        statement(generator, depth);
}

static bool call_effect(void *context, const struct il_instruction *instruction, struct il_effect *effect)
{
    const struct generator *generator = context;
    *effect = (struct il_effect){instruction->operand & OPERANDS, instruction->operand & RETURNS ? IL_INT32 : IL_VOID};
    return !(generator->hides_calls && instruction->operand & NEVER_IMPORTED);
}

static enum il_type type_of(__attribute__((unused)) void *context, __attribute__((unused)) enum il_type source,
                            uint32_t number)
{
    return number ? IL_OTHER : IL_INT32;
}

static struct il_method generate(struct arena *arena, struct generator *generator)
{
    statements(generator, 3);
    buffer_byte(&generator->code, IL_RET);
    struct il_body body = {
        arena_copy(arena, generator->code.bytes, here(generator)), here(generator),
        arena_copy(arena, generator->clauses.items, generator->clauses.count * sizeof(struct il_clause)),
        (uint32_t)generator->clauses.count};
    buffer_free(&generator->code);
    vector_free(&generator->clauses);
    return (struct il_method){body, IL_VOID, 0, call_effect, type_of, generator};
}

static struct il_cuts cuts_of(struct arena *arena, const struct il_method *method)
{
    struct il_cuts cuts;
    struct error error;
    if (!il_list_cuts(arena, method, &cuts, &error)) {
        struct buffer text = {0};
        il_print(&text, &method->body, NULL);
        fail_msg("%s\n%s", error.message, buffer_string(&text));
    }
    return cuts;
}

// The result must be valid even to one who knows the calls that were hidden from the reducer.
static void cut_at_random(struct arena *arena, struct generator *generator, struct il_method *method,
                          struct il_cuts cuts)
{
    struct il_cut chosen[24];
    size_t count = 1 + choose(generator, 1 + choose(generator, COUNT_OF(chosen)));
    for (size_t i = 0; i < count; i++)
        chosen[i] = cuts.items[choose(generator, (uint32_t)cuts.count)];
    struct il_body before = method->body;
    method->body = il_apply_cuts(arena, method, chosen, count);

    generator->hides_calls = false;
    cuts_of(arena, method);
    assert_int_equal(method->body.size, before.size);
    assert_true(il_size_without_nops(&method->body) <= il_size_without_nops(&before));
    assert_true(method->body.clause_count < before.clause_count ||
                !same_bytes(method->body.bytes, before.bytes, before.size));
}

TEST(any_subset_of_cuts_keeps_the_il_valid)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        struct arena arena = {0};
        struct generator generator = {.seed = seed};
        struct il_method method = generate(&arena, &generator);
        for (unsigned round = 0; round < 5; round++) {
            generator.hides_calls = seed % 2;
            struct il_cuts cuts = cuts_of(&arena, &method);
            if (cuts.count)
                cut_at_random(&arena, &generator, &method, cuts);
        }
        arena_free(&arena);
    }
}

static uint32_t some_call(struct generator *generator, const struct il_body *body)
{
    uint32_t chosen = 0, seen = 0;
    struct il_instruction instruction;
    for (uint32_t offset = 0; il_decode(body, offset, &instruction); offset = instruction.end)
        if (instruction.code == IL_CALL && choose(generator, ++seen) == 0)
            chosen = offset;
    return chosen;
}

static bool cut_around(struct arena *arena, struct il_method *method, uint32_t kept)
{
    struct il_cuts cuts = cuts_of(arena, method);
    vector_each (cut, &cuts) {
        struct il_body result = il_apply_cuts(arena, method, cut, 1);
        if (result.bytes[kept] == IL_CALL) {
            method->body = result;
            return true;
        }
    }
    return false;
}

TEST(a_method_shrinks_to_the_call_that_matters)
{
    for (uint64_t seed = 0, tried = 0; tried < 25; seed++) {
        struct arena arena = {0};
        struct generator generator = {.seed = seed};
        struct il_method method = generate(&arena, &generator);
        if (method.body.size >= 200 && method.body.size < 1000) {
            tried++;
            uint32_t kept = some_call(&generator, &method.body);
            for (uint32_t steps = 0; cut_around(&arena, &method, kept); steps++)
                assert_true(steps < method.body.size);
            assert_in_range(il_size_without_nops(&method.body), 6, method.body.size / 5);
        }
        arena_free(&arena);
    }
}

RUN_TESTS(cmocka_unit_test(any_subset_of_cuts_keeps_the_il_valid),
          cmocka_unit_test(a_method_shrinks_to_the_call_that_matters))

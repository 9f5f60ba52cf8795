// Lists the cuts of a method.
//
// Any cuts that do not overlap can be made together, because each leaves the stack at its end as deep as it was, and
// jumps only where the code that it replaces could.
//
// Statements lie between seams. A seam is a place where the stack is empty and which no branch that carries values
// passes over, so whatever enters the code between two seams can slide down nops to the second.
//
// Expressions are found by running each basic block on a stack that holds, for each value, where its code starts.
#include "replay/minimize/il/graph.h"

struct value {
    const struct il_node *first;
    enum il_type type;
};

struct lister {
    struct arena *arena;
    struct il_graph graph;
    struct il_cuts *cuts;
    uint32_t *size_before; // By offset: the bytes before it that are not nops.
    bool *is_seam;         // By offset.
    VECTOR(struct value) stack;
};

static const struct {
    uint8_t size, bytes[2];
} zeroes[IL_BYREF + 1] = {
    [IL_INT32] = {1, {IL_LDC_I4_0}},
    [IL_INT64] = {2, {IL_LDC_I4_0, IL_CONV_I8}},
    [IL_NATIVE_INT] = {2, {IL_LDC_I4_0, IL_CONV_U}},
    [IL_FLOAT32] = {2, {IL_LDC_I4_0, IL_CONV_R4}},
    [IL_FLOAT64] = {2, {IL_LDC_I4_0, IL_CONV_R8}},
    [IL_OBJECT] = {1, {IL_LDNULL}},
    [IL_BYREF] = {2, {IL_LDC_I4_0, IL_CONV_U}},
};

static struct il_cut cut_of(enum il_cut_kind kind, const struct il_node *first, const struct il_node *after)
{
    uint32_t start = first->start;
    return (struct il_cut){kind, .start = start, .keep_start = start, .keep_end = start, .end = after->start};
}

static void patch_byte(struct il_cut *cut, uint8_t byte)
{
    cut->patch[cut->patch_size++] = byte;
}

// Leaves room for a jump or a zero.
static bool patch_pops(struct il_cut *cut, uint32_t count)
{
    if (count > IL_LONGEST_PATCH - 1 - sizeof(int32_t))
        return false;
    while (count--)
        patch_byte(cut, IL_POP);
    return true;
}

static bool patch_zero(struct il_cut *cut, enum il_type type)
{
    for (unsigned i = 0; i < zeroes[type].size; i++)
        patch_byte(cut, zeroes[type].bytes[i]);
    return type != IL_OTHER;
}

static void patch_jump(struct il_cut *cut, const struct il_node *target)
{
    int64_t displacement = (int64_t)target->start - cut->end;
    bool is_short = displacement >= INT8_MIN && displacement <= INT8_MAX;
    patch_byte(cut, is_short ? IL_BR_S : IL_BR);
    for (unsigned i = 0; i < (is_short ? sizeof(int8_t) : sizeof(int32_t)); i++)
        patch_byte(cut, (uint8_t)((uint64_t)displacement >> (8 * i)));
}

// Lists the cut if its patch fits and it makes progress.
static bool offer(struct lister *lister, struct il_cut cut)
{
    const uint32_t *before = lister->size_before;
    uint32_t removed = before[cut.keep_start] - before[cut.start] + before[cut.end] - before[cut.keep_end];
    if (cut.patch_size > cut.end - cut.keep_end || removed < cut.patch_size + (uint32_t)(cut.kind != IL_CUT_BRANCH))
        return false;
    cut.saving = removed - cut.patch_size;
    arena_push(lister->arena, lister->cuts, cut);
    return true;
}

static bool starts_block(const struct il_node *node)
{
    return node->is_target || node->is_boundary || node[-1].instruction.opcode->flow >= IL_FLOW_CONDITIONAL;
}

static void measure(struct lister *lister)
{
    const struct il_graph *graph = &lister->graph;
    lister->size_before = arena_new(lister->arena, uint32_t, graph->method->body.size + 1);
    for (const struct il_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        lister->size_before[node[1].start] =
            lister->size_before[node->start] + (node->instruction.code == IL_NOP ? 0 : node[1].start - node->start);
}

static void find_seams(struct lister *lister)
{
    const struct il_graph *graph = &lister->graph;
    int32_t *change = arena_new(lister->arena, int32_t, graph->count + 1);
    for (const struct il_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        for (uint32_t i = 0; i < node->instruction.target_count && node->depth != IL_DEPTH_UNREACHED; i++) {
            const struct il_node *target = il_graph_target(graph, node, i);
            change[MIN(node, target) - graph->nodes + 1] += target->depth != 0;
            change[MAX(node, target) - graph->nodes + 1] -= target->depth != 0;
        }

    lister->is_seam = arena_new(lister->arena, bool, graph->method->body.size + 1);
    int32_t passing = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        const struct il_node *node = &graph->nodes[i];
        passing += change[i];
        lister->is_seam[node->start] = node->depth == 0 && !passing && !(i && node[-1].is_tail_call);
    }
}

// All of the statements between some seams, each half of them, each quarter, and so on.
static void offer_runs(struct lister *lister, const struct il_node *const *seams, size_t count)
{
    size_t statements = count ? count - 1 : 0;
    for (size_t length = 1; statements && length < 2 * statements; length *= 2)
        for (size_t i = 0; i + length / 2 < statements; i += length)
            offer(lister,
                  cut_of(length > 1 ? IL_CUT_RUN : IL_CUT_STATEMENT, seams[i], seams[MIN(i + length, statements)]));
}

static void list_statements(struct lister *lister)
{
    const struct il_graph *graph = &lister->graph;
    VECTOR(const struct il_node *) seams = {0};
    for (const struct il_node *node = graph->nodes; node <= graph->nodes + graph->count; node++) {
        bool is_seam = lister->is_seam[node->start];
        if (is_seam && !node->is_closed && seams.count &&
            lister->size_before[seams.items[seams.count - 1]->start] < lister->size_before[node->start])
            arena_push(lister->arena, &seams, node);
        if (node->is_boundary) {
            offer_runs(lister, seams.items, seams.count);
            seams.count = 0;
        }
        if (is_seam && !seams.count)
            arena_push(lister->arena, &seams, node);
    }
}

static void list_clauses(struct lister *lister)
{
    vector_each (region, &lister->graph.regions)
        if (region->kind == IL_REGION_CATCH || region->kind == IL_REGION_FINALLY) {
            uint32_t saving = lister->size_before[region->end] - lister->size_before[region->start];
            arena_push(lister->arena, lister->cuts, (struct il_cut){IL_CUT_CLAUSE, saving, .clause = region->clause});
        }
}

// Overwrites as few instructions as save a byte. The rest of the block becomes unreachable.
static void offer_tail(struct lister *lister, const struct il_node *first)
{
    if (first->region && first->region->kind == IL_REGION_FILTER)
        return;
    struct il_cut cut = cut_of(IL_CUT_TAIL, first, first);
    enum il_type returns = lister->graph.method->returns;
    bool can_return = !first->region && returns != IL_OTHER;
    patch_zero(&cut, can_return ? returns : IL_OBJECT);
    patch_byte(&cut, can_return ? IL_RET : IL_THROW);
    const struct il_node *after = first;
    do
        cut.end = (++after)->start;
    while (!offer(lister, cut) && !starts_block(after));
}

static void offer_idle_jump(struct lister *lister, const struct il_node *jump)
{
    const struct il_node *target = il_graph_target(&lister->graph, jump, 0), *node = jump + 1;
    while (node < target && node->instruction.code == IL_NOP && !node->is_boundary)
        node++;
    if (node == target && !target->is_closed)
        offer(lister, cut_of(IL_CUT_BRANCH, jump, jump + 1));
}

// Each way that the branch can go, with the code from `first` on removed and `pops` values still to drop.
static void offer_ways(struct lister *lister, const struct il_node *first, const struct il_node *branch, uint32_t pops)
{
    struct il_cut untaken = cut_of(IL_CUT_BRANCH, first, branch + 1);
    patch_pops(&untaken, pops);
    offer(lister, untaken);
    const struct il_node *previous = branch + 1;
    for (uint32_t i = 0; i < branch->instruction.target_count; i++) {
        const struct il_node *target = il_graph_target(&lister->graph, branch, i);
        struct il_cut taken = untaken;
        patch_jump(&taken, target);
        if (target != previous && target != branch + 1)
            offer(lister, taken);
        previous = target;
    }
}

// The operands of a node that were computed in its own block: the last `count` of them.
struct operands {
    const struct value *items;
    uint32_t count, missing;
    const struct il_node *first; // Where their code starts.
};

static void offer_each_operand(struct lister *lister, const struct il_node *node, struct operands operands,
                               enum il_type type)
{
    vector_each (operand, &operands) {
        if (operand->first->instruction.code == IL_DUP)
            continue; // It needs the value below it.
        struct il_cut cut = cut_of(IL_CUT_OPERATION, operands.first, node + 1);
        cut.keep_start = operand->first->start;
        cut.keep_end = operand + 1 < operands.items + operands.count ? operand[1].first->start : node->start;
        bool stands_in = type != IL_OTHER && operand->type == type && !operands.missing;
        if (stands_in || (patch_pops(&cut, operands.missing + 1) && patch_zero(&cut, type)))
            offer(lister, cut);
    }
}

static void offer_expression(struct lister *lister, const struct il_node *node, struct operands operands,
                             enum il_type type)
{
    struct il_cut whole = cut_of(IL_CUT_EXPRESSION, operands.first, node + 1);
    bool is_statement = lister->is_seam[whole.start] && lister->is_seam[whole.end] && !operands.missing;
    if (!is_statement && patch_pops(&whole, operands.missing) && patch_zero(&whole, type))
        offer(lister, whole);

    offer_each_operand(lister, node, operands, type);
    struct il_cut alone = cut_of(IL_CUT_OPERATION, node, node + 1);
    if (operands.count > 1 && patch_pops(&alone, node->effect.pops) && patch_zero(&alone, type))
        offer(lister, alone);
}

static enum il_type type_of_result(const struct lister *lister, const struct il_node *node, struct operands operands)
{
    const struct il_method *method = lister->graph.method;
    enum il_type source = node->effect.result;
    if (node->instruction.code == IL_DUP && lister->stack.count)
        return lister->stack.items[lister->stack.count - 1].type;
    if (source < IL_OF_FIRST_OPERAND)
        return source;
    if (source >= IL_OF_ARGUMENT)
        return method->type_of(method->context, source, (uint32_t)node->instruction.operand);
    if (operands.missing || !operands.count)
        return IL_OTHER;
    enum il_type first = operands.items[0].type, last = operands.items[operands.count - 1].type;
    return first < IL_OBJECT && (source == IL_OF_FIRST_OPERAND || first == last) ? first : IL_OTHER;
}

static struct operands pop_operands(struct lister *lister, const struct il_node *node)
{
    uint32_t count = (uint32_t)MIN(node->effect.pops, lister->stack.count);
    lister->stack.count -= count;
    const struct value *items = count ? &lister->stack.items[lister->stack.count] : NULL;
    return (struct operands){items, count, node->effect.pops - count, count ? items->first : node};
}

static void run_node(struct lister *lister, const struct il_node *node)
{
    struct operands operands = pop_operands(lister, node);
    if (node->instruction.opcode->flow == IL_FLOW_JUMP) {
        offer_idle_jump(lister, node);
    } else if (node->instruction.opcode->flow == IL_FLOW_CONDITIONAL) {
        offer_ways(lister, operands.first, node, operands.missing);
        if (operands.count)
            offer_ways(lister, node, node, node->effect.pops);
    } else if (il_falls_through(node)) {
        enum il_type type = type_of_result(lister, node, operands);
        offer_expression(lister, node, operands, type);
        if (type != IL_VOID && !operands.missing)
            arena_push(lister->arena, &lister->stack, (struct value){operands.first, type});
    }
}

static void list_within_blocks(struct lister *lister)
{
    const struct il_graph *graph = &lister->graph;
    for (const struct il_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (node == graph->nodes || starts_block(node) || !node->has_effect)
            lister->stack.count = 0;
        if (node->depth == IL_DEPTH_UNREACHED || node->instruction.code == IL_NOP)
            continue;
        if (lister->is_seam[node->start])
            offer_tail(lister, node);
        if (node->has_effect)
            run_node(lister, node);
    }
}

static int compare_cuts(const void *left, const void *right)
{
    const struct il_cut *a = left, *b = right;
    const uint32_t keys[][2] = {
        {a->kind, b->kind}, {b->saving, a->saving},         {a->start, b->start},
        {a->end, b->end},   {a->keep_start, b->keep_start}, {a->clause, b->clause},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return COMPARE(keys[i][0], keys[i][1]);
    return memcmp(a->patch, b->patch, sizeof a->patch);
}

bool il_list_cuts(struct arena *arena, const struct il_method *method, struct il_cuts *cuts, struct error *error)
{
    struct lister lister = {arena, .cuts = cuts};
    *cuts = (struct il_cuts){0};
    if (!il_graph_check(arena, method, &lister.graph, error))
        return false;
    measure(&lister);
    find_seams(&lister);
    list_statements(&lister);
    list_clauses(&lister);
    list_within_blocks(&lister);
    vector_sort(cuts, compare_cuts);
    return true;
}

// Explains a miss. A context seldom has the name of a method that it never inlined or called, so the name is borrowed,
// even under -no-borrow: no JIT sees it.
#include "diff/results/facts.h"
#include "jitiface/context/walk.h"
#include "replay/triage/triage.h"

struct callee_search {
    uint64_t root, callee;
};

static void note_method(void *state, const struct visit *visit)
{
    struct callee_search *search = state;
    enum value_kind kind = visit->step->kind;
    if (visit->event != VISIT_VALUE || !*visit->word || *visit->word == search->root)
        return;
    if (kind == VALUE_METHOD || (kind == VALUE_CONTEXT && !(*visit->word & 1)))
        search->callee = *visit->word;
}

// The last other method in the question, which for a question from an inlinee's body is that inlinee. Some of those
// name no method, and then the last answer that was borrowed on the way there does.
static uint64_t callee_of(const struct context *context, const struct compilation *compilation)
{
    const struct query *queries = context->process->interface->queries.items;
    struct callee_search search = {.root = context_method(context)};
    struct key key = compilation->missed;
    for (size_t left = compilation->added.count;; key = entry_key(compilation->added.items[--left])) {
        plan_walk(&queries[key.query].key, key.words, key.count, note_method, &search);
        if (search.callee || !left)
            return search.callee;
    }
}

struct borrowing_namer {
    struct namer namer;
    const struct worker_state *worker;
    struct buffer key;
};

static bool ask_or_borrow(struct namer *namer, const struct query *query, uint64_t *frame)
{
    struct borrowing_namer *self = (struct borrowing_namer *)namer;
    const struct worker_state *worker = self->worker;
    struct namer *own = &worker_names(worker)->namer;
    if (own->ask(own, query, frame))
        return true;
    struct call call = {namer->interface, query, frame, NULL};
    struct key key;
    const struct entry *entry = call_key(&call, &self->key, &key) ? worker_borrow(worker, key) : NULL;
    return entry && call_answer(&call, entry, worker->arena);
}

void explain_miss(const struct worker_state *worker, const struct compile_result *result, struct row *row)
{
    row_add_miss(row, &result->compilation, worker->input.context->process->interface);
    uint64_t callee = callee_of(result->request.input.context, &result->compilation);
    struct borrowing_namer namer = {{worker->input.context->process->interface, ask_or_borrow}, .worker = worker};
    LOCAL_BUFFER(name);
    if (callee && name_method(&namer.namer, callee, false, &name))
        row->miss.callee = arena_string(worker->arena, buffer_string(&name));
    buffer_free(&namer.key);
}

// Checks borrowing against a recording that was made with -with, whose extra answers are the truth.
//
//   borrow_check hide TRUTH.db HIDDEN.db             copies the recording without its extra answers
//   borrow_check compare TRUTH.db HIDDEN.db JIT [K=V...]
//
// `compare` compiles each context from the truth, and again from its own answers and what it borrows from the hidden
// store. Where nothing is borrowed, it notes that and goes on with the truth, to show every question that stands in the
// way. With BORROW_CHECK_VERBOSE set, it prints each such question, and each answer that differs from the truth.
#include "collections/borrow/borrow_index.h"
#include "collections/selection/markers.h"
#include "diff/relocation/relocation.h"
#include "diff/verdict.h"
#include "jitiface/context/print.h"
#include "jitiface/context/walk.h"
#include "jitiface/replayer/replayer.h"
#include "jitiface/replayer/synthesize.h"
#include "tests/unit/helpers/entries.h"

#include <stdio.h>

enum {
    MAX_QUERIES = 512,
    VIRTUALCALL_STUB = 2,
};

static struct error error;
static struct store truth, hidden;
static struct pack pack;

static void need(bool done)
{
    if (!done) {
        (void)fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void place(void *writer, const struct process *process, struct placement placement)
{
    need(store_writer_place(writer, process, placement, &error));
}

static void hide(const char *path)
{
    struct store_writer *writer = store_writer_replace(path, NULL, &error);
    need(writer);
    vector_each (stored, &truth.packs) {
        need(store_read_pack(&truth, stored, &pack, &error));
        vector_each (context, &pack.contexts) {
            uint32_t index;
            context->count = context->own_count;
            need(store_writer_add(writer, context, &index, &error));
        }
    }
    need(store_writer_count(writer) == truth.context_count || fail(&error, "two contexts became one"));
    need(store_read_placements(&truth, place, writer, &error) && store_writer_commit(writer, &error));
}

static struct {
    const struct borrow_index *borrowable;
    struct answers truths;
    struct markers markers;
    uint32_t index;
    bool blocked, verbose;
    struct arena arena;
    struct query_counts {
        const char *name;
        unsigned right, wrong, refused, blocked_contexts, last_blocked;
    } queries[MAX_QUERIES];
} checking;

static void show(const char *what, const struct interface *interface, const struct entry *entry)
{
    if (!checking.verbose)
        return;
    struct buffer text = {0};
    entry_print(&text, interface, entry);
    printf("#%u %s %s\n", checking.index, what, buffer_string(&text));
    buffer_free(&text);
}

// The runtime makes a new cell at each ask, so there is no right address for one.
static const struct entry *with_true_cell(const struct interface *interface, const struct entry *borrowed,
                                          const struct entry *true_entry)
{
    const char *name = "stubLookup.constLookup.handle";
    if (interface->queries.items[borrowed->query].traits.hook != HOOK_CALL_INFO ||
        entry_value(interface, borrowed, PART_ANSWER, "kind") != VIRTUALCALL_STUB)
        return borrowed;
    struct entry *copy = entry_copy(borrowed, &checking.arena);
    uint64_t *cell = entry_find(interface, copy, PART_ANSWER, name).word;
    if (cell)
        *cell = entry_value(interface, true_entry, PART_ANSWER, name);
    return copy;
}

// The truth shows the recorded JIT's marks, which a borrowed answer never does.
static const struct entry *without_own_mark(const struct interface *interface, const struct entry *entry)
{
    enum hook hook = interface->queries.items[entry->query].traits.hook;
    if (hook != HOOK_CALL_INFO && hook != HOOK_ATTRIBUTES)
        return entry;
    uint64_t method = entry_attributes(interface, entry).method;
    struct entry *copy = entry_copy(entry, &checking.arena);
    uint64_t *flags = entry_find(interface, copy, PART_ANSWER, hook == HOOK_ATTRIBUTES ? "return" : "methodFlags").word;
    uint32_t marker;
    need(markers_find(&checking.markers, &truth, store_pack_of(&truth, checking.index)->process, method, &marker,
                      &error));
    if (flags && marker)
        *flags &= ~interface->constants.CORINFO_FLG_DONT_INLINE;
    return copy;
}

static const struct entry *borrow(const struct context *context, struct key key)
{
    const struct interface *interface = context->process->interface;
    const struct entry *true_entry = answers_find(&checking.truths, key)->entry;
    const struct entry *borrowed =
        context_can_borrow(context)
            ? borrow_index_answer(checking.borrowable, context, checking.index, key, &checking.arena).entry
            : NULL;
    struct query_counts *counts = &checking.queries[key.query % MAX_QUERIES];
    counts->name = interface->queries.items[key.query].name;
    if (!true_entry)
        return borrowed;
    if (!borrowed) {
        show("refused", interface, true_entry);
        counts->refused++;
        counts->blocked_contexts += counts->last_blocked != checking.index;
        counts->last_blocked = checking.index;
        checking.blocked = true;
        return true_entry;
    }
    borrowed = with_true_cell(interface, borrowed, true_entry);
    bool right = entries_answer_alike(borrowed, without_own_mark(interface, true_entry));
    *(right ? &counts->right : &counts->wrong) += 1;
    if (!right) {
        show("borrowed", interface, borrowed);
        show("true", interface, true_entry);
    }
    return borrowed;
}

static struct found_answer find_answer(void *borrows, const struct unanswered *query)
{
    const struct entry *entry = borrows ? borrow(query->context, query->key) : NULL;
    return entry ? (struct found_answer){ANSWER_BORROWED, entry} : synthesize_counters(query);
}

static struct compilation compile(struct jit *jit, const struct context *context, const struct replay_options *how)
{
    static struct replayer replayer;
    struct compilation compilation;
    need(replay_compile(&replayer, jit, context, how, &checking.arena, &compilation, &error));
    if (compilation.summary.outcome == OUTCOME_CODE) {
        need(output_relocate(&compilation.output, NULL, &checking.arena, &error));
        compilation.summary.digest = output_digest(&compilation.output, &checking.arena);
    }
    return compilation;
}

static struct {
    unsigned contexts, in_need, cured, disagreeing;
} totals;

static void check_context(struct jit *jit, const struct settings *settings, struct context context)
{
    struct replay_options how = {.order = ANSWERS_FIRST, .settings = settings, .source.find = find_answer};
    arena_reset(&checking.arena);
    answers_load(&checking.truths, &context);
    // The truth is what the JIT would do without the marks that it inherited.
    how.marks = context_marks(&context, &checking.arena);
    vector_each (mark, &how.marks)
        mark->stands = false;
    struct context own = context;
    own.count = own.own_count;
    how.source.state = &checking;
    checking.blocked = false;
    struct compilation borrowed = compile(jit, &own, &how);
    totals.contexts++;
    if (!borrowed.borrowed)
        return;
    how.source.state = NULL;
    struct summary expected = compile(jit, &context, &how).summary;
    totals.in_need++;
    totals.cured += !checking.blocked && borrowed.summary.outcome != OUTCOME_MISS;
    // A miss makes no claim.
    if (expected.outcome != OUTCOME_MISS && borrowed.summary.outcome != OUTCOME_MISS &&
        !same_bytes(&expected, &borrowed.summary, sizeof expected)) {
        totals.disagreeing++;
        printf("#%u disagrees\n", checking.index);
    }
}

static void compare(const char *jit_path, char **words)
{
    static struct jit jit;
    static struct settings settings;
    static struct arena arena;
    for (struct setting setting; *words; words++) {
        need(setting_parse(&setting, *words, &arena, &error));
        arena_push(&arena, &settings, setting);
    }
    need(jit_open(&jit, jit_path, false, &error));
    const struct process *loaded = NULL;
    static struct borrow_cache cache = {.only_in_memory = true};
    vector_each (stored, &truth.packs) {
        const struct process *process = store_pack_of(&hidden, stored->first)->process;
        if (process != loaded) {
            need((checking.borrowable = borrow_cache_get(&cache, &hidden, loaded = process, &error)));
        }
        need(store_read_pack(&truth, stored, &pack, &error));
        for (uint32_t i = 0; i < stored->count; i++) {
            checking.index = stored->first + i;
            check_context(&jit, &settings, pack.contexts.items[i]);
        }
    }
    for (const struct query_counts *query = checking.queries; query < checking.queries + MAX_QUERIES; query++)
        if (query->right + query->wrong + query->refused)
            printf("query %s: right %u, wrong %u, refused %u in %u contexts\n", query->name, query->right, query->wrong,
                   query->refused, query->blocked_contexts);
    printf("contexts %u, in need %u, cured %u, disagreeing %u\n", totals.contexts, totals.in_need, totals.cured,
           totals.disagreeing);
}

int main(int count, char **words)
{
    bool hides = count == 4 && strcmp(words[1], "hide") == 0;
    need(hides || count >= 5 || fail(&error, "expected hide TRUTH HIDDEN, or compare TRUTH HIDDEN JIT [K=V...]"));
    need(store_open(&truth, words[2], &error));
    checking.verbose = getenv("BORROW_CHECK_VERBOSE") != NULL;
    if (hides) {
        hide(words[3]);
    } else {
        need(store_open(&hidden, words[3], &error));
        compare(words[4], words + 5);
    }
    return totals.disagreeing != 0;
}

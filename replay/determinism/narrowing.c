// Puts ever smaller runs of groups back where they were, for as long as the difference stays.
#include "replay/determinism/variation.h"

#include "support/escape.h"

#include <inttypes.h>

enum {
    MAX_TRIALS = 100,
    SHOWN_HANDLES = 6,
};

static void set_moving(struct handle_group *const *groups, size_t count, bool moves)
{
    for (size_t i = 0; i < count; i++)
        groups[i]->moves = moves;
}

void narrow_handles(const struct worker_state *worker, struct variation *variation, struct compile_result *varied)
{
    size_t count = variation->renumbering.moved.count, size = sizeof(struct handle_group *);
    struct handle_group **moving =
        arena_copy(worker->arena, (const void *)variation->renumbering.moved.items, count * size);
    unsigned trials = 0;
    for (size_t run = count; run > 1;) {
        run = (MIN(run, count) + 1) / 2;
        for (size_t at = 0; at < count && trials < MAX_TRIALS; trials++) {
            size_t length = MIN(run, count - at);
            set_moving(moving + at, length, false);
            struct compile_result trial = variation_compile(worker, variation);
            if (trial.side.result == varied->side.result && length < count &&
                !summaries_match(&trial.side.summary, &variation->reference->side.summary)) {
                *varied = trial;
                count -= length;
                memmove((void *)(moving + at), (const void *)(moving + at + length), (count - at) * size);
            } else {
                set_moving(moving + at, length, true);
                at += length;
            }
        }
    }
}

static void print_handle(const struct worker_state *worker, const struct handle_group *group, struct buffer *out)
{
    static const char *const kinds[] = {
        [VALUE_CLASS] = "class",   [VALUE_METHOD] = "method", [VALUE_FIELD] = "field",
        [VALUE_MODULE] = "module", [VALUE_OBJECT] = "object", [VALUE_CONTEXT] = "context",
        [VALUE_CURSOR] = "cursor", [VALUE_HANDLE] = "handle", [VALUE_ADDRESS] = "address"};
    struct context_names *names = worker_names(worker);
    const char *name = group->kind == VALUE_METHOD ? context_names_method(names, group->first)
                                                   : context_names_address(names, group->first);
    buffer_printf(out, "  %s 0x%" PRIx64 "%s as 0x%" PRIx64 ", from %s%s", kinds[group->kind], group->first,
                  group->last == group->first ? "" : " and its neighbours", group->moved_first, group->query,
                  name ? ": " : "");
    escape_whole_line(out, name ? name : "");
}

void print_moving_handles(const struct worker_state *worker, const struct renumbering *renumbering, struct buffer *out)
{
    size_t count = 0, shown = 0;
    vector_each (group, &renumbering->groups)
        count += group->moves;
    buffer_printf(out, "It is enough to renumber %zu of %zu handles:\n", count, renumbering->groups.count);
    vector_each (group, &renumbering->groups)
        if (group->moves && shown++ < SHOWN_HANDLES)
            print_handle(worker, group, out);
}

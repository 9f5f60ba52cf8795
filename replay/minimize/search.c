// Searches in sweeps. A sweep goes through each kind of cut once, from coarse to fine, and takes every one that keeps
// the goal. Sweeps are repeated until one takes nothing.
#include "replay/minimize/search.h"

#include "replay/minimize/il/reduce.h"
#include "replay/minimize/method.h"
#include "support/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    REDRAW_MICROSECONDS = 100000,
    LOG_MICROSECONDS = 5000000,
    LONGEST_BATCH = 256, // Candidates. Progress shows between batches.
};

static void show_progress(struct search *search, const char *subject)
{
    bool is_terminal = isatty(STDERR_FILENO);
    uint64_t now = clock_microseconds(), size = 0;
    if (now - search->shown < (is_terminal ? REDRAW_MICROSECONDS : LOG_MICROSECONDS))
        return;
    search->shown = now;
    vector_each (method, &search->result.usage.methods)
        size += method_size(&search->best.context, *method);
    (void)fprintf(stderr, "%s%" PRIu64 " IL bytes after %" PRIu64 " cuts and %" PRIu64 " trials; cutting %s%s",
                  is_terminal ? "\r" : "replay: ", size, search->steps, search->trials->count, subject,
                  is_terminal ? "\033[K" : "\n");
}

// Takes the first candidate that meets the goal, if any does. `*passed` is the number of those before it.
static bool take_first(struct search *search, const char *subject, candidate_maker *make, const void *state,
                       size_t count, size_t *passed, struct error *error)
{
    show_progress(search, subject);
    if (!trials_first(search->trials, make, state, count, &search->next, error))
        return false;
    *passed = search->next.found ? search->next.index : count;
    if (!search->next.found)
        return true;
    search->best = make(state, search->next.index, &search->arena);
    struct trial_result old = search->result;
    search->result = search->next;
    search->next = old;
    search->added_answers += repro_adopt(&search->best, &search->result.usage, &search->arena);
    search->steps++;
    return true;
}

// Candidate N lacks the N-th run of parts.
struct runs {
    const struct repro *repro;
    const struct part_kind *kind;
    struct parts parts;
    size_t start, length;
};

static struct repro without_run(const void *state, size_t index, struct arena *arena)
{
    const struct runs *runs = state;
    struct repro repro = *runs->repro;
    size_t first = runs->start + index * runs->length;
    runs->kind->remove(&repro,
                       (struct parts){runs->parts.items + first, .count = MIN(runs->length, runs->parts.count - first)},
                       arena);
    return repro;
}

// A removal can be without effect, where the JIT does not ask what it changes; that is no step forward.
static bool cut_runs(struct search *search, struct runs *runs, struct arena *arena, struct error *error)
{
    for (runs->start = 0; runs->start < runs->parts.count && !trials_are_interrupted();) {
        size_t count = (runs->parts.count - runs->start + runs->length - 1) / runs->length, passed;
        if (!take_first(search, runs->kind->name, without_run, runs, count, &passed, error))
            return false;
        runs->start += passed * runs->length;
        if (passed == count)
            break;
        size_t before = runs->parts.count;
        runs->parts = parts_of(runs->kind, &search->best, &search->result.usage, arena);
        runs->start += runs->parts.count < before ? 0 : runs->length;
        search->steps -= runs->parts.count >= before;
    }
    return true;
}

static bool cut_parts(struct search *search, const struct part_kind *kind, struct error *error)
{
    LOCAL_ARENA(arena);
    struct runs runs = {&search->best, kind, .parts = parts_of(kind, &search->best, &search->result.usage, &arena)};
    bool done = true;
    for (runs.length = runs.parts.count; done && runs.length;
         runs.length = runs.length > 1 ? (MIN(runs.length, runs.parts.count) + 1) / 2 : 0)
        done = cut_runs(search, &runs, &arena, error);
    return done;
}

// Candidate N has the N-th cut.
struct method_cuts {
    const struct repro *repro;
    uint64_t handle;
    struct il_method method;
    struct il_cuts cuts;
    struct map tried; // In this sweep.
};

static struct repro with_cut(const void *state, size_t index, struct arena *arena)
{
    const struct method_cuts *cutting = state;
    struct repro repro = *cutting->repro;
    struct il_body body = il_apply_cuts(arena, &cutting->method, &cutting->cuts.items[index], 1);
    method_replace(&repro, cutting->handle, &body, arena);
    return repro;
}

// The same before and after a cut elsewhere.
static uint64_t identity_of(const struct il_cut *cut, const struct il_body *body)
{
    if (cut->kind == IL_CUT_CLAUSE)
        return hash_bytes(&body->clauses[cut->clause], sizeof *body->clauses).low;
    const uint32_t place[] = {cut->start, cut->keep_start, cut->keep_end, cut->end};
    return hash_more(hash_bytes(place, sizeof place), cut->patch, cut->patch_size).low;
}

// IL that we find invalid has no cuts.
static void list_untried(struct method_cuts *cutting, struct arena *arena)
{
    struct il_cuts all;
    struct error invalid;
    cutting->cuts = (struct il_cuts){0};
    if (!il_list_cuts(arena, &cutting->method, &all, &invalid))
        return;
    vector_each (cut, &all)
        if (cutting->cuts.count < LONGEST_BATCH && !map_get(&cutting->tried, identity_of(cut, &cutting->method.body)))
            arena_push(arena, &cutting->cuts, *cut);
}

static bool is_compiled(const struct search *search, uint64_t handle)
{
    return vector_find(method, &search->result.usage.methods, *method == handle);
}

static bool cut_method(struct search *search, struct methods *methods, uint64_t handle, const char *subject,
                       struct error *error)
{
    struct method_cuts cutting = {&search->best, .handle = handle};
    LOCAL_ARENA(arena);
    bool done = true, has_il = methods_find(methods, handle, &cutting.method);
    while (done && has_il && is_compiled(search, handle) && !trials_are_interrupted()) {
        arena_reset(&arena);
        list_untried(&cutting, &arena);
        size_t count = cutting.cuts.count, passed = 0;
        if (!count)
            break;
        done = take_first(search, subject, with_cut, &cutting, count, &passed, error);
        struct il_body *body = &cutting.method.body;
        for (size_t i = 0; i < MIN(passed + 1, count); i++)
            map_put(&cutting.tried, identity_of(&cutting.cuts.items[i], body), 1);
        if (!done || passed == count)
            continue;
        struct il_body after = il_apply_cuts(&search->arena, &cutting.method, &cutting.cuts.items[passed], 1);
        search->steps -= after.clause_count == body->clause_count && same_bytes(after.bytes, body->bytes, body->size);
        *body = after;
    }
    map_free(&cutting.tried);
    return done;
}

static bool cut_il(struct search *search, bool of_inlinees, struct error *error)
{
    struct context context = search->best.context;
    ON_LEAVING(methods_free) struct methods methods = {0};
    methods_load(&methods, &context);
    struct parts handles = parts_of(&inlinees, &search->best, &search->result.usage, &methods.arena);
    bool done = of_inlinees || cut_method(search, &methods, context_method(&context), "the method's IL", error);
    for (size_t i = 0; done && of_inlinees && i < handles.count; i++)
        done = cut_method(search, &methods, handles.items[i], "an inlinee's IL", error);
    return done;
}

static bool sweep(struct search *search, struct error *error)
{
    // The command of -test has options of its own.
    return cut_parts(search, &earlier_contexts, error) && cut_parts(search, &profiles, error) &&
           cut_parts(search, &inlinees, error) && cut_il(search, false, error) && cut_il(search, true, error) &&
           cut_parts(search, &instruction_sets, error) && cut_parts(search, &recorded_settings, error) &&
           (search->trials->rules.asked.test || cut_parts(search, &user_options, error));
}

bool search_run(struct search *search, struct error *error)
{
    search->shown = clock_microseconds();
    search->added_answers += repro_adopt(&search->best, &search->result.usage, &search->arena);
    bool done;
    uint64_t steps;
    do {
        steps = search->steps;
        done = sweep(search, error);
    } while (done && search->steps != steps && !trials_are_interrupted());
    if (isatty(STDERR_FILENO))
        (void)fputs("\r\033[K", stderr);
    return done;
}

void search_free(struct search *search)
{
    arena_free(&search->result.arena);
    arena_free(&search->next.arena);
    arena_free(&search->arena);
}

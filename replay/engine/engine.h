// The one engine behind every compile. The parent opens it; each forked worker then has a copy of its own, takes one
// context at a time with `engine_begin`, and compiles it as often as it likes.
//
// A JIT's failure is a result. Any other failure, such as a damaged pack, is kept in the engine, and ends the run.
#pragma once

#include "collections/selection/selection.h"
#include "diff/results/exit_code.h"
#include "diff/results/row.h"
#include "jitiface/context/names.h"
#include "replay/engine/call_log.h"
#include "replay/engine/sides.h"
#include "support/process/worker.h"

struct engine;
struct instruction_counter;

// The configuration must outlive the engine.
struct engine *engine_create(const struct engine_config *config);
// Loads the JITs, and selects the contexts that fit them.
enum exit_code engine_open(struct engine *engine, const struct selector *selector, struct error *error);
void engine_free(struct engine *engine);

const struct engine_config *engine_config(const struct engine *engine);
const struct sides *engine_sides(const struct engine *engine);
struct selection *engine_selection(struct engine *engine);

// From now on, the instructions of that side's compiles are counted.
void engine_count_instructions(struct engine *engine, enum side_index side, struct instruction_counter *counter);
// In the parent: indexes what the context can borrow, and its markers, so that later workers inherit those indexes.
bool engine_prepare(struct engine *engine, struct context_id id, struct error *error);

// Keeps the first failure. No compile runs until that has been taken.
void engine_fail(struct engine *engine, const struct error *error);
bool engine_has_failed(const struct engine *engine);
// Returns false, with the failure, if there is one; and forgets it.
bool engine_take_failure(struct engine *engine, struct error *error);

// What a worker is to compile. Only `id` is needed.
struct compile_input {
    struct context_id id;            // Its process lends answers, and has the contexts that made its marks.
    const struct context *context;   // An edited form of the stored context.
    uint32_t number;                 // What the JIT is told that the context's number is.
    const struct settings *settings; // For each side, in place of the configured ones.
    bool own_answers_only;
};

// A worker's present context. This, and every result, lasts until the next `engine_begin`.
struct worker_state {
    struct engine *engine;
    struct compile_input input; // With the defaults filled in.
    struct effective_settings settings[SIDES];
    struct arena *arena;
};

// NULL where the engine has failed.
const struct worker_state *engine_begin(struct engine *engine, struct compile_input input);
// The names in the present context, which are loaded at the first call.
struct context_names *worker_names(const struct worker_state *worker);
// An answer from the context's process, whatever the configuration says; or NULL.
const struct entry *worker_borrow(const struct worker_state *worker, struct key key);

// A JIT keeps some of its first settings, so compiles with diagnostic ones get instances of their own.
enum jit_instance {
    JIT_MAIN,
    JIT_FOR_INLINE_SCOPES,
    JIT_FOR_LISTINGS,
    JIT_INSTANCES,
};

struct compile_request {
    enum side_index side;
    enum jit_instance instance;
    enum answer_order order;
    struct compile_input input;      // Its `settings` play no part.
    const struct settings *settings; // The user's options for the JIT.
    uint64_t rebase;
    uint64_t heap_garbage, stack_garbage; // Seeds for what fresh memory holds; see `struct host`.
    const inherited_marks *marks;         // NULL to have the engine settle them.

    // For what the context lacks. The order is: borrowed answers, this source, and synthesized ones.
    struct answer_source source;
    bool has_other_handles; // The context's handles are not its process's, so it cannot borrow.

    struct call_log *log;                                      // Or NULL.
    void (*before)(const struct worker_state *, struct jit *); // Called when the JIT is about to compile; or NULL.
};

struct compile_result {
    struct compile_request request; // With its marks settled, so that it repeats this very compile.
    struct compilation compilation; // Its output has been relocated, and its summary has the digest.
    struct side_result side;
    const struct crash *crash; // NULL unless the compile ended a worker.
    bool was_counted;          // It ran a translation of the JIT's code, which has no symbols.
    bool has_marks_without_marker;
    const char *printed;
    size_t printed_size;
};

// For a request's `marks`: all stand, whatever the JIT.
extern const inherited_marks recorded_marks;

// The usual request for the present context.
struct compile_request usual_request(const struct worker_state *worker, enum side_index side, enum answer_order order);

// Compiles in this process. In a worker that resumes a task, a compile that crashed is not run again: its result is
// that crash. A compile on a spare instance that cannot be had gives RESULT_SKIPPED.
struct compile_result compile(const struct worker_state *worker, const struct compile_request *request);

static inline struct compile_result compile_side(const struct worker_state *worker, enum side_index side,
                                                 enum answer_order order)
{
    struct compile_request request = usual_request(worker, side, order);
    return compile(worker, &request);
}

// Compiles in a new child, on a new instance of the JIT, after the earlier contexts. The result has no output. It is
// RESULT_SKIPPED where one of the earlier contexts crashed.
struct compile_result compile_isolated(const struct worker_state *worker, const struct compile_request *request,
                                       const context_ids *earlier, struct limits limits);

// The contexts of the same collection that the compile's worker had taken before, oldest first.
context_ids earlier_contexts_of(const struct worker_state *worker, const struct compile_result *result);

// What the engine's files share.
#pragma once

#include "collections/borrow/borrow_index.h"
#include "collections/selection/markers.h"
#include "replay/engine/engine.h"

enum {
    REMADE_SLOTS = 1 << 18,
};

struct engine {
    const struct engine_config *config;
    struct selection selection;
    struct sides sides;
    struct instruction_counter *counters[SIDES];
    // Shared among the workers. A slot holds the hash of a side and a context in which it made every recorded mark.
    uint64_t *remade_marks;

    bool failed;
    struct error error;

    // In a worker.
    struct worker_state worker;
    bool is_stored_context;   // The present one has not been edited.
    struct hash settings_key; // Of what `worker.settings` was worked out from.
    struct arena arena;
    struct context_names names;
    struct replayer replayer;
    struct jit spare_jits[SIDES][JIT_INSTANCES];
    bool is_isolated; // Its JITs are new instances, which may share libraries with the old.
    struct borrow_cache borrow_cache;
    struct markers markers;
    struct map mark_verdicts; // By the hash of a side, a marking context and a method.
    struct buffer printed;
};

// The stored process that a context belongs to; NULL where it is in no collection.
const struct process *process_of(const struct engine *engine, struct context_id id);
struct setting_sources request_sources(const struct engine *engine, const struct compile_request *request);

// One run of the JIT, with the request's marks as they are.
struct compile_result compile_once(struct engine *engine, const struct compile_request *request);

// A worker's means of compiling the context that it has in hand.
#pragma once

#include "collections/borrow/borrow_cache.h"
#include "diff/results/row.h"
#include "jitiface/context/names.h"
#include "jitiface/replayer/replayer.h"
#include "replay/engine/marks.h"
#include "replay/engine/side_settings.h"
#include "support/process/pool.h"

struct station {
    struct sides *sides;
    struct selection *selection;
    struct instruction_counter *counters[SIDES]; // Where set, the instructions of that side's compiles are counted.

    // The task in hand.
    struct worker *worker;
    struct task task;
    const struct selected_pack *selected;
    uint32_t item, index;
    const struct context *context;
    struct effective_settings settings[SIDES];
    struct arena arena; // Emptied for each task.
    // Once something that is no fault of the JIT's has gone wrong, the run must end with this.
    bool failed;
    struct error error;

    struct replayer replayer;
    struct borrow_cache lender;
    struct mark_checks mark_checks;
    struct context_names names;
    struct buffer printed;
};

// Reads the task's context. Returns false, with `failed` set, where its pack is damaged or that was set already.
bool station_begin(struct station *station, struct worker *worker, struct task task,
                   const struct selected_pack *selected, uint32_t item);

// Ready for the context in hand.
struct context_names *station_names(struct station *station);

// One compile. Everything in it lasts until the next task.
struct attempt {
    // Set these. `station_attempt` gives the usual values.
    enum side_index side;
    struct jit *jit;
    bool marks_are_settled; // Those in the options are to be used as they are.
    bool may_share;         // The JIT is a copy, and it is no failure if that shares a library with the original.
    int stage; // Once a compile has killed a worker, neither it nor the task's later ones of its stage are tried again.
    const struct context *context;
    struct replay_options options;

    struct compilation compilation; // Its output has been relocated, and its summary has the digest.
    struct side_result result;
    bool has_marks_without_marker;
    const struct crash *crash;
    const char *printed;
    size_t printed_size;
};

struct attempt station_attempt(const struct station *station, enum side_index side, enum answer_order order);
void station_compile(struct station *station, struct attempt *attempt);

// Puts the attempt's result, failure, printed text and reported metrics in the row.
void station_report(struct station *station, const struct attempt *attempt, struct row *row);

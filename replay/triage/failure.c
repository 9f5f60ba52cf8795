// Explains a failed compile. It is repeated in a child, on a new JIT and with a call log, so a healthy compile pays
// nothing for being explained, and a second crash costs the worker nothing.
#include "collections/store/output_file.h"
#include "diff/results/facts.h"
#include "replay/triage/triage.h"
#include "support/escape.h"

#include <inttypes.h>

enum {
    HANG_SECONDS = 5, // A compile that has used up the time limit once need not do so again.
    PRINTED_LINES = 10,
    PRINTED_BYTES = 2000,
    MAX_LIST_BYTES = 400,
};

struct triage {
    const struct worker_state *worker;
    const struct engine_config *config;
    const struct compile_result *first;
    const char *signature;

    context_ids earlier; // Those that the rerun came after.
    struct compile_result rerun;
    const char *rerun_signature; // Empty where it did not fail.
    bool repeats;
    struct call_log log;
    struct buffer text;
};

static void rerun(struct triage *triage)
{
    const struct crash *crash = triage->first->crash;
    struct compile_request request = triage->first->request;
    struct limits limits = triage->config->limits;
    if (crash && crash->timed_out)
        limits.seconds = MIN(limits.seconds, HANG_SECONDS);
    call_log_clear(&triage->log);
    request.log = &triage->log;
    triage->rerun = compile_isolated(triage->worker, &request, &triage->earlier, limits);
    triage->rerun_signature =
        triage->rerun.side.result == RESULT_ERROR ? failure_signature(triage->worker, &triage->rerun) : "";
    triage->repeats = crash && triage->first->was_counted
                          ? starts_with(triage->rerun_signature, crash_cause(crash).text)
                          : *triage->rerun_signature && strcmp(triage->rerun_signature, triage->signature) == 0;
}

static void print_phase(const struct usage *usage, struct context_names *names, struct buffer *out)
{
    static const char *const phases[] = {"starting",   "importing, or in a later phase that had asked nothing yet",
                                         "optimizing", "optimizing or generating code",
                                         "emitting",   "reporting unwind, debug and GC information"};
    buffer_printf(out, "Phase: %s", usage->open.count ? "" : phases[usage->phase]);
    for (size_t depth = usage->open.count; depth--;) {
        const struct open_inline *open = &usage->open.items[depth];
        buffer_text(out, open->is_importing ? "inlining " : "weighing whether to inline ");
        escape_line(out, context_names_method(names, open->method));
        buffer_text(out, depth ? ", while " : open->is_importing ? "" : ", while importing");
    }
    buffer_printf(out, " (callees inlined so far: %u)\n", usage->inlined_count);
}

static void print_last_calls(const struct shared_call_log *log, struct context_names *names, struct buffer *out)
{
    if (log->call_count)
        buffer_printf(out, "Last queries, of %" PRIu64 ":\n", log->call_count);
    for (uint64_t i = log->call_count - MIN(log->call_count, LAST_CALLS); i < log->call_count; i++) {
        const struct described_call *call = &log->calls[i % LAST_CALLS];
        buffer_text(out, "  ");
        escape_line(out, call->text);
        if (call->inlinee) {
            buffer_byte(out, ' ');
            escape_line(out, context_names_method(names, call->inlinee));
        }
        buffer_byte(out, '\n');
    }
}

static void print_last_lines(const char *printed, size_t size, struct triage *triage)
{
    size_t start = size;
    for (unsigned lines = 0; start && size - start < PRINTED_BYTES; start--)
        if (printed[start - 1] == '\n' && start < size && ++lines == PRINTED_LINES)
            break;
    buffer_text(&triage->text, size ? "Printed last:\n" : "");
    struct lines lines = lines_of(arena_copy(triage->worker->arena, size ? printed + start : "", size - start));
    for (const char *line; size && (line = lines_next(&lines));) {
        buffer_text(&triage->text, "  ");
        escape_whole_line(&triage->text, line);
    }
}

static void print_repetition(struct triage *triage)
{
    struct buffer *out = &triage->text;
    if (!triage->repeats)
        buffer_printf(out, "Repeats: no, neither alone nor after the %zu contexts before it in its worker%s%s\n",
                      triage->earlier.count, *triage->rerun_signature ? "; it then failed with " : "",
                      triage->rerun_signature);
    else if (triage->earlier.count)
        buffer_printf(out, "Repeats: not alone, but after the %zu contexts before it in its worker\n",
                      triage->earlier.count);
    else
        buffer_text(out, "Repeats: alone, on a fresh JIT\n");
}

static void print_cause(struct triage *triage)
{
    const struct compile_result *first = triage->first;
    struct buffer *out = &triage->text;
    if (config_has_diff_side(triage->config))
        buffer_printf(out, "Side: %s\n", side_name(first->request.side));
    if (!first->crash && first->compilation.failure && strcmp(first->compilation.failure, triage->signature) != 0) {
        buffer_text(out, "Message: ");
        escape_whole_line(out, first->compilation.failure);
    }
    if (first->crash && first->crash->out_of_memory && first->crash->state.signal == MEMORY_SIGNAL)
        buffer_printf(out, "Memory: more than the %" PRIu64 " MB of -memory-limit\n", triage->config->limits.megabytes);
    else if (first->crash && first->crash->out_of_memory)
        buffer_text(out, "Memory: the system refused more, as it does at a ulimit\n");
}

static void print_report(struct triage *triage, const struct usage *usage)
{
    const struct compile_result *first = triage->first;
    const char *jit_path = config_jit_path(triage->config, first->request.side);
    struct buffer *out = &triage->text;
    print_cause(triage);
    print_repetition(triage);
    if (triage->repeats && (!first->crash || first->was_counted))
        crash_report(triage->rerun.crash ? &triage->rerun.crash->state : &triage->log.shared->assertion, jit_path, out);
    else if (first->crash)
        crash_report(&first->crash->state, jit_path, out);
    if (triage->repeats) {
        print_phase(usage, worker_names(triage->worker), out);
        print_last_calls(triage->log.shared, worker_names(triage->worker), out);
    }
    if (first->crash)
        print_last_lines(first->crash->printed, first->crash->printed_size, triage);
    else
        print_last_lines(first->printed, first->printed_size, triage);
}

// A list too long to read gives way to the one range that covers it.
static void print_repro_options(const struct triage *triage, struct buffer *out)
{
    const struct crash *crash = triage->first->crash;
    context_ids ids = triage->repeats ? triage->earlier : (context_ids){0};
    if (crash && crash->timed_out)
        buffer_printf(out, " -timeout %g", triage->config->limits.seconds);
    if (crash && crash->out_of_memory)
        buffer_printf(out, " -memory-limit %" PRIu64, triage->config->limits.megabytes);
    buffer_text(out, ids.count ? " -p 1 -c " : " -c ");
    arena_push(triage->worker->arena, &ids, triage->worker->input.id);
    size_t start = out->size;
    uint32_t lowest = UINT32_MAX;
    for (size_t i = 0; i < ids.count; i++) {
        uint32_t first = ids.items[i].index;
        while (i + 1 < ids.count && ids.items[i + 1].index == ids.items[i].index + 1)
            i++;
        buffer_printf(out, "%s%u", out->size > start ? "," : "", first);
        if (ids.items[i].index != first)
            buffer_printf(out, "-%u", ids.items[i].index);
        lowest = MIN(lowest, first);
    }
    if (out->size - start > MAX_LIST_BYTES) {
        out->size = start;
        buffer_printf(out, "%u-%u", lowest, triage->worker->input.id.index);
    }
}

// With the answers that it borrowed.
static void save_context(struct triage *triage, const struct usage *usage)
{
    const struct worker_state *worker = triage->worker;
    struct context_id id = worker->input.id;
    const char *prefix = triage->config->repro_prefix;
    const char *path = engine_selection(worker->engine)->collections.count > 1
                           ? arena_printf(worker->arena, "%s-%u-%u.db", prefix, id.collection + 1, id.index)
                           : arena_printf(worker->arena, "%s-%u.db", prefix, id.index);
    struct context whole =
        context_with(triage->first->request.input.context, usage->entries.items, usage->entries.count, worker->arena);
    context_describe(&whole);
    struct error error;
    worker_defer_kill(true);
    if (!output_save_context(path, &whole, &error))
        engine_fail(worker->engine, &error);
    worker_defer_kill(false);
    buffer_text(&triage->text, "Saved: ");
    escape_whole_line(&triage->text, path);
}

// Where a JIT fails on every context, explaining each would take far longer than the run.
static bool is_smallest_so_far(const struct worker_state *worker, const char *signature)
{
    struct context_id id = worker->input.id;
    uint64_t rank = (uint64_t)context_size(worker->input.context) << 32 |
                    (uint64_t)MIN(id.collection, UINT8_MAX) << 24 | MIN(id.index, UINT32_MAX >> 8);
    return shared_minimum_lower(hash_bytes(signature, strlen(signature)).low | 1, rank);
}

static void attach_report(struct triage *triage, struct row *row)
{
    struct arena *arena = triage->worker->arena;
    struct usage usage = call_log_usage(&triage->log, arena);
    print_report(triage, &usage);
    if (triage->config->repro_prefix)
        save_context(triage, &usage);
    struct buffer repeat = {0};
    print_repro_options(triage, &repeat);
    row_add_explanation(row, buffer_string(&triage->text), arena_take(arena, &repeat), arena);
}

void explain_failure(const struct worker_state *worker, const struct compile_result *result, struct row *row)
{
    struct triage triage = {worker, engine_config(worker->engine), result,
                            .signature = failure_signature(worker, result)};
    row->failure = triage.signature;
    bool wanted = is_smallest_so_far(worker, triage.signature) || triage.config->repro_prefix ||
                  (result->crash && result->was_counted);
    if (!wanted || engine_has_failed(worker->engine))
        return;
    triage.log = call_log_create(true);
    rerun(&triage);
    if (!triage.repeats && (triage.earlier = earlier_contexts_of(worker, result)).count)
        rerun(&triage);
    if (triage.repeats)
        row->failure = triage.rerun_signature;
    if (!engine_has_failed(worker->engine))
        attach_report(&triage, row);
    call_log_free(&triage.log);
    buffer_free(&triage.text);
}

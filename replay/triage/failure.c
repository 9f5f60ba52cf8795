// Gathers what the dead worker left and what a second try shows.
#include "replay/triage/failure.h"

#include "collections/store/output_file.h"
#include "replay/triage/crash_report.h"
#include "replay/triage/rerun.h"
#include "replay/triage/signature.h"
#include "support/escape.h"
#include "support/text.h"

#include <inttypes.h>

enum {
    PRINTED_LINES = 10,
    PRINTED_BYTES = 2000,
    MAX_LIST_BYTES = 400,
};

struct triage {
    struct station *station;
    const struct attempt *attempt;
    const char *signature;
    struct second_try second;
    past_tasks earlier; // Those that the second try needed to fail.
    struct buffer text;
};

const char *failure_signature(struct station *station, const struct attempt *attempt)
{
    return signature_of(attempt->crash, &attempt->compilation, station->sides->items[attempt->side].jit.path,
                        &station->arena);
}

// A counted JIT dies in a translation of its code, which has no symbols and cannot be unwound.
static bool died_counted(const struct triage *triage)
{
    return triage->attempt->crash && triage->station->counters[triage->attempt->side];
}

static bool repeats(const struct triage *triage)
{
    const struct second_try *second = &triage->second;
    if (!died_counted(triage))
        return *second->signature && strcmp(second->signature, triage->signature) == 0;
    struct buffer cause = {0};
    crash_describe(triage->attempt->crash, &cause);
    bool alike = starts_with(second->signature, buffer_string(&cause));
    buffer_free(&cause);
    return alike;
}

static void try_alone_then_in_company(struct triage *triage)
{
    struct station *station = triage->station;
    triage->second = try_again(station, triage->attempt, triage->earlier);
    if (station->failed || repeats(triage))
        return;
    triage->earlier = earlier_tasks(station, triage->attempt);
    if (!triage->earlier.count)
        return;
    trail_free(triage->second.trail);
    triage->second = try_again(station, triage->attempt, triage->earlier);
}

static void print_last_lines(const char *printed, size_t size, struct triage *triage)
{
    size_t start = size;
    for (unsigned lines = 0; start && size - start < PRINTED_BYTES; start--)
        if (printed[start - 1] == '\n' && start < size && ++lines == PRINTED_LINES)
            break;
    buffer_text(&triage->text, size ? "Printed last:\n" : "");
    struct lines lines = lines_of(arena_copy(&triage->station->arena, size ? printed + start : "", size - start));
    for (const char *line; size && (line = lines_next(&lines));) {
        buffer_text(&triage->text, "  ");
        escape_line(&triage->text, line);
        buffer_byte(&triage->text, '\n');
    }
}

static void print_repetition(struct triage *triage)
{
    struct buffer *out = &triage->text;
    if (!repeats(triage))
        buffer_printf(out, "Repeats: no, neither alone nor after the %zu contexts before it in its worker%s%s\n",
                      triage->earlier.count, *triage->second.signature ? "; it then failed with " : "",
                      triage->second.signature);
    else if (triage->earlier.count)
        buffer_printf(out, "Repeats: not alone, but after the %zu contexts before it in its worker\n",
                      triage->earlier.count);
    else
        buffer_text(out, "Repeats: alone, on a fresh JIT\n");
}

static void print_memory_limit(const struct crash *crash, struct buffer *out)
{
    if (crash->state->signal == MEMORY_SIGNAL)
        buffer_printf(out, "Memory: more than the %" PRIu64 " MB of -memory-limit\n", options.memory_limit);
    else
        buffer_text(out, "Memory: the system refused more, as it does at a ulimit\n");
}

static void print_report(struct triage *triage)
{
    const struct attempt *attempt = triage->attempt;
    const struct crash *crash = attempt->crash;
    struct station *station = triage->station;
    struct buffer *out = &triage->text;
    if (station->sides->count == SIDES)
        buffer_printf(out, "Side: %s\n", side_name(attempt->side));
    if (!crash && attempt->compilation.failure && strcmp(attempt->compilation.failure, triage->signature) != 0) {
        buffer_text(out, "Message: ");
        escape_line(out, attempt->compilation.failure);
        buffer_byte(out, '\n');
    }
    if (crash && crash->out_of_memory)
        print_memory_limit(crash, out);
    print_repetition(triage);
    if (repeats(triage) && (!crash || died_counted(triage)))
        buffer_text(out, triage->second.state);
    else if (crash)
        crash_report(crash->state, station->sides->items[attempt->side].jit.path, out);
    if (repeats(triage))
        trail_print(triage->second.trail, station_names(station), out);
    if (crash)
        print_last_lines((const char *)crash->printed.bytes, crash->printed.size, triage);
    else
        print_last_lines(attempt->printed, attempt->printed_size, triage);
}

static uint32_t index_of(const struct station *station, const past_tasks *tasks, size_t i)
{
    return i < tasks->count
               ? selected_index(&station->selection->packs.items[tasks->items[i].group], tasks->items[i].item)
               : station->index;
}

// A list too long to read gives way to the one range that covers it.
static void print_selection(const struct triage *triage, struct buffer *out)
{
    const struct station *station = triage->station;
    past_tasks tasks = repeats(triage) ? triage->earlier : (past_tasks){0};
    if (triage->attempt->crash && triage->attempt->crash->timed_out)
        buffer_printf(out, " -timeout %g", options.timeout);
    if (triage->attempt->crash && triage->attempt->crash->out_of_memory)
        buffer_printf(out, " -memory-limit %" PRIu64, options.memory_limit);
    buffer_text(out, tasks.count ? " -p 1 -c " : " -c ");
    size_t start = out->size;
    uint32_t lowest = station->index;
    for (size_t i = 0; i <= tasks.count; i++) {
        uint32_t first = index_of(station, &tasks, i);
        while (i < tasks.count && index_of(station, &tasks, i + 1) == index_of(station, &tasks, i) + 1)
            i++;
        buffer_printf(out, "%s%u", out->size > start ? "," : "", first);
        if (index_of(station, &tasks, i) != first)
            buffer_printf(out, "-%u", index_of(station, &tasks, i));
        lowest = MIN(lowest, first);
    }
    if (out->size - start > MAX_LIST_BYTES) {
        out->size = start;
        buffer_printf(out, "%u-%u", lowest, station->index);
    }
}

static void save_context(struct triage *triage)
{
    struct station *station = triage->station;
    const char *path = station->selection->collections.count > 1
                           ? arena_printf(&station->arena, "%s-%u-%u.db", options.repro_prefix,
                                          station->selected->collection + 1, station->index)
                           : arena_printf(&station->arena, "%s-%u.db", options.repro_prefix, station->index);
    struct context whole = trail_complete(triage->second.trail, triage->attempt->context, &station->arena);
    worker_shield(station->worker, true);
    station->failed |= !output_save_context(path, &whole, &station->error);
    worker_shield(station->worker, false);
    buffer_text(&triage->text, "Saved: ");
    escape_line(&triage->text, path);
    buffer_byte(&triage->text, '\n');
}

// Where a JIT fails on every context, explaining each would take far longer than the run.
static bool is_smallest_so_far(struct station *station, const char *signature)
{
    return worker_offer_least(station->worker, hash_bytes(signature, strlen(signature)).low | 1,
                              (uint64_t)context_size(station->context) << 32 |
                                  (uint64_t)MIN(station->selected->collection, UINT8_MAX) << 24 |
                                  MIN(station->index, UINT32_MAX >> 8));
}

void report_failure(struct station *station, const struct attempt *attempt, struct row *row)
{
    struct triage triage = {station, attempt, .signature = failure_signature(station, attempt)};
    row->failure = triage.signature;
    if (station->failed ||
        !(is_smallest_so_far(station, triage.signature) || options.repro_prefix || died_counted(&triage)))
        return;
    try_alone_then_in_company(&triage);
    if (!station->failed) {
        row->failure = repeats(&triage) ? triage.second.signature : triage.signature;
        print_report(&triage);
        if (options.repro_prefix)
            save_context(&triage);
        row_attach(row, ATTACHMENT_TRIAGE, triage.text.bytes, triage.text.size, &station->arena);
        triage.text.size = 0;
        print_selection(&triage, &triage.text);
        row_attach(row, ATTACHMENT_TRIAGE_OPTIONS, triage.text.bytes, triage.text.size, &station->arena);
    }
    trail_free(triage.second.trail);
    buffer_free(&triage.text);
}

// Makes the attachments of replay/report/attachments.h, and only those that the options call for.
#include "replay/run/explain.h"

#include "diff/verdict.h"
#include "replay/report/attachments.h"
#include "replay/report/comparison.h"
#include "replay/report/dasm.h"
#include "support/escape.h"

enum {
    STAGE_DISASSEMBLY = 100, // And the next one, for the diff side.
};

struct explaining {
    struct explainer *explainer;
    struct station *station;
    const struct attempt *attempts;
    const struct output *outputs[SIDES];
    const struct alignment *alignment;
    struct row *row;
};

// Whether the row is among this worker's most telling so far. The run's most telling are all among those.
static bool may_be_printed(struct explainer *explainer, const struct row *row)
{
    struct telling telling = telling_of(row);
    uint64_t *costs = explainer->lowest_costs[telling.direction + 1];
    for (size_t i = 0; i < TERMINAL_EXAMPLES; i++) {
        if (!costs[i] || telling.cost <= costs[i]) {
            memmove(costs + i + 1, costs + i, (TERMINAL_EXAMPLES - i - 1) * sizeof *costs);
            costs[i] = telling.cost;
            return true;
        }
    }
    return false;
}

// Attaches the explainer's text, and empties it.
static void attach(struct explaining *explaining, const char *kind, bool packed)
{
    struct explainer *explainer = explaining->explainer;
    if (packed)
        attachment_pack(&explainer->packed, &explainer->text);
    const struct buffer *content = packed ? &explainer->packed : &explainer->text;
    row_attach(explaining->row, kind, content->bytes, content->size, &explaining->station->arena);
    explainer->text.size = 0;
}

// A JSON array of the inlinees of one side's calls that the other side has no match for.
static void append_own_inlinees(struct explaining *explaining, enum side_index side, struct buffer *out)
{
    struct map unmatched = {0}; // The counts are from 1, since a map holds no zeroes.
    vector_each (call, &explaining->outputs[1 - side]->inlined_calls)
        map_put(&unmatched, call->inlinee, MAX(map_get(&unmatched, call->inlinee), 1) + 1);
    buffer_byte(out, '[');
    size_t start = out->size;
    vector_each (call, &explaining->outputs[side]->inlined_calls) {
        uint64_t count = map_get(&unmatched, call->inlinee);
        if (count > 1) {
            map_put(&unmatched, call->inlinee, count - 1);
        } else {
            buffer_text(out, out->size > start ? "," : "");
            escape_json(out, context_names_method(station_names(explaining->station), call->inlinee));
        }
    }
    buffer_byte(out, ']');
    map_free(&unmatched);
}

static void attach_edit(struct explaining *explaining)
{
    struct buffer *out = &explaining->explainer->text;
    buffer_byte(out, '{');
    comparison_edit(out, explaining->alignment);
    buffer_text(out, ",\"gained\":");
    append_own_inlinees(explaining, DIFF, out);
    buffer_text(out, ",\"lost\":");
    append_own_inlinees(explaining, BASE, out);
    buffer_byte(out, '}');
    attach(explaining, ATTACHMENT_EDIT, false);
}

// Compiles again under JitDisasm. NULL where that misses, fails, prints no listing or makes other code.
static const char *jit_listing(struct station *station, const struct attempt *compared)
{
    struct settings *settings = arena_new(&station->arena, struct settings, 1);
    arena_push(&station->arena, settings, (struct setting){"JitDisasmDiffable", "1", .forced = false});
    vector_each (setting, compared->options.settings)
        arena_push(&station->arena, settings, *setting);
    arena_push(&station->arena, settings, (struct setting){"JitDisasm", "*", .forced = true});
    struct attempt attempt = *compared;
    attempt.stage = STAGE_DISASSEMBLY + (int)attempt.side;
    attempt.options.settings = settings;
    station_compile(station, &attempt);
    const struct summary *summary = &attempt.result.summary;
    bool same = summary->outcome == OUTCOME_CODE && hash_equal(summary->digest, compared->result.summary.digest);
    return same ? dasm_find(attempt.printed) : NULL;
}

// The two files are compared as text, so either both are the JITs' or both are ours.
static void attach_dasm(struct explaining *explaining)
{
    struct station *station = explaining->station;
    const char *listings[SIDES] = {jit_listing(station, &explaining->attempts[BASE])};
    listings[DIFF] = listings[BASE] ? jit_listing(station, &explaining->attempts[DIFF]) : NULL;
    const char *name = arena_printf(&station->arena, "%s (%s)",
                                    context_names_method(station_names(station), context_method(station->context)),
                                    tier_name(station->context->tier));
    for (enum side_index side = BASE; side < SIDES; side++) {
        struct buffer own = {0};
        if (!listings[DIFF]) {
            buffer_text(&own, "; Disassembled by replay: a JIT gave no listing of this code.\n");
            comparison_side(&own, explaining->alignment, side);
        }
        struct dasm_method method = {name, explaining->attempts[side].result.summary.metrics[METRIC_CODE_BYTES],
                                     comparison_instructions(explaining->alignment, side)};
        dasm_write(&explaining->explainer->text, &method, listings[DIFF] ? listings[side] : buffer_string(&own));
        attach(explaining, ATTACHMENT_DASM(side), true);
        buffer_free(&own);
    }
}

void explain_diff(struct explainer *explainer, struct station *station, const struct attempt attempts[SIDES],
                  struct row *row)
{
    bool for_report = options.report || options.results;
    bool whole = (options.contexts || options.name) && station->workload->context_count <= TERMINAL_HANDFUL;
    if (row->facts.reasons & DIFF_OUTCOME || !(for_report || whole || may_be_printed(explainer, row)))
        return;
    struct explaining explaining = {explainer,
                                    station,
                                    attempts,
                                    {&attempts[BASE].compilation.output, &attempts[DIFF].compilation.output},
                                    .row = row};
    explaining.alignment = comparison_of(explaining.outputs, context_names_address, station_names(station),
                                         &station->arena, &station->error);
    station->failed |= !explaining.alignment;
    if (station->failed)
        return;
    comparison_short_diff(&explainer->text, explaining.alignment, &station->arena);
    attach(&explaining, ATTACHMENT_SHORT_DIFF, false);
    if (whole) {
        comparison_whole_diff(&explainer->text, explaining.alignment, &station->arena);
        attach(&explaining, ATTACHMENT_WHOLE_DIFF, false);
    }
    if (!for_report)
        return;
    attach_edit(&explaining);
    comparison_listing(&explainer->text, explaining.alignment, &station->arena);
    attach(&explaining, ATTACHMENT_LISTING, true);
    attach_dasm(&explaining);
}

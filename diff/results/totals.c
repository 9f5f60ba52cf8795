// Counts rows.
#include "diff/results/totals.h"

static void count_contexts(struct totals *totals, const struct row *row)
{
    const struct row_facts *facts = &row->facts;
    enum result result = row_result(row);
    bool compared = row_is_compared(row), inconclusive = !compared && result != RESULT_ERROR;
    totals->compared += compared;
    totals->differing += facts->reasons != 0;
    totals->missed += result == RESULT_MISS;
    totals->skipped += result == RESULT_SKIPPED && !compared;
    totals->failed += result == RESULT_ERROR;
    totals->failed_in_base += facts->sides[BASE].result == RESULT_ERROR;
    totals->failed_in_diff += facts->sides[DIFF].result == RESULT_ERROR;
    totals->matching += compared && facts->match == MATCH_YES;
    totals->not_matching += compared && facts->match >= MATCH_NO;
    totals->mismatched += facts->match == MATCH_MISMATCHED;
    totals->cached += facts->sides[BASE].cached;
    totals->without_code += row_is_without_code(row);
    totals->rejected += row_is_without_code(row) && facts->sides[BASE].summary.outcome == OUTCOME_REJECTED;
    totals->tried_bytes += row_code_bytes(row);
    totals->inconclusive_bytes += inconclusive ? row_code_bytes(row) : 0;
    totals->of_unknown_size += inconclusive && !row_code_bytes(row);
}

static void count_findings_and_samples(struct totals *totals, const struct row *row)
{
    const struct row_facts *facts = &row->facts;
    totals->with_debug_findings += row_findings(row) != 0;
    totals->invalid_debug_ranges += facts->debug.invalid;
    totals->slipped_debug_edges += facts->debug.shifted;
    totals->debug_edges_checked += facts->debug.checked;
    totals->debug_edges_not_checked += facts->debug.not_checked;
    totals->samples += facts->profile.samples;
    totals->samples_not_compared += row_is_compared(row) ? 0 : facts->profile.samples;
    totals->samples_in_diffs += facts->reasons ? facts->profile.samples : 0;
    totals->samples_on_changes += facts->profile.on_changes;
    totals->samples_unmapped += facts->profile.unmapped ? facts->profile.samples : 0;
}

void totals_add_row(struct totals *totals, const struct row *row)
{
    const struct row_facts *facts = &row->facts;
    count_contexts(totals, row);
    count_findings_and_samples(totals, row);
    for (enum side_index side = BASE; side < SIDES; side++) {
        totals->borrowed_answers += facts->sides[side].borrowed;
        totals->made_up_answers += facts->sides[side].made_up;
    }
    if (!row_is_measured(row))
        return;
    for (enum side_index side = BASE; side < SIDES; side++) {
        totals->instructions[side] += facts->sides[side].instructions;
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            totals->metrics[side][metric] += facts->sides[side].summary.metrics[metric];
    }
    totals->improved += facts->reasons && row_growth_sign(row) < 0;
    totals->regressed += facts->reasons && row_growth_sign(row) > 0;
}

void totals_add(struct totals *sum, const struct totals *more)
{
    union {
        struct totals totals;
        uint64_t numbers[sizeof *sum / sizeof(uint64_t)];
    } all = {*sum}, added = {*more};
    for (size_t i = 0; i < COUNT_OF(all.numbers); i++)
        all.numbers[i] += added.numbers[i];
    *sum = all.totals;
}

uint64_t totals_tried(const struct totals *totals)
{
    return totals->compared + totals->missed + totals->failed + totals->skipped;
}

void totals_write_counts(const struct totals *totals, struct json *json)
{
#define WRITE_AS(name, key) json_count(json, key, totals->name);
#define WRITE(name) WRITE_AS(name, #name)
    COUNTS(WRITE, WRITE_AS)
}

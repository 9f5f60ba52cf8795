// What changed between the sides: the largest changes, edits, inlines, and example diffs.
#include "diff/debug/origins.h"
#include "diff/results/sections.h"

// In `edits`, `change` is NULL where no instruction changed, `lines` counts the rows of the listing that did, and the
// counts are of instructions. `inline_changes` has a row for each call, and `inlinee_changes` counts bytes.
static const char tables[] =
    "CREATE TABLE edits(collection, context, signature, change, lines, base_count, diff_count, inlines_gained,"
    " inlines_lost);"
    "CREATE TABLE inline_changes(collection, context, inlinee, is_gained);"
    "CREATE TABLE inlinee_changes(collection, context, inlinee, gained, lost)";

static const char views[] =
    "CREATE INDEX rows_that_differ ON rows(collection, context) WHERE reason_bits != 0;"
    "CREATE UNIQUE INDEX edits_by_row ON edits(collection, context);"
    "CREATE INDEX inline_changes_by_row ON inline_changes(collection, context);"
    "CREATE INDEX inlinee_changes_by_row ON inlinee_changes(collection, context);"

    "CREATE VIEW top_changes AS SELECT * FROM contexts WHERE reason_bits != 0"
    " ORDER BY abs(coalesce(bytes, 0)) DESC, id;"

    "CREATE VIEW diffs AS SELECT row_id, id, changes_code, base_ActualCodeBytes AS base_bytes, bytes, lines,"
    " coalesce(signature, reasons) AS signature, coalesce(change, reasons || iif(lines IS NULL, '', ' only')) AS "
    "change,"
    " diff_count - base_count AS instructions, inlines_gained, inlines_lost"
    " FROM contexts LEFT JOIN edits USING (collection, context) WHERE reason_bits != 0;"

    // The diffs that are the same edit, with the one that is their example. Those that change code rank first, and then
    // the most common.
    "CREATE VIEW edit_groups AS SELECT"
    " row_number() OVER (ORDER BY changes_code DESC, methods DESC, abs(all_bytes) DESC, id) AS edit,"
    " signature, id, lines, methods, all_bytes FROM (SELECT signature, id, lines, row_number() OVER same AS place,"
    "  max(changes_code) OVER same AS changes_code, count(*) OVER same AS methods,"
    "  coalesce(sum(bytes) OVER same, 0) AS all_bytes FROM diffs WINDOW same AS (PARTITION BY signature"
    "   ORDER BY lines, base_bytes, id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING))"
    " WHERE place = 1;"

    "CREATE VIEW top_inlinees AS SELECT inlinee, sum(gained - lost) AS bytes, sum(gained) AS gained, sum(lost) AS lost,"
    " count(DISTINCT collection << 32 | context) AS methods FROM inlinee_changes"
    " GROUP BY inlinee ORDER BY abs(bytes) DESC, inlinee;"

    "CREATE VIEW top_inlines AS SELECT inlinee, sum(is_gained) AS gained, sum(NOT is_gained) AS lost"
    " FROM inline_changes GROUP BY inlinee ORDER BY count(*) DESC, inlinee";

// Adds the inlined calls of one side that the other side has no match for, and returns their number.
static uint64_t add_own_inlines(struct row *row, const struct alignment *alignment, enum side_index side,
                                struct address_namer namer, struct arena *arena)
{
    struct map unmatched = {0}; // The counts are from 1, since a map holds no zeroes.
    vector_each (call, &alignment->sides[side == BASE ? DIFF : BASE]->output->inlined_calls)
        map_put(&unmatched, call->inlinee, MAX(map_get(&unmatched, call->inlinee), 1) + 1);
    size_t start = row->attachments.count;
    vector_each (call, &alignment->sides[side]->output->inlined_calls) {
        uint64_t count = map_get(&unmatched, call->inlinee);
        if (count > 1)
            map_put(&unmatched, call->inlinee, count - 1);
        else
            row_add_record(row, "inline_changes",
                           FIELDS(ROW_KEY(row), TEXT("inlinee", namer.name_of(namer.state, call->inlinee)),
                                  NUMBER("is_gained", side == DIFF)),
                           arena);
    }
    map_free(&unmatched);
    return row->attachments.count - start;
}

void row_add_edit(struct row *row, const struct alignment *alignment, struct address_namer namer, struct arena *arena)
{
    uint64_t lines = 0, gained = add_own_inlines(row, alignment, DIFF, namer, arena),
             lost = add_own_inlines(row, alignment, BASE, namer, arena);
    vector_each (hunk, &alignment->hunks)
        lines += hunk->count;
    struct hash_text signature = hash_text(alignment->signature);
    // clang-format off
    row_add_record(row, "edits", FIELDS(
        ROW_KEY(row), TEXT("signature", signature.digits), NUMBER("lines", lines),
        TEXT("change", alignment->change == CODE_UNCHANGED ? NULL : code_change_name(alignment->change)),
        NUMBER("base_count", output_instruction_count(alignment->base->output)),
        NUMBER("diff_count", output_instruction_count(alignment->diff->output)),
        NUMBER("inlines_gained", gained), NUMBER("inlines_lost", lost)), arena);
    // clang-format on
    inlinee_change_list changes = inlinee_changes(alignment, arena);
    vector_each (change, &changes)
        if (change->method)
            row_add_record(row, "inlinee_changes",
                           FIELDS(ROW_KEY(row), TEXT("inlinee", namer.name_of(namer.state, change->method)),
                                  NUMBER("gained", change->gained), NUMBER("lost", change->lost)),
                           arena);
}

// The hottest diffs, the most common edits, and then the largest wins, losses and other changes among the short ones.
static const char report_examples[] =
    "SELECT chosen.id, iif(chosen.samples, printf('%,d samples, ', chosen.samples), '') ||"
    "  printf(iif(all_bytes, '%+,d', '%d') || ' bytes in %,d ', all_bytes, methods) ||"
    "  iif(methods > 1, 'methods with this edit, such as', 'method:'), name, data FROM ("
    " SELECT * FROM (SELECT id, 1 AS methods, bytes AS all_bytes, samples, -1 AS class, 0 AS rank FROM hottest"
    "  WHERE status = 'diff' AND bytes IS NOT NULL LIMIT 3) UNION ALL"
    " SELECT id, methods, all_bytes, 0, class, row_number() OVER (PARTITION BY class"
    "   ORDER BY iif(class = 0, edit, lines > 16), abs(all_bytes) DESC, edit)"
    "  FROM (SELECT *, CASE WHEN edit <= 3 AND methods > 1 THEN 0 WHEN all_bytes < 0 THEN 1 WHEN all_bytes > 0 THEN 2"
    "   ELSE 3 END AS class FROM edit_groups)) AS chosen"
    " CROSS JOIN attachments a ON (a.collection, a.context) = (id >> 32, id & 0xffffffff)"
    " CROSS JOIN rows USING (collection, context)"
    " WHERE rank <= iif(class = 3, 1, 3) AND kind = '" ATTACHMENT_SHORT_DIFF
    "' ORDER BY class, rank, chosen.samples DESC, id";

// The hottest diffs, and then the best example that shrank, that grew, and that did neither.
#define TERMINAL_DIFFS \
    "SELECT id, 'Diff of', name, data FROM (SELECT id, name, data, samples, sign(bytes) AS direction," \
    "  row_number() OVER (PARTITION BY sign(bytes) ORDER BY example_rank, id) AS place" \
    " FROM attachments JOIN contexts USING (collection, context) WHERE kind = '%s')" \
    " ORDER BY samples DESC, iif(samples, 0, place), direction = 0, direction, id LIMIT %d"

bool best_examples_add(struct best_examples *best, const struct row *row)
{
    uint64_t rank = row_example_rank(row), *ranks = best->ranks[row_growth_sign(row) + 1];
    for (size_t i = 0; i < TERMINAL_EXAMPLES; i++) {
        if (!ranks[i] || rank <= ranks[i]) {
            memmove(ranks + i + 1, ranks + i, (TERMINAL_EXAMPLES - i - 1) * sizeof *ranks);
            ranks[i] = rank;
            return true;
        }
    }
    return false;
}

#define CHANGES_OF(condition) \
    "SELECT bytes AS Bytes, printf('%+.1f%%', 100.0 * bytes / base_ActualCodeBytes) AS [%], id AS Context," \
    " iif(bytes, '', '[' || reasons || '] ') || name AS Method FROM top_changes WHERE " condition

static void add_lists(struct sections *sections)
{
    const struct totals *totals = &sections->totals;
    struct arena *arena = sections->arena;
    const char *counts = arena_printf(arena, "of %s smaller, %s larger and %s others",
                                      format_count(arena, totals->improved), format_count(arena, totals->regressed),
                                      format_count(arena, totals->differing - totals->improved - totals->regressed));
    if (!results_are_of(sections->results, "tpdiff"))
        sections_add_list(sections, (struct section){"Top changes", counts, .types = "sNxc"}, 10, 0,
                          CHANGES_OF("TRUE"));
    sections_add_list(
        sections, (struct section){"Kinds of change", .types = "tns"}, 0, 100,
        "SELECT change AS Kind, count(*) AS Methods, sum(bytes) AS Bytes FROM diffs GROUP BY 1 ORDER BY 2 DESC, 1");
    sections_add_list(sections, (struct section){"Largest improvements", .types = "snxc"}, 0, 10,
                      CHANGES_OF("bytes < 0"));
    sections_add_list(sections, (struct section){"Largest regressions", .types = "snxc"}, 0, 10,
                      CHANGES_OF("bytes > 0"));
    sections_add_list(sections, (struct section){"Inlinees by bytes gained or lost", .types = "snnnc"}, 0, 20,
                      "SELECT bytes AS Bytes, gained AS Gained, lost AS Lost, methods AS Methods, inlinee AS Inlinee"
                      " FROM top_inlinees");
    sections_add_list(sections, (struct section){"Inlines gained and lost", .types = "nnc"}, 0, 20,
                      "SELECT gained AS Gained, lost AS Lost, inlinee AS Inlinee FROM top_inlines");
    sections_add_context_detail(sections, "Bytes that inlinees gained and lost",
                                "SELECT printf('  +%d -%d %s', gained, lost, inlinee) FROM inlinee_changes"
                                " WHERE collection = ?1 AND context = ?2 ORDER BY abs(gained - lost) DESC, rowid");
    sections_add_context_detail(
        sections, "Inlines lost and gained",
        "SELECT iif(is_gained, '+ ', '- ') || inlinee || iif(count(*) > 1, printf(' (%d calls)', count(*)), '')"
        " FROM inline_changes WHERE collection = ?1 AND context = ?2 GROUP BY is_gained, inlinee");
}

static void add_examples(struct sections *sections)
{
    struct arena *arena = sections->arena;
    struct section section = {.title = "Examples"};
    if (sections->audience == FOR_REPORT) {
        // The page needs the groups too, so they are worked out once, into a table that hides the view.
        database_run(&sections->results->database,
                     "CREATE TEMP TABLE IF NOT EXISTS edit_groups AS SELECT * FROM main.edit_groups");
        int64_t edits = database_number(&sections->results->database, "SELECT count(*) FROM edit_groups");
        section.subtitle =
            arena_printf(arena, "Distinct edits: %s. All are in index.html.", format_count(arena, edits));
        sections_add_examples(sections, section, report_examples);
    } else if (!sections_add_examples(sections, section,
                                      arena_printf(arena, TERMINAL_DIFFS, ATTACHMENT_WHOLE_DIFF, TERMINAL_HANDFUL))) {
        sections_add_examples(sections, section,
                              arena_printf(arena, TERMINAL_DIFFS, ATTACHMENT_SHORT_DIFF, TERMINAL_EXAMPLES));
    }
}

static void add_sections(struct sections *sections)
{
    if (sections->totals.differing) {
        add_lists(sections);
        add_examples(sections);
    }
}

const struct section_source changes_sections = {tables, views, add_sections};

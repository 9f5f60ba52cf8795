// Results and their four renderers, on rows that no JIT made.
#include "diff/report/report.h"
#include "diff/results/facts.h"
#include "diff/results/headline.h"
#include "diff/results/outputs.h"
#include "diff/results/results_file.h"
#include "diff/verdict.h"
#include "support/json.h"
#include "tests/unit/helpers/testing.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#define HOSTILE "P:M</script>|`\033[2J\n"

static struct error error;
static struct arena arena;
static const char *folder;

static mode_t private_mode(const char *path)
{
    (void)path;
    return 0600;
}

static const char *path_of(const char *name)
{
    if (!folder) {
        const char *temporary = getenv("TMPDIR");
        folder = mkdtemp(arena_printf(&arena, "%s/results-test-XXXXXX", temporary ? temporary : "/tmp"));
        assert_non_null(folder);
    }
    return arena_printf(&arena, "%s/%s", folder, name);
}

static void close_all(struct results *results)
{
    results_close(results);
    if (folder)
        remove_tree(folder);
    folder = NULL;
    arena_free(&arena);
}

static const char *content_of(const char *name)
{
    struct buffer text = {0};
    assert_true(file_read(path_of(name), 1 << 24, &text, &error));
    return arena_take(&arena, &text);
}

static struct side_result side_of(enum result result, uint32_t bytes)
{
    return (struct side_result){result,
                                .summary = {.outcome = bytes ? OUTCOME_CODE : OUTCOME_CRASH, .metrics = {bytes}}};
}

static struct row compared(uint32_t context, uint32_t base, uint32_t diff)
{
    return (struct row){.facts = {.context = context,
                                  .sides = {side_of(RESULT_SUCCESS, base), side_of(RESULT_SUCCESS, diff)},
                                  .reasons = base == diff ? 0 : DIFF_CODE},
                        .name = arena_printf(&arena, "P:M%u()", context),
                        .recorded_bytes = base};
}

// Its recorded size is 100.
static struct row ended(uint32_t context, enum result base, enum result diff, const char *failure)
{
    struct row row = compared(context, 100, 100);
    row.facts.sides[BASE] = side_of(base, base == RESULT_SUCCESS ? 100 : 0);
    row.facts.sides[DIFF] = side_of(diff, diff == RESULT_SUCCESS ? 100 : 0);
    row.failure = failure;
    return row;
}

static struct row missed(uint32_t context, const char *kind)
{
    struct row row = ended(context, RESULT_SUCCESS, RESULT_MISS, "in any words");
    row.miss = (struct row_miss){"getClassSize", kind, "P:Callee"};
    return row;
}

// Its signature stands for what the alignment would give.
static struct row edited(uint32_t context, unsigned reasons, uint64_t signature)
{
    struct row row = compared(context, 10, 10);
    row.facts.reasons = reasons;
    row_add_record(&row, "edits", FIELDS(ROW_KEY(&row), NUMBER("signature", signature), NUMBER("lines", 1)), &arena);
    return row;
}

static void add_as_from_a_worker(struct results *results, const struct row *row)
{
    struct buffer bytes = {0};
    row_write(row, &bytes);
    struct reader reader = reader_of(bytes.bytes, bytes.size);
    struct row received;
    assert_true(row_read(&received, &reader, &arena));
    received.name = row->name;
    received.recorded_bytes = row->recorded_bytes;
    assert_true(results_add_row(results, &received, &error));
    buffer_free(&bytes);
}

// The first column of each row, with spaces between them.
static const char *selected(struct results *results, const char *sql)
{
    struct buffer text = {0};
    for (sqlite3_stmt *row = database_prepare(&results->database, sql); query_next(&results->database, row);)
        buffer_printf(&text, text.size ? " %s" : "%s", column_text(row, 0));
    assert_true(database_check(&results->database, &error));
    return arena_take(&arena, &text);
}

// An asmdiffs of one collection. With a file, it is that shard of two equal ones.
static void fill(struct results *results, const struct row *rows, size_t count, const char *file, uint64_t shard)
{
    *results = (struct results){.kind = "asmdiffs",
                                .has_diff_columns = true,
                                .run = {.version = "1",
                                        .command = "replay",
                                        .selection = "",
                                        .verb_options = "",
                                        .sides = {{.jit = "a.so"}, {.jit = "my b.so"}},
                                        .side_count = SIDES,
                                        .borrows = true,
                                        .miss_limit = -1,
                                        .shard = shard,
                                        .shards = file ? 2 : 0}};
    arena_push(&results->arena, &results->collections,
               (struct collection_results){.path = "-c.db", .selected = file ? 2 * count : count, .taken = count});
    assert_true(results_open(results, &(struct output_paths){.results = file, .mode_of = private_mode}, &error));
    for (size_t i = 0; i < count; i++)
        add_as_from_a_worker(results, &rows[i]);
    assert_true(results_finish(results, &error) && results_save(results, &error));
}

#define FILL(results, ...) fill(results, (struct row[]){__VA_ARGS__}, COUNT_OF(((struct row[]){__VA_ARGS__})), NULL, 0)

static const char *summary_of_run(struct results *results)
{
    struct buffer text = {0};
    assert_true(summary_write(results, &text, &error));
    return arena_take(&arena, &text);
}

static const char *json_of_run(struct results *results)
{
    struct buffer text = {0};
    json_write(results, &text);
    assert_true(database_check(&results->database, &error));
    return arena_take(&arena, &text);
}

TEST(only_two_successes_are_no_diffs_and_each_context_counts_once)
{
    static const enum exit_code codes[] = {EXIT_CLEAN, EXIT_MISSES, EXIT_MISSES, EXIT_FAILED};
    for (enum result base = 0; base < RESULT_COUNT; base++) {
        for (enum result diff = 0; diff < RESULT_COUNT; diff++) {
            struct results results;
            FILL(&results, compared(1, 300, 300),
                 ended(2, base, diff, MAX(base, diff) > RESULT_SKIPPED ? "why" : NULL));
            struct totals totals = results_totals(&results);
            const char *verdict = results_verdict(&results);
            assert_int_equal(totals_tried(&totals), 2);
            assert_int_equal(results_exit_code(&results), codes[MAX(base, diff)]);
            assert_int_equal(strstr(verdict, "No diffs") != NULL, MAX(base, diff) == RESULT_SUCCESS);
            if (codes[MAX(base, diff)] == EXIT_MISSES)
                assert_contains(verdict, "with 25.00% of the optimized code bytes");
            close_all(&results);
        }
    }
}

TEST(the_share_is_of_optimized_code_and_says_what_it_does_not_know)
{
    struct results results;
    struct row unoptimized = missed(3, "unrecorded"), unsized = ended(4, RESULT_SKIPPED, RESULT_SKIPPED, NULL);
    unoptimized.facts.tier = TIER_0;
    unsized.recorded_bytes = 0;
    FILL(&results, compared(1, 900, 900), unoptimized);
    assert_contains(results_verdict(&results), "1 of 2 contexts missed, with none of the optimized");
    results_close(&results);
    FILL(&results, compared(1, 900, 900), missed(2, "unrecorded"), unoptimized, unsized);
    assert_contains(results_verdict(&results), "3 of 4 contexts missed or skipped, with at least 10.00% of");
    close_all(&results);
}

TEST(a_context_that_cannot_be_checked_is_not_one_that_differs_from_its_recording)
{
    struct results results;
    struct row matching = compared(1, 10, 10), other = compared(2, 10, 10);
    matching.facts.match = MATCH_YES;
    other.facts.match = MATCH_NO;
    FILL(&results, matching, other, compared(3, 10, 10));
    results.has_diff_columns = false;
    assert_contains(results_verdict(&results), "1 of 3 replayed contexts match the recording; 1 could not be checked,");
    close_all(&results);
}

TEST(the_cure_follows_the_kind_of_miss_and_not_its_message)
{
    struct results results;
    FILL(&results, missed(1, "vector width"));
    assert_string_equal(results_cure(&results), "DOTNET_MaxVectorTBitWidth=128 replay record -o new.db -- COMMAND");
    results_close(&results);
    FILL(&results, missed(1, "unusable"), missed(2, "unrecorded"), missed(3, "unrecorded"));
    assert_string_equal(results_cure(&results), "replay record -o new.db -with 'my b.so' -- COMMAND");
    assert_contains(summary_of_run(&results),
                    "  2  getClassSize, such as #2\n  1  getClassSize (unusable), such as #1\n");
    assert_string_equal(selected(&results, "SELECT callee || contexts FROM missed_callees"), "P:Callee3");
    close_all(&results);
}

TEST(every_format_has_the_same_verdict_failures_and_order_of_changes)
{
    struct results results;
    struct row no_code = ended(3, RESULT_SUCCESS, RESULT_SKIPPED, NULL);
    no_code.facts.reasons = DIFF_OUTCOME;
    FILL(&results, compared(1, 10, 15), compared(2, 2000, 900), no_code,
         ended(4, RESULT_SUCCESS, RESULT_ERROR, "boom"));
    assert_true(report_write(&results, path_of("out"), &error));
    const char *texts[] = {summary_of_run(&results), json_of_run(&results), content_of("out/summary.md"),
                           content_of("out/index.html")};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_contains(texts[i],
                        "Failed: 1 of 4 contexts, on the diff side. 3 of 3 compared contexts differ: -1,095 ");
        assert_contains(texts[i], "boom");
        assert_contains(texts[i], "P:M2()");
        assert_true(strstr(texts[i], "P:M2()") < strstr(texts[i], "P:M1()"));
        assert_true(!strstr(texts[i], "P:M3()") || strstr(texts[i], "P:M1()") < strstr(texts[i], "P:M3()"));
    }
    assert_contains(texts[0], "Repeat: replay -base a.so -diff 'my b.so' -c 4 ./-c.db\n");
    struct stat status;
    assert_int_equal(stat(path_of("out/index.html"), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    close_all(&results);
}

TEST(names_stay_text_in_every_format)
{
    struct results results;
    struct row changed = compared(1, 10, 20), failed = ended(2, RESULT_ERROR, RESULT_SUCCESS, HOSTILE);
    changed.name = failed.name = HOSTILE;
    row_attach(&changed, ATTACHMENT_SHORT_DIFF, "- \033[2J\n", strlen("- \033[2J\n"), &arena);
    FILL(&results, changed, failed);
    assert_true(report_write(&results, path_of("out"), &error));
    const char *summary = summary_of_run(&results), *markdown = content_of("out/summary.md");
    assert_contains(summary, "Diff of #1  P:M</script>|`\\x1B[2J\\x0A\n- \\x1B[2J\n");
    assert_null(strchr(summary, '\033'));
    assert_null(strchr(markdown, '\033'));
    assert_null(strstr(markdown, "</script"));
    assert_null(strstr(content_of("out/index.html"), "M</script"));
    assert_null(strstr(json_of_run(&results), "</script"));
    close_all(&results);
}

TEST(shards_merge_to_the_whole_run_and_its_views)
{
    struct results results;
    struct row rows[] = {compared(1, 10, 10), missed(2, "unrecorded"), compared(3, 50, 40),
                         ended(4, RESULT_ERROR, RESULT_ERROR, "boom")};
    row_add_record(&rows[2], "inlinee_changes",
                   FIELDS(ROW_KEY(&rows[2]), TEXT("inlinee", "A"), NUMBER("gained", 7), NUMBER("lost", 2)), &arena);
    row_add_explanation(&rows[3], "Side: base\nRepeats: no\n", " -p 1 -c 3-4", &arena);
    fill(&results, rows, COUNT_OF(rows), NULL, 0);
    const char *whole = summary_of_run(&results), *files[] = {path_of("2.db"), path_of("1.db")};
    results_close(&results);
    for (size_t i = 0; i < 2; i++) {
        fill(&results, rows + 2 * i, 2, files[1 - i], i + 1);
        assert_contains(results_verdict(&results), "Incomplete: this is only shard");
        results_close(&results);
    }
    assert_false(results_merge(&results, &(word_list){files, 1, 1}, &(struct output_paths){0}, &error));
    assert_contains(error.message, "lack shard 1/2");
    results_close(&results);
    assert_true(results_merge(&results, &(word_list){files, 2, 2}, &(struct output_paths){0}, &error));
    assert_string_equal(summary_of_run(&results), whole);
    assert_contains(whole, "      Repeats: no\n      Repeat: replay -base a.so -diff 'my b.so' -p 1 -c 3-4 ./-c.db\n   "
                           "   Debug: replay debug -side base ");
    results_close(&results);

    assert_true(results_load(&results, files[0], &error));
    assert_int_equal(database_number(&results.database, "SELECT bytes FROM top_changes"), -10);
    assert_int_equal(database_number(&results.database, "SELECT bytes FROM top_inlinees"), 5);
    assert_int_equal(database_number(&results.database, "SELECT id FROM causes WHERE status = 'failed'"), 4);
    close_all(&results);
}

TEST(edits_of_code_rank_before_more_common_edits_of_other_parts)
{
    struct results results;
    FILL(&results, edited(1, DIFF_ALLOC, 7), edited(2, DIFF_ALLOC, 7), edited(3, DIFF_ALLOC, 7),
         edited(4, DIFF_CODE, 8), edited(5, DIFF_CODE | DIFF_GC, 9), edited(6, DIFF_CODE, 9));
    assert_string_equal(selected(&results, "SELECT id || 'x' || methods FROM edit_groups ORDER BY edit"),
                        "5x2 4x1 1x3");
    close_all(&results);
}

TEST(a_worker_lists_every_diff_that_the_terminal_would_print)
{
    struct row rows[] = {compared(1, 50, 40), compared(2, 30, 20), compared(3, 90, 80), compared(4, 90, 99),
                         compared(5, 9, 8)};
    struct best_examples best = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_int_equal(best_examples_add(&best, &rows[i]), i != 2);
        row_attach(&rows[i], ATTACHMENT_SHORT_DIFF, "text", strlen("text"), &arena);
    }
    struct results results;
    fill(&results, rows, COUNT_OF(rows), NULL, 0);
    assert_true(ends_with(summary_of_run(&results), "\n\nDiff of #5  P:M5()\ntext\n\nDiff of #4  P:M4()\ntext\n"));
    close_all(&results);
}

TEST(all_debug_findings_are_counted_and_the_first_are_kept)
{
    struct debug_check check = {.arena = &arena, .shifted = 5};
    for (unsigned i = 0; i < 25; i++)
        arena_push(&arena, &check.findings, (struct debug_finding){arena_printf(&arena, "range %u", i), "nop\n"});
    struct row row = compared(1, 10, 10);
    row_add_debug_check(&row, &check);
    struct results results;
    FILL(&results, row);
    assert_contains(summary_of_run(&results), "Debug ranges invalid 20, slipped 5;");
    assert_contains(summary_of_run(&results), "First debug finding of #1  P:M1()\nrange 0\nnop\n");
    assert_contains(json_of_run(&results), "\"findings\": 25,\n      \"first\": \"range 0\"");
    assert_string_equal(selected(&results, "SELECT count(*) FROM findings"), "20");
    close_all(&results);
}

TEST(a_row_that_is_cut_short_is_refused)
{
    struct row row = edited(1, DIFF_CODE, 7), received;
    struct buffer bytes = {0};
    row_write(&row, &bytes);
    for (size_t size = 0; size <= bytes.size; size++) {
        struct reader reader = reader_of(bytes.bytes, size);
        assert_int_equal(row_read(&received, &reader, &arena), size == bytes.size);
    }
    buffer_free(&bytes);
    arena_free(&arena);
}

TEST(a_metric_needs_both_sides_to_have_measured_it)
{
    struct metric_total items[] = {{"PerfScore", {3.5, 0}}, {"Never", {0, 0}}, {"Cses", {4, 0}}, {"Bytes", {1, 2}}};
    metric_totals metrics = {items, COUNT_OF(items), COUNT_OF(items)};
    jit_metrics_drop_unmeasured(&metrics, SIDES);
    assert_int_equal(metrics.count, 2);
    assert_string_equal(items[0].name, "Cses");
    metrics.count = 1;
    jit_metrics_drop_unmeasured(&metrics, SIDES);
    assert_int_equal(metrics.count, 0);
}

TEST(json_has_its_commas)
{
    struct buffer text = {0};
    struct json json = {.out = &text};
    json_begin(&json, NULL, '{');
    json_texts(&json, "a", (const char *[]){"x", NULL}, 2);
    json_texts(&json, "b", NULL, 0);
    json_number(&json, "c", NAN);
    json_bool(&json, "d\"", true);
    json_end(&json, '}');
    assert_string_equal(buffer_string(&text), "{\"a\":[\"x\",null],\"b\":[],\"c\":0,\"d\\\"\":true}");
    buffer_free(&text);
}

RUN_TESTS(cmocka_unit_test(only_two_successes_are_no_diffs_and_each_context_counts_once),
          cmocka_unit_test(the_share_is_of_optimized_code_and_says_what_it_does_not_know),
          cmocka_unit_test(a_context_that_cannot_be_checked_is_not_one_that_differs_from_its_recording),
          cmocka_unit_test(the_cure_follows_the_kind_of_miss_and_not_its_message),
          cmocka_unit_test(every_format_has_the_same_verdict_failures_and_order_of_changes),
          cmocka_unit_test(names_stay_text_in_every_format),
          cmocka_unit_test(shards_merge_to_the_whole_run_and_its_views),
          cmocka_unit_test(edits_of_code_rank_before_more_common_edits_of_other_parts),
          cmocka_unit_test(a_worker_lists_every_diff_that_the_terminal_would_print),
          cmocka_unit_test(all_debug_findings_are_counted_and_the_first_are_kept),
          cmocka_unit_test(a_row_that_is_cut_short_is_refused),
          cmocka_unit_test(a_metric_needs_both_sides_to_have_measured_it), cmocka_unit_test(json_has_its_commas))

// Writes log lines in the forms that scripts for SuperPMI look for.
#include "diff/results/results.h"

#include "support/escape.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static bool log_prints(const struct log *log, char letter)
{
    const char *letters = log->verbosity;
    return letters && !strchr(letters, 'q') && (strchr(letters, 'a') || strchr(letters, letter));
}

static bool emit(const struct log *log, const struct buffer *text, bool printed, struct error *error)
{
    if (log->path && !write_fully(log->file, text->bytes, text->size))
        return fail_errno(error, "cannot write %s", log->path);
    return !printed || write_fully(log->console, text->bytes, text->size) ||
           fail_errno(error, "cannot write to the standard %s", log->console == STDOUT_FILENO ? "output" : "error");
}

bool log_line(struct log *log, char letter, struct error *error, const char *format, ...)
{
    if (!log->path && !log_prints(log, letter))
        return true;
    struct error text;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    LOCAL_BUFFER(line);
    escape_whole_line(&line, text.message);
    return emit(log, &line, log_prints(log, letter), error);
}

bool log_row(struct log *log, const struct row *row, struct error *error)
{
    const struct row_facts *facts = &row->facts;
    const char *failure = row->failure ? row->failure : "";
    enum side_index failed = facts->sides[BASE].result < facts->sides[DIFF].result ? DIFF : BASE;
    if (facts->reasons)
        return log_line(log, 'i', error, "ISSUE: <ASM_DIFF> main method %u of size %u differs", facts->context,
                        facts->size);
    if (row_result(row) == RESULT_MISS)
        return log_line(log, 'm', error, "MISSING: Method context %u failed to replay: %s", facts->context, failure);
    if (row_result(row) != RESULT_ERROR && facts->match != MATCH_MISMATCHED)
        return true;
    return (facts->sides[failed].summary.outcome != OUTCOME_ASSERT ||
            log_line(log, 'i', error, "ISSUE: <ASSERT> #%u %s", facts->context, failure)) &&
           log_line(log, 'e', error, "ERROR: Method %u of size %u failed to load and compile correctly by JIT%d: %s",
                    facts->context, facts->size, failed + 1, failure);
}

bool log_conclusion(struct log *log, const struct results *results, struct buffer *summary, struct error *error)
{
    struct totals totals = results_totals(results);
    uint64_t tried = totals_tried(&totals);
    char diffs[32] = "";
    if (results->has_diff_columns)
        (void)snprintf(diffs, sizeof diffs, "  Diffs %" PRIu64, totals.differing);
    return emit(log, summary, !log->verbosity || log_prints(log, 'n'), error) &&
           log_line(log, 'n', error,
                    "Loaded %" PRIu64 "  Jitted %" PRIu64 "  FailedCompile %" PRIu64 "  Excluded %" PRIu64
                    "  Missing %" PRIu64 "%s",
                    tried + totals.left_out, tried - totals.skipped, totals.failed + totals.mismatched + totals.missed,
                    totals.left_out + totals.skipped, totals.missed, diffs);
}

void log_close(struct log *log)
{
    if (log->path)
        (void)close(log->file);
}

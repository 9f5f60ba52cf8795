// The summary's part on misses: which questions, about which callees, and how to record their answers.
#include "replay/results/summary.h"

#include "support/escape.h"

#define FIRST_PLACE "place(min(collection << 32 | context) >> 32, min(collection << 32 | context) & 0xffffffff)"

// A missed question is its query's name, its arguments in brackets, and perhaps a remark.
static const char by_query[] = "SELECT printf('%6d  %s, such as %s', count(*), query, " FIRST_PLACE ") FROM"
                               " (SELECT collection, context, substr(failure, 1, instr(failure, '(') - 1) ||"
                               "  iif(failure LIKE '%)', '', ' (' || iif(failure LIKE '%): Vector<T> %', 'the width of "
                               "Vector<T>', 'unusable') || ')')"
                               "  AS query FROM rows WHERE result = 'Miss')"
                               " GROUP BY query ORDER BY count(*) DESC, query LIMIT 5";

static const char by_callee[] =
    "SELECT printf('%6d  %s', count(*), iif(length(callee) > 90, '...' || substr(callee, -87), callee)) FROM"
    " (SELECT CAST(data AS TEXT) AS callee FROM attachments JOIN rows USING (collection, context)"
    "  WHERE kind = 'miss callee' AND result = 'Miss')"
    " GROUP BY callee ORDER BY count(*) DESC, callee LIMIT 5";

// No extra compile helps with these, since the runtime lays the type out when it starts.
#define OF_VECTOR_WIDTH "instr(failure, '): Vector<T> ')"

static bool side_missed(struct results *results, enum side_index side)
{
    const char *sql =
        arena_printf(&results->arena,
                     "SELECT count(*) FROM rows WHERE result = 'Miss' AND %s_result = 'Miss' AND NOT " OF_VECTOR_WIDTH,
                     side_name(side));
    return database_number(&results->database, sql) != 0;
}

// The results do not say which JIT recorded, so the side's is always named.
static void write_with_option(const struct side_description *side, struct buffer *out)
{
    struct buffer value = {0};
    buffer_text(&value, side->jit);
    vector_each (setting, &side->settings)
        buffer_printf(&value, ",%s=%s", setting->name, setting->value);
    buffer_text(out, " -with ");
    escape_shell(out, buffer_string(&value));
    buffer_free(&value);
}

static void write_cure(struct results *results, struct buffer *out)
{
    struct buffer with = {0};
    for (enum side_index side = BASE; side < results->run.side_count; side++)
        if (side_missed(results, side))
            write_with_option(&results->run.sides[side], &with);
    if (with.size)
        buffer_printf(out,
                      "\nTo get those answers, record the program again:\n  replay record -o new.db%s -- COMMAND\n",
                      buffer_string(&with));
    if (database_number(&results->database, "SELECT count(*) FROM rows WHERE result = 'Miss' AND " OF_VECTOR_WIDTH))
        buffer_text(out, "\nFor the methods that use Vector<T>, record with DOTNET_MaxVectorTBitWidth=128.\n");
    buffer_free(&with);
}

void summarize_misses(struct results *results, struct buffer *out)
{
    summary_rows(results, "\nMisses by query\n", by_query, out);
    summary_rows(results, "\nMisses by callee\n", by_callee, out);
    write_cure(results, out);
}

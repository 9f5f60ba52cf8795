// `replay merge`, `replay copy` and `replay strip`.
#include "collections/tools/transfer.h"
#include "replay/cli/verb.h"

static bool keep_answers;

static const struct option own_options[] = {
    {"keep-answers", NULL, OPTION_SWITCH, &keep_answers,
     "Also keep answers to borrow from; they hold IL, strings and values of contexts that are left out"},
    {0},
};

static bool check_options(enum transfer_kind kind, const struct options *options, struct error *error)
{
    const struct selector *selector = &options->run.selector;
    if (!options->output)
        return fail(error, "no output is named; add -o NEW.db");
    if (!selector->paths.count)
        return fail(error, "no collection is named; see --help");
    if (kind != TRANSFER_MERGE && selector->paths.count > 1)
        return fail(error, "expected one collection, not %zu; `replay merge` joins several", selector->paths.count);
    if (keep_answers && options->run.engine.no_borrow)
        return fail(error, "-keep-answers keeps what -no-borrow leaves out; give only one of them");
    return kind != TRANSFER_STRIP || selector_has_criteria(selector) ||
           fail(error, "say which contexts to leave out, with -c, -name, -m or -target");
}

static int run(enum transfer_kind kind, const struct options *options, struct error *error)
{
    struct transfer_config config = {kind, &options->run.selector, options->output, keep_answers};
    return check_options(kind, options, error) && transfer_contexts(&config, error) ? EXIT_CLEAN : EXIT_FATAL;
}

static int run_merge(const struct options *options, struct error *error)
{
    return run(TRANSFER_MERGE, options, error);
}

static int run_copy(const struct options *options, struct error *error)
{
    return run(TRANSFER_COPY, options, error);
}

static int run_strip(const struct options *options, struct error *error)
{
    return run(TRANSFER_STRIP, options, error);
}

NAMED_VERB(merge, .name = "merge", .order = 24, .usage = "-o NEW.db COLLECTION...",
           .summary = "Joins collections into a new one, and leaves out duplicate contexts.",
           .shared_options = TAKES_OUTPUT | TAKES_FORCE, .run = run_merge);

NAMED_VERB(copy, .name = "copy", .order = 25, .usage = "-o NEW.db [OPTIONS] COLLECTION",
           .summary = "Writes the selected contexts, or all, to a new collection.\n"
                      "From a damaged collection it saves what it can, names what it lost, and exits 255.",
           .shared_options = TAKES_OUTPUT | TAKES_FORCE | TAKES_NO_BORROW | TAKES_SELECTION, .own_options = own_options,
           .run = run_copy);

NAMED_VERB(strip, .name = "strip", .order = 26, .usage = "-o NEW.db OPTIONS COLLECTION",
           .summary = "Writes all but the selected contexts to a new collection.",
           .shared_options = TAKES_OUTPUT | TAKES_FORCE | TAKES_NO_BORROW | TAKES_SELECTION, .own_options = own_options,
           .run = run_strip);

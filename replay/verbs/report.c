// `replay report`: merges results files, and writes from them whatever the run itself could have written.
#include "diff/report/report.h"
#include "diff/results/outputs.h"
#include "diff/results/results_file.h"
#include "replay/cli/verb.h"
#include "replay/run/reporting.h"

static word_list local_files;

// A collection's identity, or the hash of any other file.
static bool identify(const char *path, struct hash *identity, struct error *error)
{
    ON_LEAVING(store_close) struct store store;
    struct error ignored;
    if (!store_open(&store, path, &ignored))
        return file_hash(path, identity, error);
    *identity = collection_identity(&store);
    return true;
}

static bool relocate(struct results *results, struct error *error)
{
    struct hash identity;
    vector_each (path, &local_files)
        if (!identify(*path, &identity, error) || !results_relocate(results, *path, identity, error))
            return false;
    return true;
}

static int run(const struct options *options, struct error *error)
{
    struct run_config config = options->run;
    config.outputs.report = options->output;
    const struct output_paths paths = config.outputs;
    ON_LEAVING(results_close) struct results results = {0};
    LOCAL_BUFFER(summary);
    struct log log = {.console = reporting_console(&config)};
    bool done =
        (options->run.selector.paths.count || fail(error, "no results file is named; see `replay report --help`")) &&
        reporting_check_paths(&config, error) && (!paths.report || report_check_folder(paths.report, error)) &&
        results_merge(&results, &options->run.selector.paths, &paths, error) && relocate(&results, error);
    if (config.miss_limit >= 0)
        results.run.miss_limit = config.miss_limit;
    done = done && outputs_open(&results, error) && summary_write(&results, &summary, error) &&
           (!paths.report || report_write(&results, paths.report, error)) && outputs_write(&results, error) &&
           log_conclusion(&log, &results, &summary, error);
    return done ? results_exit_code(&results) : EXIT_FATAL;
}

static const struct option own_options[] = {
    {"local", "FILE", OPTION_TEXTS, &local_files, "One of the run's JITs or collections, to name by this path"},
    {0},
};

VERB(.name = "report", .order = 50, .usage = "[-o DIR] [OPTIONS] RESULTS.db...",
     .summary = "Merges the -results files of a run's shards, and reports on them.\n"
                "Prints the summary, writes the report to DIR, and exits as the single run would have. Refuses shards\n"
                "that are missing, repeated or of another run.",
     .shared_options = TAKES_OUTPUT | TAKES_RESULTS | TAKES_FORCE, .own_options = own_options, .run = run);

// `replay record`: runs a program with the recorder in each of its processes, then stores what they spooled.
#include "collections/record/ingest.h"
#include "collections/record/program.h"
#include "collections/record/with.h"
#include "collections/store/store.h"
#include "replay/cli/verb.h"
#include "replay/triage/triage.h"

#include <inttypes.h>
#include <unistd.h>

// Storing takes a core from the program, so it waits for the end unless the spool grows this large.
#define BACKLOG_BYTES (UINT64_C(1) << 30)

static struct with_config with;

static const struct option own_options[] = {
    {"with", "JIT[,K=V...]", OPTION_TEXTS, &with.jits,
     "Also compile each method with this JIT, and record what it asks"},
    {"with-option", "K=V[,K=V...]", OPTION_TEXTS, &with.setting_lists,
     "Also compile each method with the program's JIT and these settings"},
    {0},
};

// Better to refuse before the program has run than after.
static bool check_store(const char *path, struct error *error)
{
    if (access(path, F_OK) != 0)
        return true;
    ON_LEAVING(store_close) struct store store;
    return store_open(&store, path, error) && (access(path, W_OK) == 0 || fail_errno(error, "cannot write %s", path));
}

static void tell(const struct ingest *ingest, const char *verb)
{
    LOCAL_BUFFER(text);
    buffer_printf(&text, "%s %" PRIu64 " contexts in %s, which now has %u", verb, ingest->added, ingest->store_path,
                  ingest->stored);
    const struct {
        uint64_t count;
        const char *what;
    } remarks[] = {{ingest->duplicates, "were there already"},
                   {ingest->unfinished, "were still being compiled when their process ended"},
                   {ingest->undescribed, "use a method with no description (see `replay iface check`)"},
                   {ingest->lost, "were lost"}};
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (remarks[i].count)
            buffer_printf(&text, "; %" PRIu64 " %s", remarks[i].count, remarks[i].what);
    print_warning("%s", buffer_string(&text));
}

static bool store_and_remove(struct ingest *ingest, struct spool_folder *folder, struct error *error)
{
    if (!ingest_spool(ingest, folder, true, error))
        return fail(error, "%s; the contexts are kept in %s, and the next `replay record -o %s` will store them",
                    error->message, folder->path, ingest->store_path);
    spool_folder_remove(folder);
    return true;
}

static bool recover_spools(const struct ingest *empty, struct error *error)
{
    for (struct spool_folder folder; spool_folder_adopt(&folder, empty->store_path, with.arena);) {
        struct ingest ingest = *empty;
        if (!store_and_remove(&ingest, &folder, error))
            return false;
        if (ingest.added)
            tell(&ingest, "recovered from an interrupted recording");
    }
    return true;
}

static void wait_for(struct program *program, struct ingest *ingest, const struct spool_folder *folder)
{
    struct error error; // A failure here leaves the spool as it was, to fail again at the end.
    for (bool storing = true; !program_wait(program);)
        if (storing && spool_backlog(folder->path) > BACKLOG_BYTES)
            storing = ingest_spool(ingest, folder, false, &error);
}

static int record(const struct options *options, struct error *error)
{
    struct ingest ingest = {options->output, unfinished_failure, .megabytes = with.limits.megabytes};
    struct spool_folder folder;
    struct extra_plan plan;
    if (!with_plan(&with, &plan, error) || !check_store(options->output, error) || !recover_spools(&ingest, error) ||
        !spool_folder_create(&folder, options->output, &with.interface_files, with.arena, error))
        return EXIT_FATAL;
    struct program program;
    bool planned = extra_plan_write(&plan, folder.path, error);
    if (!planned || !program_start(&program, options->command, folder.variable, error)) {
        spool_folder_remove(&folder);
        return planned ? program_exit_code(&program) : EXIT_FATAL;
    }
    wait_for(&program, &ingest, &folder);
    bool extras_ran = with_report(&with, &plan, folder.status);
    if (!store_and_remove(&ingest, &folder, error))
        return EXIT_FATAL;
    *error->message = '\0';
    bool recorded = ingest.added || ingest.duplicates;
    if (recorded)
        tell(&ingest, "recorded");
    else if (ingest.lost || ingest.has_problems || ingest.unfinished)
        print_warning("nothing was recorded");
    else
        print_warning("nothing was recorded: no JIT compiled a method in %s, or in a child that kept LD_AUDIT "
                      "and " SPOOL_VARIABLE,
                      options->command[0]);
    int code = program_exit_code(&program);
    return code == 0 && (!recorded || ingest.lost || ingest.has_problems || !extras_ran) ? EXIT_FATAL : code;
}

static int run(const struct options *options, struct error *error)
{
    if (!options->output || !options->command)
        return REFUSE(error, "expected `replay record -o COLLECTION -- COMMAND...`");
    LOCAL_ARENA(arena);
    with.interface_files = options->run.engine.interface_files;
    with.limits = options->run.engine.limits;
    with.arena = &arena;
    int code = record(options, error);
    with.arena = NULL;
    return code;
}

VERB(.name = "record", .order = 10, .usage = "-o COLLECTION [OPTIONS] -- COMMAND...",
     .summary =
         "Runs a .NET program, crossgen2 or ilc, and adds every compile in it and in its children to a collection.\n"
         "The program's streams, signals and exit code pass through.",
     .shared_options = TAKES_OUTPUT | TAKES_IFACE | TAKES_LIMITS, .own_options = own_options, .runs_command = true,
     .run = run);

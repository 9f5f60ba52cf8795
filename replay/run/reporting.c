// Describes a run and its outputs, and completes its rows from the collections.
#include "replay/run/reporting.h"

#include "collections/selection/selection.h"
#include "collections/store/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

const char *reporting_printed_path(const struct run_config *config, enum side_index side)
{
    return setting_value((struct setting_sources){&config->engine.settings[side], NULL}, "JitStdOutFile", NULL);
}

// The last two, of the JITs, may be one file.
#define ALL_OUTPUTS(config) \
    (config)->log, (config)->outputs.details, (config)->outputs.json, (config)->outputs.failing_list, \
        (config)->outputs.diff_list, (config)->outputs.results, (config)->outputs.report, \
        reporting_printed_path(config, BASE), reporting_printed_path(config, DIFF)

// A log on the standard output is the console itself.
int reporting_console(const struct run_config *config)
{
    const char *paths[] = {ALL_OUTPUTS(config)};
    for (size_t i = 1; i < COUNT_OF(paths); i++)
        if (is_standard_output(paths[i]))
            return STDERR_FILENO;
    return STDOUT_FILENO;
}

// The files need not exist yet. Any number of outputs may go to a device such as /dev/null.
static bool is_one_place(const char *a, const char *b, struct arena *arena)
{
    if (is_standard_output(a) || is_standard_output(b))
        return is_standard_output(a) && is_standard_output(b);
    const char *folder_a = arena_printf(arena, "%.*s.", (int)(file_name(a) - a), a),
               *folder_b = arena_printf(arena, "%.*s.", (int)(file_name(b) - b), b);
    return !is_stream(a) &&
           (same_file(a, b) || (strcmp(file_name(a), file_name(b)) == 0 && same_file(folder_a, folder_b)));
}

bool reporting_check_paths(const struct run_config *config, struct error *error)
{
    const char *all[] = {ALL_OUTPUTS(config)}, *twice = NULL;
    LOCAL_ARENA(arena);
    for (size_t i = 0; i < COUNT_OF(all) - SIDES; i++)
        for (size_t k = i + 1; all[i] && k < COUNT_OF(all); k++)
            twice = all[k] && is_one_place(all[i], all[k], &arena) ? all[k] : twice;
    return !twice || fail(error, "%s is named for two outputs", twice);
}

bool log_open(struct log *log, const struct run_config *config, struct error *error)
{
    *log = (struct log){.verbosity = config->verbosity, .console = reporting_console(config)};
    if (is_standard_output(config->log)) {
        log->verbosity = "a";
    } else if (config->log) {
        log->file = output_open_in_place(config->log, O_TRUNC, error);
        log->path = log->file >= 0 ? config->log : NULL;
        return log->file >= 0;
    }
    return true;
}

static struct side_description describe_side(const struct side *side, struct arena *arena)
{
    struct side_description description = {
        .jit = side->jit.path, .content = side->jit.content, .file = side->jit.file_content};
    vector_each (read, &side->reads) {
        enum setting_source source;
        const char *value = setting_value((struct setting_sources){side->settings, NULL}, read->name, &source);
        if (source == SETTING_ENVIRONMENT)
            arena_push(arena, &description.settings, (struct setting){arena_string(arena, read->name), value, false});
    }
    vector_each (setting, side->settings)
        arena_push(arena, &description.settings, *setting);
    return description;
}

// A pipe cannot be read a second time, so its list is known only by the number of contexts selected.
static struct hash hash_index_list(const char *given)
{
    struct stat status;
    struct error ignored;
    index_list list = {0};
    if (given && (stat(given, &status) != 0 || S_ISREG(status.st_mode)))
        index_list_read(&list, given, &ignored);
    struct hash hash = {0};
    vector_each (range, &list)
        for (uint32_t index = range->first; index <= range->last; index++)
            hash = hash_more(hash, &index, sizeof index);
    vector_free(&list);
    return hash;
}

static void describe_selection(struct run_description *run, const struct run_config *config, struct arena *arena)
{
    const struct selector *selector = &config->selector;
    const char *const given[][2] = {
        {"-name", selector->name}, {"-m", selector->hash}, {"-target", selector->target}, {"-c", selector->contexts}};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (i + 1 == COUNT_OF(given) && config->outputs.results)
            run->selection_hash = hash_more(hash_index_list(selector->contexts), text.bytes, text.size);
        if (given[i][1]) {
            quote_word(&text, given[i][0]);
            quote_word(&text, given[i][1]);
        }
    }
    run->selection = arena_take(arena, &text);
}

static struct run_description describe_run(const struct run_config *config, const struct sides *sides,
                                           struct arena *arena)
{
    struct buffer command = {0};
    buffer_text(&command, "replay");
    for (size_t i = 1; i < config->command.count; i++)
        quote_word(&command, config->command.items[i]);
    struct run_description run = {.version = REPLAY_VERSION,
                                  .verb_options = config->verb_options,
                                  .command = arena_take(arena, &command),
                                  .side_count = sides->count,
                                  .private_copy = sides->count == SIDES && !config->engine.jits[DIFF],
                                  .borrows = !config->engine.no_borrow,
                                  .ignores_stored_config = config->engine.ignore_stored_config,
                                  .checks_debug = config->check_debug,
                                  .rebase = config->engine.rebase,
                                  .interface_files = config->engine.interface_files,
                                  .miss_limit = config->miss_limit,
                                  .shard = config->selector.shard.index,
                                  .shards = config->selector.shard.count};
    describe_selection(&run, config, arena);
    for (size_t side = 0; side < sides->count; side++)
        run.sides[side] = describe_side(&sides->items[side], arena);
    return run;
}

struct hash collection_identity(const struct store *store)
{
    struct hash identity = {0};
    vector_each (pack, &store->packs)
        identity = hash_more(identity, (struct hash[]){pack->hash, pack->process->identity}, 2 * sizeof identity);
    return identity;
}

bool results_create(struct results *results, const char *kind, bool has_diff_columns, const struct run_config *config,
                    struct engine *engine, struct error *error)
{
    const struct selection *selection = engine_selection(engine);
    *results = (struct results){.kind = kind, .has_diff_columns = has_diff_columns};
    results->run = describe_run(config, engine_sides(engine), &results->arena);
    vector_each (collection, &selection->collections)
        arena_push(&results->arena, &results->collections,
                   (struct collection_results){.path = collection->store.path,
                                               .identity = collection_identity(&collection->store),
                                               .selected = collection->selected,
                                               .left_out = collection->other_target});
    vector_each (selected, &selection->packs)
        results->collections.items[selected->collection].taken += selected->positions.count;
    return reporting_check_paths(config, error) && results_open(results, &config->outputs, error);
}

static const char *why_no_code(const struct summary *summary, const struct process *process, struct arena *arena)
{
    if (summary->outcome != OUTCOME_REJECTED)
        return "exception";
    const char *name = abi_constant_name(&process->interface->abi, "CorJitResult", summary->result);
    return name ? name : arena_printf(arena, "0x%x", summary->result);
}

bool results_add(struct results *results, const struct row *row, struct store *store, struct error *error)
{
    if (!results_keep(results, row))
        return results_add_row(results, row, error);
    struct context_row stored;
    arena_reset(&results->scratch);
    if (!store_read_row(store, row->facts.context, &stored, &results->scratch, error))
        return false;
    struct row whole = *row;
    whole.name = stored.name;
    whole.hash = stored.hash;
    whole.recorded_bytes = stored.code_size;
    if (row_is_without_code(row))
        whole.no_code = why_no_code(&row->facts.sides[BASE].summary, stored.process, &results->scratch);
    return results_add_row(results, &whole, error);
}

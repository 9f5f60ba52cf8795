// Describes the run in hand, and turns a description back into options.
#include "replay/results/run_description.h"

#include "replay/cli/index_list.h"
#include "support/escape.h"

#include <inttypes.h>
#include <sys/stat.h>

static struct side_description describe_side(const struct side *side, struct arena *arena)
{
    struct side_description description = {.jit = side->jit.path, .content = side->jit.content};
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

static void quote_word(struct buffer *out, const char *word)
{
    buffer_byte(out, ' ');
    escape_shell(out, word);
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

static void describe_selection(struct run_description *run, struct arena *arena)
{
    const char *const given[][2] = {
        {"-name", options.name}, {"-m", options.hash}, {"-target", options.target}, {"-c", options.contexts}};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (i + 1 == COUNT_OF(given) && options.results)
            run->selection_hash = hash_more(hash_index_list(options.contexts), text.bytes, text.size);
        if (given[i][1]) {
            quote_word(&text, given[i][0]);
            quote_word(&text, given[i][1]);
        }
    }
    run->selection = arena_string(arena, buffer_string(&text));
    buffer_free(&text);
}

struct run_description run_describe(const struct sides *sides, struct arena *arena)
{
    struct buffer command = {0};
    buffer_text(&command, "replay");
    for (int i = 1; i < options.argument_count; i++)
        quote_word(&command, options.argument_values[i]);
    struct run_description run = {.version = REPLAY_VERSION,
                                  .verb_options = options.verb_options,
                                  .command = arena_string(arena, buffer_string(&command)),
                                  .side_count = sides->count,
                                  .private_copy = sides->count == SIDES && !options.jits[DIFF],
                                  .borrows = !options.no_borrow,
                                  .ignores_stored_config = options.ignore_stored_config,
                                  .checks_debug = options.check_debug,
                                  .rebase = options.rebase,
                                  .interface_files = options.interface_files,
                                  .miss_limit = options.miss_limit,
                                  .shard = options.shard};
    buffer_free(&command);
    describe_selection(&run, arena);
    for (size_t side = 0; side < sides->count; side++)
        run.sides[side] = describe_side(&sides->items[side], arena);
    return run;
}

// Whether each of these settings, other than those that only print, comes to the same among the others.
static bool settings_hold_in(const struct settings *these, const struct settings *others)
{
    vector_each (setting, these) {
        enum setting_source source, other_source;
        const char *value = setting_value((struct setting_sources){these, NULL}, setting->name, &source),
                   *other = setting_value((struct setting_sources){others, NULL}, setting->name, &other_source);
        if (!setting_is_diagnostic(setting->name) && (source != other_source || strcmp(value, other) != 0))
            return false;
    }
    return true;
}

static bool settings_differ(const struct side_description *a, const struct side_description *b)
{
    return !settings_hold_in(&a->settings, &b->settings) || !settings_hold_in(&b->settings, &a->settings);
}

const char *run_difference(const struct run_description *a, const struct run_description *b)
{
    const struct {
        bool differs;
        const char *name;
    } aspects[] = {
        {strcmp(a->version, b->version) != 0, "version of replay"},
        {!hash_equal(a->sides[BASE].content, b->sides[BASE].content), "base JIT"},
        {!hash_equal(a->sides[DIFF].content, b->sides[DIFF].content), "diff JIT"},
        {settings_differ(&a->sides[BASE], &b->sides[BASE]), "base settings"},
        {settings_differ(&a->sides[DIFF], &b->sides[DIFF]), "diff settings"},
        {!hash_equal(a->selection_hash, b->selection_hash), "selection of contexts"},
        {a->borrows != b->borrows, "-no-borrow"},
        {a->ignores_stored_config != b->ignores_stored_config, "-ignoreStoredConfig"},
        {a->checks_debug != b->checks_debug, "-check-debug"},
        {a->profile.samples != b->profile.samples || a->profile.map_lines != b->profile.map_lines, "profile"},
        {a->rebase != b->rebase, "-rebase"},
        {a->miss_limit != b->miss_limit, "-miss-limit"},
        {strcmp(a->verb_options, b->verb_options) != 0, "options"},
    };
    for (size_t i = 0; i < COUNT_OF(aspects); i++)
        if (aspects[i].differs)
            return aspects[i].name;
    return NULL;
}

void run_quote_settings(const struct run_description *run, enum side_index side, struct buffer *out)
{
    struct buffer pair = {0};
    vector_each (setting, &run->sides[side].settings) {
        buffer_printf(out, " %s%s", side == BASE ? "-jitoption" : "-jit2option", setting->forced ? " force" : "");
        pair.size = 0;
        buffer_printf(&pair, "%s=%s", setting->name, setting->value);
        quote_word(out, buffer_string(&pair));
    }
    buffer_free(&pair);
}

void run_quote_options(const struct run_description *run, struct buffer *out)
{
    for (enum side_index side = BASE; side < run->side_count - run->private_copy; side++) {
        buffer_printf(out, " -%s", side_name(side));
        quote_word(out, run->sides[side].jit);
    }
    for (enum side_index side = BASE; side < run->side_count; side++)
        run_quote_settings(run, side, out);
    if (run->ignores_stored_config)
        buffer_text(out, " -ignoreStoredConfig");
    if (!run->borrows)
        buffer_text(out, " -no-borrow");
    if (run->rebase)
        buffer_printf(out, " -rebase 0x%" PRIx64, run->rebase);
    vector_each (path, &run->interface_files) {
        buffer_text(out, " -iface");
        quote_word(out, *path);
    }
}

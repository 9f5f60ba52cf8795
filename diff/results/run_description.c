// Compares descriptions of runs, and turns one back into options.
#include "diff/results/run_description.h"

#include "support/escape.h"

#include <inttypes.h>

void quote_word(struct buffer *out, const char *word)
{
    buffer_byte(out, ' ');
    escape_shell(out, word);
}

// Whether `others` gives each of these settings the same value. Those that only print, such as JitDisasm, do not count.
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

static void quote_settings(const struct run_description *run, enum side_index side, struct buffer *out)
{
    vector_each (setting, &run->sides[side].settings) {
        buffer_printf(out, " %s%s", side == BASE ? "-jitoption" : "-jit2option", setting->forced ? " force" : "");
        LOCAL_BUFFER(pair);
        buffer_printf(&pair, "%s=%s", setting->name, setting->value);
        quote_word(out, buffer_string(&pair));
    }
}

void run_quote_options(const struct run_description *run, struct buffer *out)
{
    for (enum side_index side = BASE; side < run->side_count - run->private_copy; side++) {
        buffer_printf(out, " -%s", side_name(side));
        quote_word(out, run->sides[side].jit);
    }
    for (enum side_index side = BASE; side < run->side_count; side++)
        quote_settings(run, side, out);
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

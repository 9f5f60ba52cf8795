// Describes the run in hand, and turns a description back into options.
#include "replay/results/run_description.h"

#include "support/escape.h"

#include <inttypes.h>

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

struct run_description run_describe(const struct sides *sides, struct arena *arena)
{
    struct buffer command = {0};
    buffer_text(&command, "replay");
    for (int i = 1; i < options.argument_count; i++)
        quote_word(&command, options.argument_values[i]);
    struct run_description run = {.command = arena_string(arena, buffer_string(&command)),
                                  .side_count = sides->count,
                                  .private_copy = sides->count == SIDES && !options.jits[DIFF],
                                  .borrows = !options.no_borrow,
                                  .ignores_stored_config = options.ignore_stored_config,
                                  .rebase = options.rebase,
                                  .interface_files = options.interface_files,
                                  .miss_limit = options.miss_limit,
                                  .shard = options.shard};
    buffer_free(&command);
    for (size_t side = 0; side < sides->count; side++)
        run.sides[side] = describe_side(&sides->items[side], arena);
    return run;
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
